package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// mostEntries is how many a set may have.
const mostEntries = 64

func setOf(namespace, name string, count int, entry v1alpha1.SecretEntry) *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	prefix := entry.Name
	for i := range count {
		entry.Name = v1alpha1.SecretName(fmt.Sprint(prefix, "-", i))
		set.Spec.Secrets = append(set.Spec.Secrets, entry)
	}
	return set
}

// measureLarge starts the controller on more sets than it has workers, each with the largest inputs there can be.
func measureLarge(r *rig) {
	const sets = 9
	namespace := r.namespace(nil)
	inParallel(mostEntries, func(i int) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("large-", i)}}
		secret.Data = map[string][]byte{"blob": make([]byte, mebibyte)}
		must.Do(r.Client.Create(r.ctx, secret))
	})
	var peak samples
	for run := range *runs {
		inParallel(sets, func(i int) {
			r.create(setOf(namespace, fmt.Sprint("set-", run, "-", i), mostEntries, v1alpha1.SecretEntry{Name: "large", Role: v1alpha1.RoleOpaque}))
		})
		c := r.startController()
		peak.add(usageOf(c.Process).peakMiB)
		c.Stop()
		must.Do(r.Client.DeleteAllOf(r.ctx, &v1alpha1.SecretSet{}, client.InNamespace(namespace)))
	}
	fmt.Printf("%d sets that each name %d Secrets of 1 MiB: peak %s MiB\n", sets, mostEntries, peak.spread(0))
}

func rsaKeys(namespace string, count int, bits int32) *v1alpha1.SecretSet {
	return setOf(namespace, "keys", count, v1alpha1.SecretEntry{Name: "tls", Role: v1alpha1.RoleTLS, Source: v1alpha1.SourceGenerate, TLS: &v1alpha1.TLS{
		DNSNames: []string{host("app")}, PrivateKey: &v1alpha1.PrivateKey{Algorithm: "RSA", Size: bits},
	}})
}

// measureTurns times one RSA key behind another namespace's many.
func measureTurns(r *rig) {
	var waited samples
	for range *runs {
		greedy, modest := r.namespace(nil), r.namespace(nil)
		c := r.startController()
		// Otherwise the small set may be the first to get a turn.
		begun := goal[*v1alpha1.SecretSet]{&v1alpha1.SecretSetList{}, 1, func(set *v1alpha1.SecretSet) bool { return len(set.Status.Secrets) > 0 }}
		begun.timed(r, greedy, func() { r.create(rsaKeys(greedy, mostEntries, 4096)) })
		waited.add(setsAre(v1alpha1.ConditionReady, 1).timed(r, modest, func() { r.create(rsaKeys(modest, 1, 2048)) }))
		c.Stop()
		r.empty(greedy, &v1alpha1.SecretSet{})
	}
	fmt.Printf("One RSA-2048 certificate, while %d of RSA-4096 are being made for another namespace: %s s\n", mostEntries, waited.spread(1))
}

// measureQuota times the recovery from a quota that lasted long enough for the retries to slow down.
func measureQuota(r *rig) {
	const outage = 88 * time.Second
	r.startController()
	var recovery samples
	for range *runs {
		quota := r.forbidSecrets()
		r.create(newSet(quota.Namespace, "app", v1alpha1.TLS{}))
		select {
		case <-r.ctx.Done():
		case <-time.After(outage):
		}
		recovery.add(setsAre(v1alpha1.ConditionReady, 1).timed(r, quota.Namespace, func() { must.Do(r.user.Delete(r.ctx, quota)) }))
	}
	fmt.Printf("To Ready, after a quota of no Secrets that lasted %s is lifted: %s s\n", outage, recovery.spread(1))
}

// forbidSecrets returns a quota that is in force in a new namespace.
func (r *rig) forbidSecrets() *corev1.ResourceQuota {
	namespace := r.namespace(nil)
	none := corev1.ResourceList{corev1.ResourceSecrets: resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "no-secrets"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	r.create(quota)
	// No controller is here to count what is used.
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	must.Do(r.user.Status().Update(r.ctx, quota))
	must.Do(cluster.Until(r.ctx, func(ctx context.Context) error {
		if r.user.Create(ctx, smallSecret(namespace, "probe"), client.DryRunAll) == nil {
			return errors.New("the quota is not in force")
		}
		return nil
	}))
	return quota
}
