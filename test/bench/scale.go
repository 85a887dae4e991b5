package main

import (
	"flag"
	"fmt"
	"os"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// measureMemory starts the controller in a cluster full of other people's Secrets.
func measureMemory(r *rig) {
	const small, large = 30000, 300
	namespace := r.namespace(nil)
	inParallel(small+large, func(i int) {
		secret := smallSecret(namespace, fmt.Sprint("unrelated-", i))
		if i < large {
			secret.Data["release"] = make([]byte, 1e6)
		}
		must.Do(r.Client.Create(r.ctx, secret))
	})
	fmt.Printf("Starting and issuing %d certificates beside %d small Secrets and %d of 1 MB\n", certificates, small, large)
	// An older API server cannot stream the first list, and the controller gets all of it at once.
	const streams = "KUBE_FEATURE_WatchListClient"
	for _, mode := range []struct{ name, streams string }{{"first list streamed", "true"}, {"first list at once", "false"}} {
		must.Do(os.Setenv(streams, mode.streams))
		fmt.Printf("%-20s %s\n", mode.name, repeat(r.runSets, certificates/perSet))
	}
	must.Do(os.Unsetenv(streams))
}

// repeat tallies every run of a timing.
func repeat(timing func(count int, t *tally), count int) *tally {
	t := &tally{}
	for range *runs {
		timing(count, t)
	}
	return t
}

var mostSets = flag.Int("sets", 2500, "how many sets to compare with a tenth as many")

func measureSets(r *rig) {
	for _, count := range []int{*mostSets / 10, *mostSets} {
		fmt.Printf("%4d sets  %s\n", count, repeat(r.runSets, count))
	}
}

// measureRestart compares a controller that finds every set settled with the one that issued them.
func measureRestart(r *rig) {
	count := *mostSets
	first := r.startController()
	namespace, _ := r.issueSets(count, nil)
	first.awaitIdle(r.ctx)
	issuing := usageOf(first.Process)
	first.Stop()
	var restart tally
	for range *runs {
		before := must.Get(r.Requests("certlatch", namespace))
		c := r.startController()
		used := usageOf(c.Process)
		c.Stop()
		restart.cpuSeconds.add(used.cpuSeconds)
		restart.peakMiB.add(used.peakMiB)
		restart.reads.add(float64(len(must.Get(r.Requests("certlatch", namespace))) - len(before)))
	}
	fmt.Printf("A restart with %d settled sets: %s requests of any verb in their namespace, peak %s MiB, %s s of CPU, which is %.1f%% of the %.1f s to issue them\n",
		count, restart.reads.spread(0), restart.peakMiB.spread(0), restart.cpuSeconds.spread(1), 100*restart.cpuSeconds.median()/issuing.cpuSeconds, issuing.cpuSeconds)
}

var fleet = flag.Int("databases", 500, "how many databases to compare with a tenth as many")

func measureDatabases(r *rig) {
	must.Do(r.Do(r.ctx, operators.Run(operators.Percona)))
	certmanager.Install(r.ctx, r.Cluster)
	fmt.Println("Databases in one namespace, with five generated Secrets each, to Released. For each there are three volumes and a Certificate of others.")
	for _, count := range []int{*fleet / 10, *fleet} {
		fmt.Printf("%3d databases  %s\n", count, repeat(r.runDatabases, count))
	}
}

// addNeighbour creates what certlatch must look through before it generates or releases.
func (r *rig) addNeighbour(namespace, name string) {
	r.create(newCertificate(namespace, name))
	for i := range 3 {
		volume := operators.Volume(metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("data-", name, "-", i)})
		r.create(volume)
		// No controller is here to remove the finalizer when the run is over.
		must.Do(r.user.Patch(r.ctx, volume, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
	}
}

func (r *rig) runDatabases(count int, t *tally) {
	namespace := r.namespace(gated)
	inParallel(count, func(i int) { r.addNeighbour(namespace, fmt.Sprint("other-", i)) })
	c := r.startController()
	stop := r.profile(c, fmt.Sprint(count, "-databases"))
	t.seconds.add(setsAre(v1alpha1.ConditionReleased, count).timed(r, namespace, func() {
		inParallel(count, func(i int) { r.create(newDatabase(namespace, fmt.Sprint("db-", i))) })
	}))
	stop()
	t.count(r, c.Process, "certlatch", namespace, count)
	c.Stop()
	r.empty(namespace, operators.Percona.Database("", ""), &v1alpha1.SecretSet{}, &appsv1.StatefulSet{},
		&cmapi.Certificate{}, &corev1.PersistentVolumeClaim{})
}
