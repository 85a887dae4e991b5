package backup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Relocate returns the stores of a scope as an export of another namespace. They must all be from one.
func (e *Export) Relocate(scope Scope, namespace string) (*Export, error) {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace; correct --to-namespace", namespace)
	}
	moved, origins := &Export{header: e.header, Time: e.Time}, sets.New[string]()
	for _, entry := range e.Stores {
		if scope.has(entry.Namespace, entry.Set) {
			origins.Insert(entry.Namespace)
			moved.Stores = append(moved.Stores, entry.movedTo(namespace))
		}
	}
	switch {
	case origins.Len() == 0:
		return nil, errNoStore(scope)
	case origins.Len() > 1:
		return nil, fmt.Errorf("the export has stores of the namespaces %s; choose one with --namespace",
			finding.List(sets.List(origins)))
	}
	return moved, nil
}

// movedTo leaves out the certificates that are for the former namespace. No data depends on one,
// and its successor might wait for a change of CA in pods that cannot start without it.
func (e Entry) movedTo(namespace string) Entry {
	if namespace == e.Namespace {
		return e
	}
	moved := Entry{Namespace: namespace, Set: e.Set, opened: e.opened.Clone(), origin: e.Namespace}
	// It describes the pods that are left behind.
	moved.opened.Rollout = nil
	for _, name := range slices.Sorted(maps.Keys(e.opened.Secrets)) {
		if record := e.opened.Secrets[name]; isIssuedFor(record, e.Namespace) && !record.HasPin(store.PinEncryption) {
			delete(moved.opened.Secrets, name)
			moved.leftOut = append(moved.leftOut, name)
		}
	}
	return moved
}

// isIssuedFor reports whether a record has a certificate with a name such as db.namespace.svc.
func isIssuedFor(record *store.Record, namespace string) bool {
	chain := certificates(record.Data[corev1.TLSCertKey])
	return len(chain) > 0 && !chain[0].IsCA && slices.ContainsFunc(chain[0].DNSNames, func(name string) bool {
		return strings.HasSuffix(name, "."+namespace) || strings.Contains(name, "."+namespace+".svc")
	})
}

// aboutLeftOut is for the end of the entry's line of output.
func (e Entry) aboutLeftOut() string {
	if len(e.leftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("; left out the certificate in %s, which is for namespace %s, so the set gets a new one "+
		"(change any such name in its spec or its source)", finding.List(e.leftOut), e.origin)
}
