package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// releases is how many are timed under each load.
const releases = 100

func measureRelease(r *rig) {
	must.Do(r.Do(r.ctx, operators.InstallCRDs(operators.Percona)))
	c := r.startController()
	fmt.Printf("From the last Secret to the nudge and the operator's first StatefulSet, over %d releases\n", releases)
	for _, load := range []struct {
		name string
		sets int
		key  *v1alpha1.PrivateKey
	}{
		{name: "idle"},
		{"while 1,000 certificates are issued", certificates / perSet, nil},
		{"while RSA-4096 keys are generated", 10, &v1alpha1.PrivateKey{Algorithm: "RSA", Size: 4096}},
	} {
		held := make([]*unstructured.Unstructured, releases)
		inParallel(releases, func(i int) { held[i] = r.hold(gated) })
		c.awaitIdle(r.ctx)
		var took samples
		for len(took) < releases {
			// A release counts only if it begins while the load lasts.
			over := make(chan error, 1)
			if load.sets > 0 {
				go func() { over <- must.Catch(func() { r.issueSets(load.sets, load.key) }) }()
			}
			for len(took) < releases && len(over) == 0 {
				took.add(r.release(held[len(took)]))
			}
			if load.sets > 0 {
				must.Do(<-over)
			}
		}
		fmt.Printf("%-36s median %.0f ms, p99 %.0f ms, most %.0f ms\n", load.name, took.median(), took.quantile(0.99), took.quantile(1))
	}
}

func newDatabase(namespace, name string) (*unstructured.Unstructured, *v1alpha1.SecretSet) {
	db := operators.Percona.Database(namespace, name)
	db.Object["spec"] = map[string]any{
		"crVersion": "1.22.0", "image": "percona/percona-server-mongodb:8.0",
		"secrets":  map[string]any{"users": name + "-users"},
		"replsets": []any{map[string]any{"name": "rs0", "size": int64(3)}},
	}
	return db, &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: v1alpha1.SecretSetSpec{
		Database: &v1alpha1.DatabaseReference{Kind: db.GetKind(), Name: name}, Unlisted: v1alpha1.UnlistedGenerate,
	}}
}

// hold returns a database, in a namespace of its own, that lacks only its users.
func (r *rig) hold(labels map[string]string) *unstructured.Unstructured {
	db, set := newDatabase(r.namespace(labels), "orders")
	set.Spec.Secrets = []v1alpha1.SecretEntry{{Name: "orders-users", Role: "users"}}
	r.create(db, set)
	r.awaitReason(db, v1alpha1.ReasonWaitingForSecret)
	return db
}

// awaitReason waits for a reason of the condition Released, on the database's set.
func (r *rig) awaitReason(db *unstructured.Unstructured, reason string) {
	must.Do(cluster.Until(r.ctx, func(ctx context.Context) error {
		var set v1alpha1.SecretSet
		err := r.user.Get(ctx, client.ObjectKeyFromObject(db), &set)
		if released := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReleased); released == nil || released.Reason != reason {
			return errors.Join(err, fmt.Errorf("the set in %s has yet to report %s", db.GetNamespace(), reason))
		}
		return nil
	}))
}

// release returns the milliseconds from the last Secret until the nudge has come and the gate is open.
func (r *rig) release(db *unstructured.Unstructured) float64 {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(db.GroupVersionKind().GroupVersion().WithKind(db.GetKind() + "List"))
	nudged := goal[*unstructured.Unstructured]{list, 1, func(db *unstructured.Unstructured) bool { return db.GetAnnotations()[gate.NudgeAnnotation] != "" }}
	var start time.Time
	nudged.timed(r, db.GetNamespace(), func() {
		start = time.Now()
		r.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: db.GetNamespace(), Name: "orders-users"}, Data: operators.PerconaUsers()})
	})
	must.Do(retry.OnError(wait.Backoff{Duration: time.Millisecond, Steps: 1000}, func(error) bool { return true }, func() error {
		return r.user.Create(r.ctx, workloadOf(db))
	}))
	took := time.Since(start).Seconds() * 1000
	r.awaitReason(db, v1alpha1.ReasonReleased)
	return took
}

// workloadOf returns what the operator would create, which the gate knows by its owner.
func workloadOf(db *unstructured.Unstructured) *appsv1.StatefulSet {
	return operators.StatefulSet(metav1.ObjectMeta{
		Namespace: db.GetNamespace(), Name: db.GetName() + "-rs0",
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(db, db.GroupVersionKind())},
	}, map[string]string{"app": db.GetName()})
}
