package store

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Capacity is how many bytes the records' present data may take, as DataSize counts them. The rest
// of the Secret is for the CA, requests, displaced values and all that describes them.
const Capacity = corev1.MaxSecretSize - 128<<10

// DataSize is about how many bytes data takes in a store.
func DataSize(data map[string][]byte) (size int) {
	for key, value := range data {
		size += len(key) + len(`"":"",`) + base64.StdEncoding.EncodedLen(len(value))
	}
	return size
}

// Shed drops the editions and then displaced values, the largest first, until the store fits in its
// Secret. It never drops the last copy of an encryption key.
func (s *Store) Shed() {
	total := 0
	for _, record := range s.Secrets {
		total += DataSize(record.Data)
		for _, displaced := range record.Displaced {
			total += DataSize(displaced.Data)
		}
	}
	for _, editions := range s.Editions {
		for _, edition := range editions {
			for key, digest := range edition.Keys {
				total += len(key) + len(`"":"",`) + len(digest)
			}
		}
	}
	if total < corev1.MaxSecretSize/2 {
		return
	}
	encoded, _ := json.Marshal(document{Store: s}) //nolint:errchkjson // EncodeInto reports it.
	if len(encoded) > corev1.MaxSecretSize && s.Editions != nil {
		s.Editions = nil
		s.Shed()
		return
	}
	for excess := len(encoded) - corev1.MaxSecretSize; excess > 0; {
		record, at := s.largestDisplaced()
		if record == nil {
			return
		}
		excess -= DataSize(record.Displaced[at].Data)
		record.Displaced = slices.Delete(record.Displaced, at, at+1)
	}
}

func (s *Store) largestDisplaced() (holder *Record, at int) {
	largest := 0
	for _, record := range s.Secrets {
		for i, displaced := range record.Displaced {
			if size := DataSize(displaced.Data); size > largest && !record.isIrreplaceable(i) {
				holder, at, largest = record, i, size
			}
		}
	}
	return holder, at
}
