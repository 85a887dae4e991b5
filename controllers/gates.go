package controllers

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/gate"
)

// gates has the state of each Namespace as it was last read. The annotations grow with the number of
// databases, so it would be quadratic for each set to read them anew.
type gates struct{ byNamespace sync.Map }

type readGate struct {
	version string
	state   gate.State
}

func (g *gates) of(namespace metav1.Object) gate.State {
	if !gate.IsOn(namespace) || namespace.GetDeletionTimestamp() != nil {
		return gate.Read(namespace)
	}
	known, _ := g.byNamespace.Load(namespace.GetName())
	last, _ := known.(readGate)
	if last.version != namespace.GetResourceVersion() {
		last = readGate{namespace.GetResourceVersion(), gate.Read(namespace)}
		g.byNamespace.Store(namespace.GetName(), last)
	}
	return last.state
}

func (g *gates) forget(namespace string) { g.byNamespace.Delete(namespace) }
