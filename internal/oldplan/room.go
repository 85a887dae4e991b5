package oldplan

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// certificateRoom is kept free for each certificate that the set is yet to generate.
const certificateRoom = 8 << 10

// guardRoom objects to data that would leave the store too full for the set's other Secrets.
func (d *decision) guardRoom(it *item, data map[string][]byte) result {
	size, room := store.DataSize(data), store.Capacity
	if size <= max(store.DataSize(it.record.Data), certificateRoom) {
		return result{}
	}
	for name, record := range d.plan.Store.Secrets {
		if name != it.Name {
			room -= store.DataSize(record.Data)
		}
	}
	for _, other := range d.byName {
		if other != it && other.Writes() && len(other.record.Data) == 0 {
			room -= certificateRoom
		}
	}
	if size <= room {
		return result{}
	}
	// A store has its values in base64.
	const perKiB = 1024 * 4 / 3
	return faulty(v1alpha1.ReasonLimitExceeded, "it has %d KiB, and the set's store has room for %d KiB; make it smaller, or have the database read it in place",
		size/perKiB, max(room, 0)/perKiB)
}
