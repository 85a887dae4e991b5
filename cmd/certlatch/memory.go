package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// softLimit leaves room below 512 MiB for the program's own code.
	softLimit = 400 << 20
	// crowded is the live heap at which the collector would run without a pause to keep to softLimit.
	crowded = softLimit - 32<<20
	// manyFiles are likely to outgrow softLimit, which would then only have cost time.
	manyFiles = 20_000
	// largeHeapGCPercent makes up for a large heap, in which each collection costs more for each byte.
	largeHeapGCPercent = 160
)

// holdMemoryDown has the collector keep to softLimit, where it would let the heap grow to twice what is live.
// One file within its limits leaves room for that. For a repository that does not, the limit is lifted.
func holdMemoryDown() (listed func(files int)) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetMemoryLimit(softLimit)
	liftIfCrowded(struct{}{})
	return func(files int) {
		if files > manyFiles {
			debug.SetMemoryLimit(math.MaxInt64)
			debug.SetGCPercent(largeHeapGCPercent)
		}
	}
}

func liftIfCrowded(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > crowded {
		debug.SetMemoryLimit(math.MaxInt64)
		return
	}
	// Nothing refers to this pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), liftIfCrowded, struct{}{})
}
