package controllers

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// maxInputBytes is how much of the Secrets and ConfigMaps of its entries a set may hold in memory.
// With the number of workers, it bounds what all sets hold.
const maxInputBytes = 8 << 20

// input names a Secret or a ConfigMap of a set.
type input struct {
	kind schema.GroupVersionKind
	name string
}

type sizedObject interface {
	client.Object
	Size() int
}

// weighed is an input that exists.
type weighed struct {
	input
	version string
	size    int
	// object is nil if only the size is known.
	object sizedObject
}

// scale keeps the smallest inputs that fit together, in whatever order they come.
type scale struct {
	mutex         sync.Mutex
	kept, dropped []weighed
	total         int
}

func (s *scale) add(w weighed) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.kept = append(s.kept, w)
	s.total += w.size
	slices.SortFunc(s.kept, func(a, b weighed) int {
		return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name), cmp.Compare(a.kind.Kind, b.kind.Kind))
	})
	for s.total > maxInputBytes {
		last := len(s.kept) - 1
		largest := s.kept[last]
		largest.object = nil
		s.kept = slices.Delete(s.kept, last, last+1)
		s.dropped = append(s.dropped, largest)
		s.total -= largest.size
	}
}

// oversized has the inputs that each set had no room for, so that they are not read again until they change.
type oversized struct{ bySet sync.Map }

func (o *oversized) of(set client.ObjectKey) []weighed {
	known, _ := o.bySet.Load(set)
	dropped, _ := known.([]weighed)
	return dropped
}

func (o *oversized) note(set client.ObjectKey, dropped []weighed) {
	if len(dropped) == 0 {
		o.bySet.Delete(set)
	} else {
		o.bySet.Store(set, dropped)
	}
}

// Inputs reads those that serve every entry whatever their size, and of the others as many as fit.
func (s clusterSource) Inputs(ctx context.Context, wanted snapshot.Wanted) (read state.Inputs, err error) {
	r, key := s.r, client.ObjectKeyFromObject(s.set)
	if read.Secrets, err = readAll[corev1.Secret](ctx, r.live, key.Namespace, wanted.Shared.Secrets); err != nil {
		return read, err
	}
	read.ConfigMaps, err = readAll[corev1.ConfigMap](ctx, r.live, key.Namespace, wanted.Shared.ConfigMaps)
	if err != nil {
		return read, err
	}

	inputs := slices.Concat(
		addMissing(read.Secrets, secretKind, wanted.OfEntries.Secrets),
		addMissing(read.ConfigMaps, configMapKind, wanted.OfEntries.ConfigMaps))
	weights, err := s.weigh(ctx, inputs, r.oversized.of(key))
	if err == nil && slices.ContainsFunc(weights.kept, func(w weighed) bool { return w.object == nil }) {
		// There is room again for one that was passed over.
		weights, err = s.weigh(ctx, inputs, nil)
	}
	if err != nil {
		return read, err
	}
	r.oversized.note(key, weights.dropped)
	for _, w := range weights.kept {
		switch object := w.object.(type) {
		case *corev1.Secret:
			read.Secrets[w.name] = object
		case *corev1.ConfigMap:
			read.ConfigMaps[w.name] = object
		}
	}
	read.Unread = explainUnread(s.set, weights.dropped)
	read.ServiceAccounts, err = readAll[corev1.ServiceAccount](ctx, r.live, key.Namespace, wanted.ServiceAccounts)
	return read, err
}

// addMissing enters the names that are not among the objects yet, as nil, and returns them.
func addMissing[T any](objects map[string]*T, kind schema.GroupVersionKind, names []string) (added []input) {
	for _, name := range sets.List(sets.New(names...)) {
		if _, present := objects[name]; !present {
			objects[name] = nil
			added = append(added, input{kind, name})
		}
	}
	return added
}

// weigh reads the inputs, but for those whose size is known.
func (s clusterSource) weigh(ctx context.Context, inputs []input, known []weighed) (*scale, error) {
	r, namespace, weights := s.r, s.set.Namespace, &scale{}
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, in := range inputs {
		key := client.ObjectKey{Namespace: state.NamespaceOf(in.name, namespace), Name: path.Base(in.name)}
		at := slices.IndexFunc(known, func(w weighed) bool { return w.input == in })
		if at >= 0 && r.isUnchanged(ctx, key, known[at]) {
			weights.add(known[at])
			continue
		}
		if in.kind == secretKind && s.isAbsent(ctx, key) {
			continue
		}
		group.Go(func() error {
			var object sizedObject = &corev1.Secret{}
			if in.kind == configMapKind {
				object = &corev1.ConfigMap{}
			}
			switch err := r.live.Get(ctx, key, object); {
			case err == nil:
				weights.add(weighed{in, object.GetResourceVersion(), object.Size(), object})
			case !apierrors.IsNotFound(err):
				return fmt.Errorf("reading %s %s: %w", in.kind.Kind, key, err)
			}
			return nil
		})
	}
	return weights, group.Wait()
}

func (r *secretSetReconciler) isUnchanged(ctx context.Context, key client.ObjectKey, before weighed) bool {
	version, err := r.cachedVersion(ctx, before.kind, key)
	return err == nil && version == before.version
}

// explainUnread gives the cause and the fix by Secret. A source is of no use without its from.trust.
func explainUnread(set *v1alpha1.SecretSet, dropped []weighed) map[string]string {
	unread := map[string]string{}
	why := func(what string, w weighed) string {
		return fmt.Sprintf("%s has %d KiB and is not read, because the set's smaller Secrets and ConfigMaps "+
			"leave too little of the %d MiB that one set may have; make it smaller, or move entries to another set",
			what, w.size>>10, maxInputBytes>>20)
	}
	for _, entry := range set.Spec.Secrets {
		if at := slices.IndexFunc(dropped, func(w weighed) bool { return w.input == trustOf(entry.From) }); at >= 0 {
			trust := dropped[at]
			source := state.SourceKey(set, entry.From.Namespace, entry.From.Name)
			unread[source] = why(trust.kind.Kind+" "+trust.name+" of from.trust", trust)
		}
	}
	for _, w := range dropped {
		if w.kind == secretKind {
			unread[w.name] = why("it", w)
		}
	}
	return unread
}

func trustOf(from *v1alpha1.SourceReference) input {
	switch {
	case from == nil || from.Trust == nil:
		return input{}
	case from.Trust.Secret != nil:
		return input{secretKind, string(from.Trust.Secret.Name)}
	}
	return input{configMapKind, string(from.Trust.ConfigMap.Name)}
}
