package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// keptWrites is more than the workers can make while the cache catches up with one.
const keptWrites = 64

// ownWrites has the Secrets that were created last. A watch keeps the order of writes, so a cache that
// has one of them also has every Secret that existed when that was sent.
type ownWrites struct {
	mutex  sync.Mutex
	latest []ownWrite
}

type ownWrite struct {
	key     client.ObjectKey
	version string
	sent    time.Time
}

func (w *ownWrites) add(created *corev1.Secret, sent time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	write := ownWrite{client.ObjectKeyFromObject(created), created.ResourceVersion, sent}
	w.latest = append(w.latest[max(len(w.latest)-keptWrites+1, 0):], write)
}

func (w *ownWrites) since(t time.Time) []ownWrite {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(w.latest), func(write ownWrite) bool { return !write.sent.After(t) })
}

// isAbsent reports whether the cache is known to be as good as a live read in saying that a Secret does
// not exist. When many sets are new, that saves most of their requests. It must not be assumed: a store
// would be written with new keys beside a Secret that a restore has just brought back.
func (s clusterSource) isAbsent(ctx context.Context, key client.ObjectKey) bool {
	r := s.r
	if _, err := r.cachedVersion(ctx, secretKind, key); !apierrors.IsNotFound(err) {
		return false
	}
	writes := r.writes.since(s.from.since)
	if slices.ContainsFunc(writes, func(write ownWrite) bool { return write.key == key }) {
		return false
	}
	for _, write := range writes {
		// Listed namespaces each have a watch of their own.
		if len(r.watched) > 0 && write.key.Namespace != key.Namespace {
			continue
		}
		if version, _ := r.cachedVersion(ctx, secretKind, write.key); version == write.version {
			_, err := r.cachedVersion(ctx, secretKind, key)
			return apierrors.IsNotFound(err)
		}
	}
	return false
}
