package faults

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/cli/backup"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// importer has every right, and writes through the proxy like the controller.
var importer client.Client

// original is a database in another namespace, and its export.
var original = sync.OnceValues(func() (*run, *backup.Export) {
	r := newRun(context.Background(), &scenario{name: "original", certificates: one}, "database", newTap(""))
	start(r)
	var export *backup.Export
	r.do(func() (err error) {
		export, err = backup.Gather(r.ctx, kube.Client, backup.Scope{Namespace: r.namespace}, time.Now())
		return err
	})
	return r, export
})

// importing brings a store to a set that has run ahead of the restore of its database's volume.
func importing(r *run) {
	from, exported := original()
	r.err = from.err
	if r.err != nil {
		return
	}
	export := *exported
	export.Stores = slices.Clone(export.Stores)
	export.Stores[0].Namespace = r.namespace

	r.create(r.gatedNamespace(), r.unfrozenSet())
	r.await(func() error { return r.settled() })
	volume := operators.Volume(r.meta("data-" + name + "-0"))
	sts := r.statefulSet()
	sts.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: r.meta("data"), Spec: volume.Spec}}
	r.create(volume, sts)

	r.arm()
	// Whoever sees an import fail runs it again.
	r.await(func() error {
		return backup.Importer{Cluster: importer, Out: io.Discard}.Import(r.ctx, &export, backup.Scope{})
	})
	r.awaitPods(1)
	r.do(func() error {
		if !reflect.DeepEqual(r.loaded, from.loaded) {
			return errors.New("the pod did not start on the original Secrets")
		}
		return nil
	})
}
