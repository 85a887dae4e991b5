package main

import (
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const gateWrites = 1000

// writeTimes has microseconds.
type writeTimes struct{ creates, updates samples }

// measureGate writes in turn to a gated namespace, which has a released database, and to a plain one.
func measureGate(r *rig) {
	must.Do(r.Do(r.ctx, operators.InstallCRDs(operators.Percona)))
	c := r.startController()
	db := r.hold()
	plain := r.namespace(nil)
	r.release(db)
	c.awaitIdle(r.ctx)
	c.Stop()

	fmt.Printf("What the gate adds to the median of %d writes of an unrelated Secret\n", gateWrites)
	r.compareWrites("every profile", plain, db.GetNamespace())
	for _, p := range profile.All() {
		if p.Kind != db.GetKind() {
			must.Get(r.Kubectl(r.ctx, "", "delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", gate.PolicyName(p)))
		}
	}
	r.compareWrites("Percona alone", plain, db.GetNamespace())
}

func (r *rig) compareWrites(policies, plain, gated string) {
	var creates, updates samples
	var with, without writeTimes
	for range *runs {
		with, without = writeTimes{}, writeTimes{}
		for range gateWrites {
			without.write(r, plain)
			with.write(r, gated)
		}
		creates.add(100 * (with.creates.median()/without.creates.median() - 1))
		updates.add(100 * (with.updates.median()/without.updates.median() - 1))
	}
	fmt.Printf("%s: create %s%% of %.0f µs, update %s%% of %.0f µs\n",
		policies, creates.spread(1), without.creates.median(), updates.spread(1), without.updates.median())
}

func (t *writeTimes) write(r *rig, namespace string) {
	secret := smallSecret(namespace, "unrelated")
	start := time.Now()
	r.create(secret)
	t.creates.add(float64(time.Since(start).Microseconds()))
	secret.Data["password"] = []byte(rand.Text())
	start = time.Now()
	must.Do(r.user.Update(r.ctx, secret))
	t.updates.add(float64(time.Since(start).Microseconds()))
	must.Do(r.user.Delete(r.ctx, secret))
}

// smallSecret looks as if kubectl had applied it.
func smallSecret(namespace, name string) *corev1.Secret {
	password := rand.Text()
	return &corev1.Secret{Data: map[string][]byte{"username": []byte(name), "password": []byte(password)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop"},
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: fmt.Sprintf(
			`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q,"namespace":%q},"stringData":{"username":%[1]q,"password":%[3]q}}`, name, namespace, password)},
	}}
}
