package controllers

import (
	"sync"
	"time"
)

// keepShared is how long an answer may take up memory.
const keepShared = 10 * time.Second

// shared lets sets that wait together share one read of their whole namespace, so that the start of
// a fleet is not quadratic. A read that began after a set was woken is as good as one of its own:
// it is what the set would have snap, had a worker been free.
type shared[T any] struct{ answers sync.Map }

type question struct {
	namespace string
	isLive    bool
}

type answer[T any] struct {
	mutex sync.Mutex
	asked time.Time
	value T
}

// get returns an answer that must not be changed.
func (s *shared[T]) get(from evidence, namespace string, ask func() (T, error)) (T, error) {
	key := question{namespace, from.isLive}
	entry, existed := s.answers.LoadOrStore(key, &answer[T]{})
	if !existed {
		time.AfterFunc(keepShared, func() { s.answers.Delete(key) })
	}
	last := entry.(*answer[T])
	last.mutex.Lock()
	defer last.mutex.Unlock()
	if last.asked.After(from.since) {
		return last.value, nil
	}
	asked := time.Now()
	value, err := ask()
	if err == nil {
		last.asked, last.value = asked, value
	}
	return value, err
}
