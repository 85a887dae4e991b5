package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// Query says what to report on. It reads no Secret.
type Query struct {
	reader          client.Reader
	order           *order.Cluster
	namespace, name string
}

// NewQuery is for one namespace, or for all if that is "". name, if set, is that of a SecretSet or a database.
func NewQuery(cluster client.Client, namespace, name string) *Query {
	return &Query{cluster, order.NewCluster(cluster), namespace, name}
}

// Read returns the status as it is now. With an error it may still return a part.
func (q *Query) Read(ctx context.Context) (*Report, error) {
	var sets v1alpha1.SecretSetList
	switch err := q.reader.List(ctx, &sets, client.InNamespace(q.namespace)); {
	case meta.IsNoMatchError(err):
		return nil, errors.New("this cluster has no SecretSet API; install certlatch, or check --context")
	case err != nil:
		return nil, fmt.Errorf("listing SecretSets: %w", err)
	}
	sibling := q.setOfStatefulSet(ctx)
	report := &Report{Namespace: q.namespace, Items: []item{}, time: time.Now()}
	for i := range sets.Items {
		set := &sets.Items[i]
		if q.name == "" || q.name == set.Name || (set.Spec.Database != nil && q.name == set.Spec.Database.Name) ||
			(sibling != "" && sibling == set.Name) {
			it := fromSet(set)
			it.Circles = q.order.OfSet(ctx, set)
			report.Items = append(report.Items, it)
		}
	}
	if q.name != "" && q.namespace != metav1.NamespaceAll && len(report.Items) > 0 {
		return report, nil
	}
	err := q.addDatabases(ctx, report)
	slices.SortStableFunc(report.Items, func(a, b item) int { return cmp.Compare(a.Namespace, b.Namespace) })
	switch {
	case err != nil:
		return report, fmt.Errorf("looking for databases without a SecretSet: %w", err)
	case q.name == "" || len(report.Items) > 0:
		return report, nil
	case q.namespace == metav1.NamespaceAll:
		return nil, fmt.Errorf("no namespace has a SecretSet or gated database named %q", q.name)
	}
	return nil, fmt.Errorf("namespace %s has no SecretSet or gated database named %q", q.namespace, q.name)
}

// setOfStatefulSet returns the set that the pods of the StatefulSet in question name, or "".
func (q *Query) setOfStatefulSet(ctx context.Context) string {
	var found appsv1.StatefulSet
	if q.name == "" || q.namespace == metav1.NamespaceAll ||
		q.reader.Get(ctx, client.ObjectKey{Namespace: q.namespace, Name: q.name}, &found) != nil {
		return ""
	}
	return found.Spec.Template.Labels[v1alpha1.SetLabel]
}

// addDatabases adds the gated databases that no set in the report names.
func (q *Query) addDatabases(ctx context.Context, report *Report) error {
	gates, err := q.gates(ctx)
	if len(gates) == 0 {
		return err
	}
	// covers has the sets whose database may have siblings.
	hasSet, covers := map[[2]string]bool{}, map[[2]string]bool{}
	for _, i := range report.Items {
		hasSet[[2]string{i.Namespace, i.Database}] = true
		if p := profile.ParseID(i.Database).Profile(); p != nil && p.HasSiblings() {
			covers[[2]string{i.Namespace, i.Set}] = true
		}
	}
	// One kind that may not be listed must not hide the others.
	var unread []error
	for _, p := range profile.All() {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(p.GroupVersion().WithKind(p.Kind + "List"))
		err := q.reader.List(ctx, &list, client.InNamespace(q.namespace))
		// A user needs no right to the kinds that only other teams run.
		isUnused := apierrors.IsForbidden(err) &&
			!slices.ContainsFunc(slices.Collect(maps.Values(gates)), func(s gate.State) bool { return s.Lists(p) })
		if err != nil && !meta.IsNoMatchError(err) && !isUnused {
			unread = append(unread, err)
		}
		for i := range list.Items {
			namespace, name := list.Items[i].GetNamespace(), list.Items[i].GetName()
			state := gates[namespace]
			if !state.Gates(p.ID(name)) || (q.name != "" && q.name != name) {
				continue
			}
			switch db := p.Read(&list.Items[i]); {
			case hasSet[[2]string{namespace, db.String()}] || covers[[2]string{namespace, db.Set}] || db.OptedOut != "":
			case state.Open(db):
				report.Items = append(report.Items, fromReleased(db))
			default:
				report.Items = append(report.Items, fromHeld(db, q.order.OfDatabase(ctx, db)))
			}
		}
	}
	return errors.Join(unread...)
}

// gates returns the state of each namespace in question in which the gate is on.
func (q *Query) gates(ctx context.Context) (_ map[string]gate.State, err error) {
	var namespaces corev1.NamespaceList
	if q.namespace == metav1.NamespaceAll {
		err = q.reader.List(ctx, &namespaces)
	} else {
		namespaces.Items = make([]corev1.Namespace, 1)
		err = q.reader.Get(ctx, client.ObjectKey{Name: q.namespace}, &namespaces.Items[0])
	}
	gates := map[string]gate.State{}
	for i, namespace := range namespaces.Items {
		if gate.IsOn(&namespaces.Items[i]) {
			gates[namespace.Name] = gate.Read(&namespaces.Items[i])
		}
	}
	return gates, err
}
