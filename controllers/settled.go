package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
)

// A settled set has in its status a digest of the versions of all that would wake it. While the cache
// gives the same digest, the set is not read again: not for its own writes, nor after a restart.

// trustSettledFor keeps the cache's periodic resync a real look.
const trustSettledFor = time.Hour

// looks has when each set was last read in full.
type looks struct {
	started time.Time
	bySet   sync.Map
}

func (l *looks) note(set client.ObjectKey)   { l.bySet.Store(set, time.Now()) }
func (l *looks) forget(set client.ObjectKey) { l.bySet.Delete(set) }

func (l *looks) isDue(set client.ObjectKey) bool {
	known, _ := l.bySet.Load(set)
	last, _ := known.(time.Time)
	return time.Since(cmp.Or(last, l.started)) > trustSettledFor
}

func (r *secretSetReconciler) isStillSettled(ctx context.Context, set *v1alpha1.SecretSet, around surroundings) bool {
	settled := set.Status.Settled
	if around == nil || settled == nil || r.looks.isDue(client.ObjectKeyFromObject(set)) ||
		(settled.Until != nil && !time.Now().Before(settled.Until.Time)) {
		return false
	}
	var unread error
	digest := digestOf(set, around, func(kind schema.GroupVersionKind, name string) string {
		version, err := r.cachedVersion(ctx, kind, client.ObjectKey{Namespace: set.Namespace, Name: name})
		unread = errors.Join(unread, client.IgnoreNotFound(err))
		return version
	})
	return unread == nil && digest == settled.Inputs
}

// settle returns status.settled for a plan that has been carried out. saved is the set's store.
func settle(snap *state.Snapshot, done *plan.Plan, saved *corev1.Secret, around surroundings) *v1alpha1.SettledStatus {
	if done.Store == nil {
		return nil
	}
	// A digest that is out of date does no harm, and is no reason to write.
	before := snap.Set.Status
	before.Settled = nil
	if len(done.Secrets) == 0 && versionOf(saved) == versionOf(snap.StoreSecret) &&
		equality.Semantic.DeepEqual(before, done.Status) {
		return snap.Set.Status.Settled
	}
	if around == nil {
		return nil
	}
	after := done.After(snap, saved)
	until, settles := done.Settles(after, time.Now())
	if !settles {
		return nil
	}
	settled := &v1alpha1.SettledStatus{Inputs: digestOf(after.Set, around,
		func(kind schema.GroupVersionKind, name string) string {
			switch {
			case kind == configMapKind:
				return ptr.Deref(after.ConfigMaps[name], corev1.ConfigMap{}).ResourceVersion
			case name == store.Name(snap.Set.Name):
				return versionOf(saved)
			}
			return versionOf(after.Secrets[name])
		})}
	if !until.IsZero() {
		settled.Until = &metav1.Time{Time: until.Truncate(time.Second)}
	}
	return settled
}

func versionOf(secret *corev1.Secret) string {
	return ptr.Deref(secret, corev1.Secret{}).ResourceVersion
}

// digestOf covers the status too, so that one which was edited or restored is rebuilt.
func digestOf(
	set *v1alpha1.SecretSet, around surroundings, version func(kind schema.GroupVersionKind, name string) string,
) string {
	status := set.Status
	status.Settled = nil
	text, _ := json.Marshal(status) //nolint:errchkjson // It is a type of the API.
	text = fmt.Appendln(text, set.UID, set.Generation, set.Annotations, around)
	for _, name := range sets.List(sets.New(secretsOf(set)...)) {
		text = fmt.Appendln(text, name, version(secretKind, name))
	}
	for _, name := range sets.List(sets.New(snapshot.NamedBy(set).ConfigMaps...)) {
		text = fmt.Appendln(text, name, version(configMapKind, name))
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}
