package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const gateWrites = 1000

// writeTimes has microseconds.
type writeTimes struct{ creates, updates samples }

// measureGate writes in turn to a gated namespace, which has a released database, and to a plain one.
func measureGate(ctx context.Context, r *rig) error {
	if err := operators.InstallCRDs(operators.Percona)(ctx, r.Cluster); err != nil {
		return err
	}
	c, err := r.startController(ctx)
	if err != nil {
		return err
	}
	db, err := r.hold(ctx)
	if err != nil {
		return err
	}
	plain, err := r.namespace(ctx, nil)
	if err := errors.Join(err, r.release(ctx, db, &samples{}), c.awaitIdle(ctx)); err != nil {
		return err
	}
	c.Stop()

	fmt.Printf("What the gate adds to the median of %d writes of an unrelated Secret\n", gateWrites)
	if err := r.compareWrites(ctx, "every profile", plain, db.GetNamespace()); err != nil {
		return err
	}
	for _, p := range profile.All() {
		if p.Kind != db.GetKind() {
			_, deleteErr := r.Kubectl(ctx, "", "delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", gate.PolicyName(p))
			err = errors.Join(err, deleteErr)
		}
	}
	return errors.Join(err, r.compareWrites(ctx, "Percona alone", plain, db.GetNamespace()))
}

func (r *rig) compareWrites(ctx context.Context, policies, plain, gated string) error {
	var creates, updates samples
	var with, without writeTimes
	for range *runs {
		with, without = writeTimes{}, writeTimes{}
		for range gateWrites {
			if err := errors.Join(without.write(ctx, r.user, plain), with.write(ctx, r.user, gated)); err != nil {
				return err
			}
		}
		creates.add(100 * (with.creates.median()/without.creates.median() - 1))
		updates.add(100 * (with.updates.median()/without.updates.median() - 1))
	}
	fmt.Printf("%s: create %s%% of %.0f µs, update %s%% of %.0f µs\n",
		policies, creates.spread(1), without.creates.median(), updates.spread(1), without.updates.median())
	return nil
}

func (t *writeTimes) write(ctx context.Context, user client.Client, namespace string) error {
	secret := smallSecret(namespace, "unrelated")
	start := time.Now()
	if err := user.Create(ctx, secret); err != nil {
		return err
	}
	t.creates.add(float64(time.Since(start).Microseconds()))
	secret.Data["password"], start = []byte(rand.Text()), time.Now()
	err := user.Update(ctx, secret)
	t.updates.add(float64(time.Since(start).Microseconds()))
	return errors.Join(err, user.Delete(ctx, secret))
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
