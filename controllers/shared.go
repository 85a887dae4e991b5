package controllers

import (
	"sync"
	"time"
)

// keepShared is how long an answer may take up memory.
const keepShared = 10 * time.Second

// shared lets sets that wait together share one read of their whole namespace, so that the start of
// a fleet is not quadratic. A read that began after a set was woken is as good as one of its own:
// it is what the set would have seen, had a worker been free.
type shared[T any] struct{ byNamespace sync.Map }

type answer[T any] struct {
	mutex sync.Mutex
	asked time.Time
	value T
}

// get shares what is read live. The cache is cheap enough to ask each time.
func (s *shared[T]) get(seen *observation, ask func() (T, error)) (T, error) {
	if !seen.isLive() {
		return ask()
	}
	return s.since(seen.since, seen.Set.Namespace, ask)
}

// since returns an answer that was asked for after a time. It must not be changed.
func (s *shared[T]) since(woken time.Time, namespace string, ask func() (T, error)) (T, error) {
	entry, existed := s.byNamespace.LoadOrStore(namespace, &answer[T]{})
	if !existed {
		time.AfterFunc(keepShared, func() { s.byNamespace.Delete(namespace) })
	}
	last := entry.(*answer[T])
	last.mutex.Lock()
	defer last.mutex.Unlock()
	if last.asked.After(woken) {
		return last.value, nil
	}
	asked := time.Now()
	value, err := ask()
	if err == nil {
		last.asked, last.value = asked, value
	}
	return value, err
}
