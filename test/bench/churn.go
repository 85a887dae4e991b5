package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var churnFor = flag.Duration("churn-for", time.Hour, "how long the churn lasts")

const (
	churnSets     = 100
	churnPeriods  = 6
	churnLifetime = 3 * time.Minute
	// mostGrowth is by how much the last period may exceed the second. The first is the warm-up.
	mostGrowth = 1.2
)

// churn is a namespace of databases, to which something happens ten times a second.
type churn struct {
	*rig
	namespace string
	random    *rand.Rand
	// passwords has the first value that each database was given.
	passwords []string
	// changes numbers the names that are used once.
	changes int
}

// period has what the controller used between two restarts of the API server.
type period struct{ residentMiB, heapMiB, goroutines samples }

func measureChurn(r *rig) {
	must.Do(r.Do(r.ctx, operators.Run(operators.Percona)))
	c := r.startController()
	ch := &churn{rig: r, namespace: r.namespace(gated), random: rand.New(rand.NewPCG(1, 1))}
	ch.begin()

	periods := make([]period, churnPeriods)
	for i := range periods {
		if i > 0 {
			must.Do(r.RestartAPIServer())
		}
		p := &periods[i]
		ch.play(c, p)
		r.profileHeap(c, fmt.Sprint("churn-", i+1))
		fmt.Printf("period %d: %s MiB resident, %s MiB of live heap, %s goroutines\n", i+1, p.residentMiB.spread(0), p.heapMiB.spread(1), p.goroutines.spread(0))
	}
	for i := range churnSets {
		if err := cluster.Until(r.ctx, func(ctx context.Context) error { return ch.verify(ctx, i) }); err != nil {
			must.Do(fmt.Errorf("%s: %w", ch.set(i).Name, err))
		}
	}
	fmt.Printf("After %d changes and %d restarts, all %d sets are right.\n", ch.changes, churnPeriods-1, churnSets)
	early, late := periods[1], periods[churnPeriods-1]
	if late.residentMiB.median() > mostGrowth*early.residentMiB.median() || late.heapMiB.median() > mostGrowth*early.heapMiB.median() ||
		late.goroutines.median() > mostGrowth*early.goroutines.median() {
		must.Do(errors.New("the controller grew"))
	}
}

// set has a database, and besides its Secrets some certificates that are renewed every two minutes.
func (ch *churn) set(i int) *v1alpha1.SecretSet {
	_, set := newDatabase(ch.namespace, fmt.Sprint("db-", i))
	set.Spec.Secrets = newSet(ch.namespace, set.Name, v1alpha1.TLS{Duration: &metav1.Duration{Duration: churnLifetime}}).Spec.Secrets
	return set
}

func (ch *churn) begin() {
	setsAre(v1alpha1.ConditionReleased, churnSets).timed(ch.rig, ch.namespace, func() {
		inParallel(churnSets, func(i int) {
			db, _ := newDatabase(ch.namespace, ch.set(i).Name)
			ch.create(db, ch.set(i))
		})
	})
	ch.passwords = make([]string, churnSets)
	inParallel(churnSets, func(i int) { ch.passwords[i] = must.Get(ch.password(ch.ctx, i)) })
}

func (ch *churn) play(c *controller, p *period) {
	change, sample, end := time.Tick(100*time.Millisecond), time.Tick(5*time.Second), time.After(*churnFor/churnPeriods)
	for {
		select {
		case <-change:
			must.Do(ch.change(ch.ctx))
		case <-sample:
			sums := must.Get(c.scrape(ch.ctx))
			p.residentMiB.add(sums["process_resident_memory_bytes"] / mebibyte)
			p.heapMiB.add(sums["go_gc_heap_live_bytes"] / mebibyte)
			p.goroutines.add(sums["go_goroutines"])
		case <-end:
			return
		case <-ch.ctx.Done():
			must.Do(ch.ctx.Err())
		}
	}
}

func (ch *churn) change(ctx context.Context) error {
	ch.changes++
	set, once := ch.set(ch.random.IntN(churnSets)), fmt.Sprint("once-", ch.changes)
	remove := func(name string) error {
		return client.IgnoreNotFound(ch.user.Delete(ctx, smallSecret(ch.namespace, name)))
	}
	switch ch.random.IntN(6) {
	case 0:
		return remove(set.Name + "-users")
	case 1:
		return remove(string(set.Spec.Secrets[0].Name))
	case 2:
		return errors.Join(ch.user.Delete(ctx, set), ch.user.Create(ctx, set))
	case 3:
		patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/secrets/0/tls/dnsNames/0", "value": %q}]`, host(once))
		return ch.user.Patch(ctx, set, client.RawPatch(types.JSONPatchType, patch))
	case 4:
		// What is kept for a set must go with it.
		passing := &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: ch.namespace, Name: once}}
		passing.Spec.Secrets = []v1alpha1.SecretEntry{{Name: v1alpha1.SecretName(once), Role: v1alpha1.RolePassword}}
		return errors.Join(ch.user.Create(ctx, passing), ch.user.Create(ctx, smallSecret(ch.namespace, once+"-unrelated")), remove(once+"-unrelated"), ch.user.Delete(ctx, passing))
	}
	return errors.Join(ch.user.Create(ctx, smallSecret(ch.namespace, once)), remove(once))
}

func (ch *churn) data(ctx context.Context, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := ch.user.Get(ctx, client.ObjectKey{Namespace: ch.namespace, Name: name}, &secret)
	return secret.Data, err
}

func (ch *churn) password(ctx context.Context, i int) (string, error) {
	data, err := ch.data(ctx, ch.set(i).Name+"-users")
	return string(data["MONGODB_USER_ADMIN_PASSWORD"]), err
}

// verify wants a set to be released and ready, with its first password and valid certificates.
func (ch *churn) verify(ctx context.Context, i int) error {
	set := &v1alpha1.SecretSet{}
	if err := ch.user.Get(ctx, client.ObjectKeyFromObject(ch.set(i)), set); err != nil {
		return err
	}
	for _, condition := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReleased} {
		if set.Status.ObservedGeneration != set.Generation || !meta.IsStatusConditionTrue(set.Status.Conditions, condition) {
			return fmt.Errorf("it is not %s: %v", condition, set.Status.Conditions)
		}
	}
	if password, err := ch.password(ctx, i); err != nil || password == "" || password != ch.passwords[i] {
		return errors.Join(err, errors.New("it has lost its password"))
	}
	for _, entry := range set.Spec.Secrets {
		data, readErr := ch.data(ctx, string(entry.Name))
		pair, err := tls.X509KeyPair(data["tls.crt"], data["tls.key"])
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(data["ca.crt"])
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: entry.TLS.DNSNames[0]}); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}
