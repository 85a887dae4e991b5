package oldplan

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// credentials draws each key that has never had a value. No key is drawn twice.
func (d *decision) credentials(it *item) result {
	var missing []credentials.Key
	var outcome result
	for _, key := range it.values() {
		stored := it.record.Data[key.Name]
		switch {
		case len(stored) == 0 && it.live != nil && len(it.live.Data[key.Name]) > 0:
			it.update(map[string][]byte{key.Name: it.live.Data[key.Name]})
		case len(stored) == 0:
			missing = append(missing, key)
		case key.Value == "" || key.Value == string(stored) || !it.record.Generated:
		case it.record.Pins[key.Name] != "" || d.isPinnedElsewhere(it, key):
			outcome = warning(v1alpha1.ReasonSecretChanged,
				"%s keeps the value that the database started with, not the one in the spec; change the spec back", key.Name)
		default:
			it.record.Displace(store.Displaced{At: d.now.UTC(), Data: maps.Clone(it.record.Data)})
			it.update(map[string][]byte{key.Name: []byte(key.Value)})
			d.event(it, "Updated", "set "+key.Name+" as the spec says")
		}
	}
	if len(missing) == 0 && it.record.Due && !it.holdsPEM() {
		return d.redraw(it).and(outcome)
	}
	if len(missing) == 0 {
		return outcome
	}

	var names []string
	for _, key := range missing {
		names = append(names, key.Name)
	}
	if lost := d.guardDraw(it, finding.List(names)); !lost.ready() {
		return lost
	}
	made, unfilled := d.collect(it, "values", newValues(missing))
	if !unfilled.ready() {
		return unfilled
	}
	d.drawn(it, made)
	d.event(it, "Generated", "generated "+finding.List(slices.Sorted(maps.Keys(made))))
	return outcome
}

// isPinnedElsewhere reports whether another set's database holds another value than the spec gives the key.
func (d *decision) isPinnedElsewhere(it *item, key credentials.Key) bool {
	pinned, _ := d.pinnedElsewhere(it, map[string][]byte{key.Name: []byte(key.Value)})
	return slices.Contains(pinned, key.Name)
}
