// Package model plays random histories against the deciding code, and checks certlatch's promises
// after every step. The checks go by what the simulated database has read, and by crypto/x509.
//
// Each seed is one history. A failure prints its seed and the fewest steps that still fail. For a
// longer run, which several processes can share by ranges:
//
//	go test ./internal/plan/model -v -timeout=0 -first=1 -histories=100000
package model

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const defaultHistories = 1000

var (
	firstSeed    = flag.Uint64("first", 1, "the seed of the first history")
	historyCount = flag.Uint64("histories", defaultHistories, "how many histories to play")
)

// history is a setup and what then happens to it.
type history struct {
	setup setup
	steps []step
}

func historyOf(seed uint64) history {
	random := rand.New(rand.NewPCG(seed, 0))
	h := history{setup: randomSetup(random)}
	// With every step equally at hand, few histories would repeat or combine those of one theme.
	choices := stepsFor(h.setup, random)
	for range 4 + random.IntN(24) {
		h.steps = append(h.steps, pick(random, choices...))
	}
	h.steps = append(h.steps, mendStep)
	return withApplications(h, rand.New(rand.NewPCG(seed, 1)))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// failure is a broken promise. A check panics with it, which ends the history.
type failure struct {
	// promise is the format of the message, and so the same for every failure of one check.
	promise, message string
}

// player plays histories. Most begin with a database that runs, whose first start it plays only once.
type player struct {
	beginnings map[setup]*world
}

// play returns nil if the history keeps every promise. story may be nil.
func (p player) play(h history, seen tally, story *strings.Builder) (failed *failure) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *failure:
			failed = cause
		default:
			panic(cause)
		}
	}()
	if p.beginnings[h.setup] == nil {
		p.beginnings[h.setup] = begin(h.setup)
	}
	w := p.beginnings[h.setup].fork(seen, story)
	for _, s := range h.steps {
		w.play(s)
	}
	return nil
}

// shrink leaves out every step that the failure does not need.
func (p player) shrink(h history, failed *failure) history {
	for before := 0; before != len(h.steps); {
		before = len(h.steps)
		for i := before - 1; i >= 0; i-- {
			shorter := history{h.setup, slices.Delete(slices.Clone(h.steps), i, i+1)}
			if again := p.play(shorter, tally{}, nil); again != nil && again.promise == failed.promise {
				h = shorter
			}
		}
	}
	return h
}

func (p player) tell(h history) string {
	var story strings.Builder
	fmt.Fprintln(&story, h.setup)
	if failed := p.play(h, tally{}, &story); failed != nil {
		story.WriteString(failed.message)
	}
	return story.String()
}

func TestPromises(t *testing.T) {
	const toldPerPromise = 3
	p, seen, broken := player{map[setup]*world{}}, tally{}, tally{}
	for seed := *firstSeed; seed < *firstSeed+*historyCount; seed++ {
		h := historyOf(seed)
		seen["histories of a "+h.setup.kind.name]++
		failed := p.play(h, seen, nil)
		if failed == nil {
			continue
		}
		broken[failed.promise]++
		if broken[failed.promise] <= toldPerPromise {
			t.Errorf("seed %d: %s", seed, p.tell(p.shrink(h, failed)))
		}
	}
	for _, promise := range slices.Sorted(maps.Keys(broken)) {
		t.Errorf("%d histories failed with: %s", broken[promise], promise)
	}
	seen.check(t, int(*historyCount))
}
