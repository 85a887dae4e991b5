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
func measureLarge(ctx context.Context, r *rig) error {
	const sets = 9
	namespace, err := r.namespace(ctx, nil)
	if err != nil {
		return err
	}
	if err := inParallel(mostEntries, func(i int) error {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("large-", i)}}
		secret.Data = map[string][]byte{"blob": make([]byte, mebibyte)}
		return r.Client.Create(ctx, secret)
	}); err != nil {
		return err
	}
	var peak samples
	for run := range *runs {
		if err := inParallel(sets, func(i int) error {
			return r.user.Create(ctx, setOf(namespace, fmt.Sprint("set-", run, "-", i), mostEntries, v1alpha1.SecretEntry{Name: "large", Role: v1alpha1.RoleOpaque}))
		}); err != nil {
			return err
		}
		c, err := r.startController(ctx)
		if err != nil {
			return err
		}
		used, err := usageOf(c.Process)
		peak.add(used.peakMiB)
		c.Stop()
		if err := errors.Join(err, r.Client.DeleteAllOf(ctx, &v1alpha1.SecretSet{}, client.InNamespace(namespace))); err != nil {
			return err
		}
	}
	fmt.Printf("%d sets that each name %d Secrets of 1 MiB: peak %s MiB\n", sets, mostEntries, peak.spread(0))
	return nil
}

func rsaKeys(namespace string, count int, bits int32) *v1alpha1.SecretSet {
	return setOf(namespace, "keys", count, v1alpha1.SecretEntry{Name: "tls", Role: v1alpha1.RoleTLS, Source: v1alpha1.SourceGenerate, TLS: &v1alpha1.TLS{
		DNSNames: []string{host("app")}, PrivateKey: &v1alpha1.PrivateKey{Algorithm: "RSA", Size: bits},
	}})
}

// measureTurns times one RSA key behind another namespace's many.
func measureTurns(ctx context.Context, r *rig) error {
	var waited samples
	for range *runs {
		greedy, greedyErr := r.namespace(ctx, nil)
		modest, modestErr := r.namespace(ctx, nil)
		c, err := r.startController(ctx)
		if err := errors.Join(greedyErr, modestErr, err); err != nil {
			return err
		}
		if err := r.user.Create(ctx, rsaKeys(greedy, mostEntries, 4096)); err != nil {
			return err
		}
		seconds, err := setsAre(v1alpha1.ConditionReady, 1).timed(ctx, r, modest, func() error { return r.user.Create(ctx, rsaKeys(modest, 1, 2048)) })
		waited.add(seconds)
		c.Stop()
		if err := errors.Join(err, r.empty(ctx, greedy, &v1alpha1.SecretSet{})); err != nil {
			return err
		}
	}
	fmt.Printf("One RSA-2048 certificate, just after another namespace asked for %d of RSA-4096: %s s\n", mostEntries, waited.spread(1))
	return nil
}

// measureQuota times the recovery from a quota that lasted long enough for the retries to slow down.
func measureQuota(ctx context.Context, r *rig) error {
	const outage = 88 * time.Second
	if _, err := r.startController(ctx); err != nil {
		return err
	}
	var recovery samples
	for range *runs {
		quota, err := r.forbidSecrets(ctx)
		if err != nil {
			return err
		}
		if err := r.user.Create(ctx, newSet(quota.Namespace, "app", v1alpha1.TLS{})); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(outage):
		}
		seconds, err := setsAre(v1alpha1.ConditionReady, 1).timed(ctx, r, quota.Namespace, func() error { return r.user.Delete(ctx, quota) })
		if err != nil {
			return err
		}
		recovery.add(seconds)
	}
	fmt.Printf("To Ready, after a quota of no Secrets that lasted %s is lifted: %s s\n", outage, recovery.spread(1))
	return nil
}

// forbidSecrets returns a quota that is in force in a new namespace.
func (r *rig) forbidSecrets(ctx context.Context) (*corev1.ResourceQuota, error) {
	namespace, err := r.namespace(ctx, nil)
	if err != nil {
		return nil, err
	}
	none := corev1.ResourceList{corev1.ResourceSecrets: resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "no-secrets"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	if err := r.user.Create(ctx, quota); err != nil {
		return nil, err
	}
	// No controller is here to count what is used.
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	if err := r.user.Status().Update(ctx, quota); err != nil {
		return nil, err
	}
	return quota, cluster.Until(ctx, func(ctx context.Context) error {
		if r.user.Create(ctx, smallSecret(namespace, "probe"), client.DryRunAll) == nil {
			return errors.New("the quota is not in force")
		}
		return nil
	})
}
