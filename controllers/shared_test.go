package controllers

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The sleeps below move the clock of synctest, and take no time.

func TestAReadIsSharedOnlyWithThoseWokenBeforeItBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var reads shared[int]
		var count int
		var during time.Time
		read := func() (int, error) {
			time.Sleep(time.Second)
			during = time.Now()
			time.Sleep(time.Second)
			count++
			return count, nil
		}
		early := evidence{since: time.Now()}
		time.Sleep(time.Second)

		_, err := reads.get(early, "shop", func() (int, error) { return -1, errors.New("refused") })
		g.Expect(err).To(MatchError("refused"))
		g.Expect(reads.get(early, "shop", read)).To(Equal(1), "a failure is not shared")
		g.Expect(reads.get(early, "shop", read)).To(Equal(1))
		g.Expect(reads.get(early.notBefore(during), "shop", read)).To(Equal(2), "the read may have missed what woke this one")
		g.Expect(reads.get(early, "other", read)).To(Equal(3))
		g.Expect(reads.get(evidence{isLive: true, since: early.since}, "shop", read)).To(Equal(4), "the cache cannot answer for the API server")
		time.Sleep(keepShared)
		g.Expect(reads.get(early, "shop", read)).To(Equal(5))
	})
}

func TestASetCountsAsWokenAtTheLatestMomentThatItMayHaveBeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var woken wakeTimes
		var set reconcile.Request
		wake := func(options priorityqueue.AddOpts) time.Time {
			defer time.Sleep(time.Second)
			woken.note(set, options)
			return time.Now()
		}

		wake(priorityqueue.AddOpts{})
		last := wake(priorityqueue.AddOpts{})
		g.Expect(woken.take(set)).To(Equal(last))
		g.Expect(woken.take(set)).To(Equal(time.Now()))
		for _, later := range []priorityqueue.AddOpts{{After: time.Minute}, {RateLimited: true}} {
			wake(priorityqueue.AddOpts{})
			wake(later)
			g.Expect(woken.take(set)).To(Equal(time.Now()))
		}
	})
}
