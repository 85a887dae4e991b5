package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// measureMemory starts the controller in a cluster full of other people's Secrets.
func measureMemory(ctx context.Context, r *rig) error {
	const small, large = 30000, 300
	namespace, err := r.namespace(ctx, nil)
	if err != nil {
		return err
	}
	if err := inParallel(small+large, func(i int) error {
		secret := smallSecret(namespace, fmt.Sprint("unrelated-", i))
		if i < large {
			secret.Data["release"] = make([]byte, 1e6)
		}
		return r.Client.Create(ctx, secret)
	}); err != nil {
		return err
	}
	fmt.Printf("Starting and issuing %d certificates beside %d small Secrets and %d of 1 MB\n", certificates, small, large)
	// An older API server cannot stream the first list, and the controller gets all of it at once.
	const streams = "KUBE_FEATURE_WatchListClient"
	for _, mode := range []struct{ name, streams string }{{"first list streamed", "true"}, {"first list at once", "false"}} {
		var t tally
		for range *runs {
			if err := errors.Join(os.Setenv(streams, mode.streams), r.runSets(ctx, certificates/perSet, &t), os.Unsetenv(streams)); err != nil {
				return err
			}
		}
		fmt.Printf("%-20s %s\n", mode.name, &t)
	}
	return nil
}

func measureSets(ctx context.Context, r *rig) error {
	for _, count := range []int{250, 2500} {
		var t tally
		for range *runs {
			if err := r.runSets(ctx, count, &t); err != nil {
				return err
			}
		}
		fmt.Printf("%4d sets  %s\n", count, &t)
	}
	return r.measureRestart(ctx, 2500)
}

// measureRestart counts the writes of a controller that finds every set settled.
func (r *rig) measureRestart(ctx context.Context, count int) error {
	first, err := r.startController(ctx)
	if err != nil {
		return err
	}
	namespace, _, err := r.issueSets(ctx, count, nil)
	if err := errors.Join(err, first.awaitIdle(ctx)); err != nil {
		return err
	}
	before, beforeErr := r.Writes("certlatch", namespace)
	first.Stop()
	second, err := r.startController(ctx)
	if err != nil {
		return err
	}
	after, afterErr := r.Writes("certlatch", namespace)
	used, err := usageOf(second.Process)
	fmt.Printf("A restart with %d settled sets: %d writes, peak %.0f MiB, %.1f s of CPU\n", count, len(after)-len(before), used.peakMiB, used.cpuSeconds)
	return errors.Join(beforeErr, afterErr, err)
}

func measureDatabases(ctx context.Context, r *rig) error {
	if err := operators.Run(operators.Percona)(ctx, r.Cluster); err != nil {
		return err
	}
	if _, err := certmanager.Install(ctx, r.Cluster); err != nil {
		return err
	}
	fmt.Println("Databases in one namespace, with five generated Secrets each, to Released. For each there are three volumes and a Certificate of others.")
	for _, count := range []int{50, 500} {
		var t tally
		for range *runs {
			if err := r.runDatabases(ctx, count, &t); err != nil {
				return err
			}
		}
		fmt.Printf("%3d databases  %s\n", count, &t)
	}
	return nil
}

// addNeighbour creates what certlatch must look through before it draws or releases.
func (r *rig) addNeighbour(ctx context.Context, namespace, name string) error {
	err := r.user.Create(ctx, newCertificate(namespace, name))
	for i := range 3 {
		volume := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("data-", name, "-", i)},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}
		// No controller is here to remove the finalizer when the run is over.
		unprotect := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
		err = errors.Join(err, r.user.Create(ctx, volume), r.user.Patch(ctx, volume, unprotect))
	}
	return err
}

func (r *rig) runDatabases(ctx context.Context, count int, t *tally) error {
	namespace, err := r.namespace(ctx, gated)
	if err := errors.Join(err, inParallel(count, func(i int) error { return r.addNeighbour(ctx, namespace, fmt.Sprint("other-", i)) })); err != nil {
		return err
	}
	c, err := r.startController(ctx)
	if err != nil {
		return err
	}
	seconds, err := setsAre(v1alpha1.ConditionReleased, count).timed(ctx, r, namespace, func() error {
		return inParallel(count, func(i int) error {
			db, set := newDatabase(namespace, fmt.Sprint("db-", i))
			return errors.Join(r.user.Create(ctx, db), r.user.Create(ctx, set))
		})
	})
	t.seconds.add(seconds)
	err = errors.Join(err, t.count(r, c.Process, "certlatch", namespace, count))
	c.Stop()
	return errors.Join(err, r.empty(ctx, namespace, operators.Percona.Database("", ""), &v1alpha1.SecretSet{}, &appsv1.StatefulSet{},
		&cmapi.Certificate{}, &corev1.PersistentVolumeClaim{}))
}
