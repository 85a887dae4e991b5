package e2e

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/backup"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func (ns namespace) hasVolume() bool {
	return len(ns.list(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"))) > 0
}

// awaitReaction waits until the set has decided on what is there, and the operator has followed.
func (ns namespace) awaitReaction(restored []part) {
	GinkgoHelper()
	var last string
	Eventually(func(g Gomega) {
		now := fmt.Sprint(ns.Annotations(), ns.Secret(ordersStore).ResourceVersion, len(ns.StatefulSets()))
		if slices.Contains(restored, theSet) {
			set := ns.Set("orders")
			now += set.ResourceVersion
			g.Expect(set.Status.ObservedGeneration).To(Equal(set.Generation))
			if slices.Contains(restored, theDatabase) && !isReported(set) {
				g.Expect(set).To(BeReleased())
				g.Expect(ns.StatefulSets()).NotTo(BeEmpty())
			}
		}
		before := last
		last = now
		g.Expect(now).To(Equal(before))
	}).WithPolling(100*time.Millisecond).MustPassRepeatedly(3).Should(Succeed(), "after %v in %s", restored, ns.Name)
}

func isReported(set *v1alpha1.SecretSet) bool {
	ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && (ready.Reason == v1alpha1.ReasonMaterialLost || ready.Reason == v1alpha1.ReasonOwnershipConflict)
}

// restoreIn loses a running database, restores it in the given order, and judges the outcome.
func restoreIn(ns namespace, order []part) {
	ns.runReplicaSet(listAll)
	ns.addVolume(ordersVolume)
	original, saved := ns.material(), ns.backUp()
	export := must.Get(backup.Gather(ctx, ns.Client, backup.Scope{Namespace: ns.Name}, time.Now()))
	ns.wipe()

	saved.restoreNamespace()
	hasOldData := false
	for i, part := range order {
		if saved.restore(part) && part == theVolumes {
			hasOldData = true
		}
		ns.awaitReaction(order[:i+1])
		// A workload makes an empty volume where it finds none, which the restore then leaves alone.
		if len(ns.StatefulSets()) > 0 && !ns.hasVolume() {
			ns.addVolume(ordersVolume)
		}
	}

	before := func(a, b part) bool { return slices.Index(order, a) < slices.Index(order, b) }
	story := fmt.Sprintf("restoring %v in %s", order, ns.Name)
	outcome := "the same material"
	switch {
	case before(theStore, theDatabase) && before(theStore, theSet):
		ns.EventuallySet("orders").Should(And(BeReleased(), beAllValid()), story)
		Expect(ns.material()).To(Equal(original), story)
	case reflect.DeepEqual(ns.material(), original):
		ns.EventuallySet("orders").Should(BeReleased(), story)
	case isReported(ns.Set("orders")):
		outcome = "a report"
	case hasOldData:
		outcome = "new material over old data"
	default:
		outcome = "new material on empty volumes"
	}
	GinkgoWriter.Println(story, "ends on", outcome)
	Expect(outcome).NotTo(Equal("new material over old data"), story)

	if hasOldData {
		// The operator makes up Secrets for a database that came with workloads and nothing else.
		if outcome == "a report" && before(theDatabase, theSet) && before(theWorkloads, theSet) {
			for name, content := range ns.material() {
				if content != nil && !reflect.DeepEqual(content, original[name]) {
					ns.deleteSecrets(name)
				}
			}
		}
		Expect(backup.Importer{Cluster: ns.Client, Out: io.Discard}.Import(ctx, export, backup.Scope{})).To(Succeed(), story)
		ns.EventuallySet("orders").Should(And(BeReleased(), beAllValid()), story)
		Expect(ns.material()).To(Equal(original), story)
	}
	ns.wipe()
}

var _ = Describe("A restore", Label("backup"), func() {
	orders := permutations(veleroOrder)
	if os.Getenv("EVERY_RESTORE_ORDER") == "" {
		behindGit := []part{theSet, theVolumes, theStore, theSecrets, theWorkloads, theDatabase}
		storeLast := []part{theVolumes, theWorkloads, theDatabase, theSet, theSecrets, theStore}
		orders = covering(orders, veleroOrder, behindGit, storeLast)
	}
	for batch := range slices.Chunk(orders, 12) {
		It(fmt.Sprint("never lets new material meet old data in silence, in orders from ", batch[0]), Label("orders"), func() {
			concurrently(batch, restoreIn)
		})
	}

	It("takes a rotation up at its step, with the same two CAs", func() {
		ns := gatedNamespace()
		ns.runReplicaSet(listAll + ", rotation: {approval: Manual}")
		ns.addVolume(ordersVolume)
		Expect(ns.certlatch("rotate", "orders", "-n", ns.Name)).To(exitWith(0))
		token := ns.awaitApproval()
		trusting, saved := ns.material(), ns.backUp()
		Expect(rootsOf(trusting[ssl])).To(HaveLen(2))

		ns.wipe()
		saved.restoreNamespace()
		saved.restore(veleroOrder...)
		Expect(ns.awaitApproval()).To(Equal(token))
		Expect(ns.material()).To(Equal(trusting))

		ns.ApplySet("orders", listAll+", rotation: {approval: Manual}, overrides: [{token: "+token+"}]")
		ns.awaitRotation()
		Expect(rootsOf(ns.Data(ssl))).To(And(HaveLen(1), ContainElement(BeElementOf(rootsOf(trusting[ssl])))))
		Expect(ns.Data(ssl)["tls.crt"]).NotTo(Equal(trusting[ssl]["tls.crt"]))
		Expect(ns.Data(users)).To(Equal(trusting[users]))
	})

	It("of a backup into a new database asks for the original credentials", func() {
		if !percona.IsReal() {
			Expect(kube.Do(ctx, cluster.CRDs(cluster.Path("test", "e2e", "testdata", "restore-crd.yaml")))).To(Succeed())
		}
		const restore = "{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDBRestore, metadata: {name: nightly}, spec: {clusterName: orders, backupName: nightly}}"
		concurrently([]string{"before the set", "after the set"}, func(ns namespace, declared string) {
			ns.runOrders(listAll)
			original, export := ns.material(), newSafe()
			Expect(export.export(ns)).To(exitWith(0))
			ns.wipe()

			if declared == "after the set" {
				ns.runSet("orders", listAll)
			}
			Eventually(func() error { return ns.TryApply(restore) }).Should(Succeed())
			ns.ApplySet("orders", listAll)
			ns.applyDatabase()
			ns.EventuallySet("orders").Should(beHeld("MaterialLost", "PerconaServerMongoDBRestore nightly", "import"), declared)

			Expect(export.restore(ns)).To(exitWith(0), declared)
			ns.awaitRunning()
			Expect(ns.material()).To(Equal(original), declared)
		})
	})
})

var _ = Describe("A database that is deleted", Label("backup"), func() {
	BeforeEach(requiresControllerManager)

	It("comes back on its old volumes with the same material, whatever else was pruned", func() {
		concurrently([]string{"nothing", "the set", "the set and the Secrets"}, func(ns namespace, pruned string) {
			ns.runOrders(generateAll)
			ns.addVolume(ordersVolume)
			original := ns.material()
			if strings.Contains(pruned, "set") {
				ns.deleteSet("orders")
				ns.awaitSetsSeen()
			}
			ns.removeOrders()
			if strings.Contains(pruned, "Secrets") {
				ns.deleteSecrets(ordersSecrets...)
			}

			ns.applyDatabase()
			ns.ApplySet("orders", generateAll)
			ns.awaitRunning()
			Expect(ns.Set("orders")).To(beAllValid(), pruned)
			Expect(ns.material()).To(Equal(original), pruned)
		})
	})

	It("leaves every Secret and the trust bundle behind under the policy Retain", func() {
		ns := gatedNamespace()
		ns.runOrders(generateAll + ", deletion: {policy: Retain}, trustBundle: {name: roots}")
		want := ns.secretNames()
		ns.prune("orders")
		ns.removeOrders()
		ns.expectUnrequested(ordersStore)
		Expect(ns.secretNames()).To(Equal(want))
		Expect(ns.list(corev1.SchemeGroupVersion.WithKind("ConfigMap"))).To(HaveLen(1))
	})

	It("is not fought over by its finalizer, and goes with its namespace", func() {
		concurrently([]string{"finalizer", "Retain", "Delete"}, func(ns namespace, how string) {
			if how != "finalizer" {
				ns.runOrders(generateAll + ", deletion: {policy: " + how + "}")
				ns.Delete(ns.Object())
				Eventually(func() string { return ns.kubectl("get", "namespace", ns.Name, "--ignore-not-found") }).WithPolling(time.Second).Should(BeEmpty(), how)
				return
			}
			ns.runOrders(generateAll)
			database := percona.Database(ns.Name, "orders")
			ns.Patch(database, `{"metadata":{"finalizers":["example.com/delete-volumes"]}}`)
			ns.Delete(database)
			ns.expectQuiet()
			ns.deleteSecrets(users)
			ns.eventuallyStatus("orders", users).Should(report("Waiting", "WaitingForSecret", "is being deleted"))
			Expect(ns.Data(users)).To(BeEmpty())
			ns.Patch(database, `{"metadata":{"finalizers":null}}`)
			Eventually(ns.StatefulSets).Should(BeEmpty())
		})
	})
})
