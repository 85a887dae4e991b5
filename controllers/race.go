package controllers

import (
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// retryRaceAfter is the pause after losing a race to another writer, for the cache to catch up.
const retryRaceAfter = 10 * time.Millisecond

// errBehind ends a reconcile that read something which has since changed.
var errBehind = errors.New("the cache is behind")

// lostRace reports whether a write failed only because its object has changed since it was read.
func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

func orBehind(err error) error {
	if lostRace(err) {
		return errBehind
	}
	return err
}

// replaced has the resourceVersions that our own writes have made obsolete. To decide on a cached
// copy that still has one would only end in a conflict.
type replaced struct{ versions sync.Map }

func (r *replaced) add(key client.ObjectKey, before, after string) {
	if before != after {
		r.versions.Store(key, before)
	}
}

func (r *replaced) has(cached client.Object) bool {
	version, _ := r.versions.Load(client.ObjectKeyFromObject(cached))
	return version == cached.GetResourceVersion()
}

func (r *replaced) forget(key client.ObjectKey) { r.versions.Delete(key) }
