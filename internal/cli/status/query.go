package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// Query says what to report on. It reads no Secret.
type Query struct {
	Reader    client.Reader
	Namespace string
	// Name, if set, is that of a SecretSet or a database.
	Name string
}

// Read returns the status as it is now. With an error it may still return a part.
func (q *Query) Read(ctx context.Context) (*Report, error) {
	var sets v1alpha1.SecretSetList
	switch err := q.Reader.List(ctx, &sets, client.InNamespace(q.Namespace)); {
	case meta.IsNoMatchError(err):
		return nil, errors.New("this cluster has no SecretSet API; install certlatch, or check --context")
	case err != nil:
		return nil, fmt.Errorf("listing SecretSets: %w", err)
	}
	report := &Report{Namespace: q.Namespace, Items: []item{}, time: time.Now()}
	for i := range sets.Items {
		set := &sets.Items[i]
		if q.Name == "" || q.Name == set.Name || (set.Spec.Database != nil && q.Name == set.Spec.Database.Name) {
			report.Items = append(report.Items, fromSet(set))
		}
	}
	if q.Name != "" && len(report.Items) > 0 {
		return report, nil
	}
	if err := q.addDatabases(ctx, report); err != nil {
		return report, fmt.Errorf("looking for databases without a SecretSet: %w", err)
	}
	if q.Name != "" && len(report.Items) == 0 {
		return nil, fmt.Errorf("namespace %s has no SecretSet or gated database named %q", q.Namespace, q.Name)
	}
	return report, nil
}

// addDatabases adds the gated databases that no set in the report names.
func (q *Query) addDatabases(ctx context.Context, report *Report) error {
	var namespace corev1.Namespace
	if err := q.Reader.Get(ctx, client.ObjectKey{Name: q.Namespace}, &namespace); err != nil {
		return err
	}
	state := gate.Read(&namespace)
	if !state.Labelled {
		return nil
	}
	for _, p := range profile.All() {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(p.GroupVersion().WithKind(p.Kind + "List"))
		if err := q.Reader.List(ctx, &list, client.InNamespace(q.Namespace)); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for i := range list.Items {
			db := p.Read(&list.Items[i])
			hasSet := slices.ContainsFunc(report.Items, func(i item) bool { return i.Database == db.String() })
			if !hasSet && db.OptedOut == "" && (q.Name == "" || q.Name == db.Resource.GetName()) {
				report.Items = append(report.Items, fromDatabase(db, state))
			}
		}
	}
	return nil
}
