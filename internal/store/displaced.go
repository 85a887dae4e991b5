package store

import (
	"bytes"
	"slices"
	"time"
)

// Displaced is data that was taken out of a Secret or of Record.Data.
type Displaced struct {
	At time.Time `json:"at"`
	// Version is the resourceVersion of the Secret that held the data, if someone had put it there.
	Version string            `json:"version,omitempty"`
	Data    map[string][]byte `json:"data"`
	// Served is set if a database may have used the data.
	Served bool `json:"served,omitempty"`
}

// A record keeps this many displaced values that served, and this many others. They are counted
// apart, so that no number of stray edits pushes out a former password.
const (
	MaxServed    = 16
	MaxDisplaced = 3
)

// Displace keeps data that is about to lose its place.
func (r *Record) Displace(displaced Displaced) {
	displaced.Served = displaced.Served || (displaced.Version == "" && r.Served)
	r.Displaced = append(r.Displaced, displaced)

	limit := MaxDisplaced
	if displaced.Served {
		limit = MaxServed
	}
	var alike []int
	for i, kept := range r.Displaced {
		if kept.Served == displaced.Served && !r.isIrreplaceable(i) {
			alike = append(alike, i)
		}
	}
	if len(alike) > limit {
		r.Displaced = slices.Delete(r.Displaced, alike[0], alike[0]+1)
	}
}

// isIrreplaceable reports whether a displaced value is the last copy of an encryption key that
// served. A backup from its time cannot be read without it.
func (r *Record) isIrreplaceable(at int) bool {
	for key, value := range r.Displaced[at].Data {
		keptLater := slices.ContainsFunc(r.Displaced[at+1:], func(later Displaced) bool {
			return later.Served && bytes.Equal(later.Data[key], value)
		})
		if r.Pins[key] == PinEncryption && r.Displaced[at].Served && !keptLater {
			return true
		}
	}
	return false
}

// Keeps reports whether a value of the key is among the displaced ones.
func (r *Record) Keeps(key string, value []byte) bool {
	return slices.ContainsFunc(r.Displaced, func(d Displaced) bool { return bytes.Equal(d.Data[key], value) })
}

// Had reports whether the record itself once had a value, as opposed to finding it in the Secret.
func (r *Record) Had(key string, value []byte) bool {
	return slices.ContainsFunc(r.Displaced, func(d Displaced) bool {
		return d.Version == "" && bytes.Equal(d.Data[key], value)
	})
}
