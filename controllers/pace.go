package controllers

import (
	"sync"
	"time"
)

const restPerDatabase = 2 * time.Millisecond

// pace lets changes gather between two passes over a namespace. A pass costs as much as there are
// databases, so one for each change would make the start of a fleet quadratic.
type pace struct{ until sync.Map }

func (p *pace) rest(namespace string, databases int, now time.Time) {
	p.until.Store(namespace, now.Add(time.Duration(databases)*restPerDatabase))
}

// wait is not positive once the rest is over.
func (p *pace) wait(namespace string, now time.Time) time.Duration {
	if until, resting := p.until.Load(namespace); resting {
		return until.(time.Time).Sub(now)
	}
	return 0
}

func (p *pace) forget(namespace string) { p.until.Delete(namespace) }
