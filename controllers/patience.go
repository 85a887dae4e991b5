package controllers

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// fullPatience is how long another project's API may take over a read.
	fullPatience = 5 * time.Second
	// For waryFor after it has taken longer, one read at a time gets that long and the others shortPatience.
	shortPatience = 300 * time.Millisecond
	waryFor       = time.Minute
	// A namespace that did not answer is not asked again for skipSilentFor.
	skipSilentFor = 10 * time.Second
)

var errSilent = errors.New("the API server did not answer in time")

// patience keeps one API that hangs, as when its conversion webhook does, from taking up the workers.
type patience struct {
	// silent has the namespaces to skip.
	silent sync.Map
	// patient is held by the one read that gets full patience from a wary reader.
	patient sync.Mutex

	mutex     sync.Mutex
	waryUntil time.Time
}

func (p *patience) read(ctx context.Context, namespace string, read func(context.Context) error) error {
	if _, skip := p.silent.Load(namespace); skip {
		return errSilent
	}
	limit := fullPatience
	if p.isWary() {
		if p.patient.TryLock() {
			defer p.patient.Unlock()
		} else {
			limit = shortPatience
		}
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := read(limited); err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	if limit == fullPatience {
		p.beWary()
	}
	p.silent.Store(namespace, true)
	time.AfterFunc(skipSilentFor, func() { p.silent.Delete(namespace) })
	return errSilent
}

func (p *patience) isWary() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return time.Now().Before(p.waryUntil)
}

func (p *patience) beWary() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waryUntil = time.Now().Add(waryFor)
}
