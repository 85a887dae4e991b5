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
	softLimit = 416 << 20
	// crowded is the live heap at which the collector would run without a pause to keep to softLimit.
	crowded = softLimit - 48<<20
	// longRun is more than reading one file allocates. Past it, the limit would only cost time.
	longRun = 4 << 30
)

// holdMemoryDown has the collector keep to softLimit, where it would let the heap grow to twice what is live.
// One file within its limits leaves room for that. A very large repository may not, and then the limit is lifted.
func holdMemoryDown() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
		liftIfOutgrown(struct{}{})
	}
}

func liftIfOutgrown(struct{}) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(heap)
	if heap[0].Value.Uint64() > crowded || heap[1].Value.Uint64() > longRun {
		debug.SetMemoryLimit(math.MaxInt64)
		return
	}
	// Nothing refers to this pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), liftIfOutgrown, struct{}{})
}
