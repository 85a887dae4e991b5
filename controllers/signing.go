package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/issuer"
)

const (
	signTimeout = 30 * time.Second
	// callsPerSet spares an issuer. There is no limit across sets, which hung issuers could use up.
	callsPerSet = 4
)

// signing puts requests to remote issuers outside the reconcile, so that a slow one holds no worker.
// It keeps each answer until the set's plan no longer has the request. Nothing here needs to outlast
// a restart: the store has the key, and the request is simply made again.
type signing struct {
	mutex sync.Mutex
	sets  map[types.NamespacedName]*calls
	// run starts a call, and wakes the set if it reports news. Start sets it.
	run func(set types.NamespacedName, call func(context.Context) (news bool))
}

type calls struct {
	slots chan struct{}
	byID  map[string]*call
}

type call struct {
	// answer is nil until the issuer has said anything.
	answer *issuer.Answer
	// running is set while the issuer is being asked, and again if that may have begun too early
	// to see what woke the set.
	running, again bool
	dropped        bool
}

func newSigning() *signing { return &signing{sets: map[types.NamespacedName]*calls{}} }

// Start makes it a source of the controller, whose reconciles begin only after this.
func (s *signing) Start(ctx context.Context, queue requestQueue) error {
	s.run = func(set types.NamespacedName, call func(context.Context) bool) {
		go func() {
			if call(ctx) {
				queue.Add(reconcile.Request{NamespacedName: set})
			}
		}()
	}
	return nil
}

func (s *signing) answers(set types.NamespacedName) map[string]issuer.Answer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	answers := map[string]issuer.Answer{}
	if known := s.sets[set]; known != nil {
		for id, c := range known.byID {
			if c.answer != nil {
				answers[id] = *c.answer
			}
		}
	}
	return answers
}

// ask sends each request that has no final answer, and forgets the set's other requests.
func (s *signing) ask(set types.NamespacedName, remote issuer.Issuer, requests []issuer.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.sets[set]
	if before == nil {
		before = &calls{slots: make(chan struct{}, callsPerSet)}
	}
	after := &calls{slots: before.slots, byID: map[string]*call{}}
	for _, request := range requests {
		c := cmp.Or(before.byID[request.ID], &call{})
		delete(before.byID, request.ID)
		after.byID[request.ID] = c
		switch {
		case c.running:
			c.again = true
		case c.answer == nil || issuer.IsPending(c.answer.Err):
			c.running = true
			s.run(set, func(ctx context.Context) bool { return s.call(ctx, c, after.slots, remote, request) })
		}
	}
	for _, c := range before.byID {
		c.dropped = true
	}
	s.sets[set] = after
	if len(requests) == 0 {
		delete(s.sets, set)
	}
}

func (s *signing) forget(set types.NamespacedName) { s.ask(set, nil, nil) }

// call reports whether the set should look again. An answer that is still pending in the same
// words is no reason to, or the two would wake each other for ever.
func (s *signing) call(
	ctx context.Context, c *call, slots chan struct{}, remote issuer.Issuer, request issuer.Request,
) (news bool) {
	slots <- struct{}{}
	defer func() { <-slots }()
	for s.begin(c) && ctx.Err() == nil {
		changed, again := s.finish(c, sign(ctx, remote, request))
		news = news || changed
		if !again {
			break
		}
	}
	return news
}

func (s *signing) begin(c *call) (wanted bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	c.again = false
	return !c.dropped
}

func (s *signing) finish(c *call, answer issuer.Answer) (changed, again bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	changed = c.answer == nil || !issuer.IsPending(answer.Err) || c.answer.Err.Error() != answer.Err.Error()
	c.answer = &answer
	c.running = c.again && issuer.IsPending(answer.Err)
	return changed, c.running
}

func sign(ctx context.Context, remote issuer.Issuer, request issuer.Request) (answer issuer.Answer) {
	ctx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	// A set's author chooses the server, and its reply must not be able to end the process.
	defer func() {
		if recover() != nil {
			answer.Err = errors.New(
				"the issuer's reply could not be read; check that spec.issuer names the right server")
		}
	}()
	answer.Certificate, answer.Err = remote.Sign(ctx, request)
	return answer
}
