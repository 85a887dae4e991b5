// Package model plays random histories against the deciding code, and checks certlatch's promises
// after every step. The checks use crypto/x509 and a record of their own, not the code under test.
//
// A failure prints its seed and the shortest history found. For a longer run:
//
//	go test ./internal/plan/model -v -timeout=0 -rapid.checks=100000 -rapid.seed=0
package model

import (
	"flag"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	for name, value := range map[string]string{"rapid.checks": "400", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// history is a setup and what then happens to it.
type history struct {
	setup setup
	steps []step
}

func (h history) GoString() string {
	lines := []string{h.setup.String()}
	for i, s := range h.steps {
		lines = append(lines, fmt.Sprintf("%2d. %s", i+1, s.says))
	}
	return "\n" + strings.Join(lines, "\n")
}

var histories = rapid.Custom(func(t *rapid.T) history {
	s := setups.Draw(t, "setup")
	// rapid keeps a list short unless its least length is high, and then cannot shrink it.
	runs := rapid.SliceOfN(rapid.SliceOfN(evenly(stepsFor(s)...), 1, 20), 1, 4).Draw(t, "steps")
	return history{s, slices.Concat(runs...)}
})

// evenly is rapid.SampledFrom without its liking for the first few.
func evenly[T any](choices ...T) *rapid.Generator[T] {
	coin := rapid.Bool()
	return rapid.Custom(func(t *rapid.T) T {
		at := 0
		for range bits.Len(uint(len(choices))) + 2 {
			if at *= 2; coin.Draw(t, "") {
				at++
			}
		}
		return choices[at%len(choices)]
	})
}

func TestPromises(t *testing.T) {
	seen := tally{}
	// Most histories begin with a database that runs. Its first start is played once for each setup.
	beginnings := map[setup]*world{}
	rapid.Check(t, func(t *rapid.T) {
		h := histories.Draw(t, "history")
		if beginnings[h.setup] == nil {
			beginnings[h.setup] = begin(t, h.setup, seen)
		}
		w := beginnings[h.setup].fork(t)
		seen["histories"]++
		for _, s := range h.steps {
			seen["steps"]++
			w.play(s)
		}
	})
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[what], what)
	}
}

// tally counts what the histories came to, to show that they reach what the promises are about.
type tally map[string]int
