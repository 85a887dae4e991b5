package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Scope chooses stores. An empty field stands for any.
type Scope struct{ Namespace, Set string }

func (s Scope) String() string {
	switch {
	case s.Set != "":
		return "of SecretSet " + s.Namespace + "/" + s.Set
	case s.Namespace != "":
		return "in namespace " + s.Namespace
	default:
		return "in any namespace"
	}
}

func (s Scope) has(namespace, set string) bool {
	return (s.Namespace == "" || s.Namespace == namespace) && (s.Set == "" || s.Set == set)
}

// Gather reads the stores in a scope, those of deleted sets included. The caller must ask for
// the export's Damage, because an incomplete backup would still be trusted.
func Gather(ctx context.Context, cluster client.Reader, scope Scope, now time.Time) (*Export, error) {
	found, err := listStores(ctx, cluster, scope)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("there is no store %s; "+
			"a set has one once a Secret of it is ready, which certlatch status shows", scope)
	case len(found) > maxStores:
		return nil, errTooLarge
	}

	export := &Export{header: header{Format: formatName, Version: formatVersion}, Time: now.UTC()}
	size := 0
	for _, object := range found {
		secret := &corev1.Secret{}
		key := client.ObjectKeyFromObject(&object)
		switch err := cluster.Get(ctx, key, secret); {
		case apierrors.IsNotFound(err) && len(found) > 1:
			continue
		case err != nil:
			return nil, fmt.Errorf("reading the store %s: %w", key, err)
		}
		entry := Entry{Namespace: key.Namespace, Document: secret.Data[storeKey], version: secret.ResourceVersion}
		entry.Set, _ = store.SetOf(key.Name)
		if entry.opened, err = openStore(secret); err != nil {
			export.damage = append(export.damage, damaged{key, err})
			continue
		}
		size += len(entry.Document)
		if size > maxSize {
			return nil, errTooLarge
		}
		export.Stores = append(export.Stores, entry)
	}
	return export, nil
}

type damaged struct {
	store client.ObjectKey
	cause error
}

// Damage is nil unless the export lacks a store that cannot be opened. It says what follows from that.
func (e *Export) Damage(consequence string) (err error) {
	for _, d := range e.damage {
		err = errors.Join(err, fmt.Errorf("the store %s cannot be opened, so %s: %w", d.store, consequence, d.cause))
	}
	return err
}

// Record notes in the status of each set which version of its store is in the export. It changes
// nothing of a set whose store is as it was at the last export.
func (e *Export) Record(ctx context.Context, cluster client.StatusClient) error {
	var failed []string
	var cause error
	for _, entry := range e.Stores {
		before := &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: entry.Namespace, Name: entry.Set}}
		set := before.DeepCopy()
		set.Status.Export = &v1alpha1.ExportStatus{StoreVersion: entry.version}
		err := cluster.Status().Patch(ctx, set, client.MergeFrom(before), client.FieldOwner("certlatch-export"))
		// A store outlives its set, and certlatch too.
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			failed, cause = append(failed, entry.key().String()), cmp.Or(cause, err)
		}
	}
	if cause != nil {
		return fmt.Errorf("the export is written, but alerts will not know of it, "+
			"because it is not recorded in the status of SecretSet %s: %w", finding.List(failed), cause)
	}
	return nil
}

// listStores goes by name alone, as the controller does.
func listStores(ctx context.Context, cluster client.Reader, scope Scope) ([]metav1.PartialObjectMetadata, error) {
	const pageSize = 500
	var stores []metav1.PartialObjectMetadata
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
		options := &client.ListOptions{Namespace: scope.Namespace, Limit: pageSize, Continue: next}
		if err := cluster.List(ctx, page, options); err != nil {
			return nil, fmt.Errorf("looking for stores: %w", err)
		}
		for _, secret := range page.Items {
			if set, isStore := store.SetOf(secret.Name); isStore && scope.has(secret.Namespace, set) {
				stores = append(stores, secret)
			}
		}
		next = page.Continue
		if next == "" {
			return stores, nil
		}
	}
}

// Describe says what the entry contains, and which Secrets need a backup of their own.
func (e Entry) Describe() string {
	var others []string
	for _, name := range slices.Sorted(maps.Keys(e.opened.Secrets)) {
		if !e.opened.Secrets[name].History.Ours() {
			others = append(others, name)
		}
	}
	line := fmt.Sprintf("%s: exported %s", e.key(), report.Count(len(e.opened.Secrets)-len(others), "Secret"))
	if e.opened.Authority != nil {
		line += " and the CA"
	}
	if len(others) > 0 {
		line += "; not " + finding.List(others) + ", which others write"
	}
	return line
}
