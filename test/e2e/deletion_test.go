package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
)

const (
	policyDelete = ", deletion: {policy: Delete}"
	// appPassword is the spec of a set with no database.
	appPassword = "secrets: [{name: app, role: password, source: Generate}]"
	appStore    = "app-certlatch-store"
	// readsApp is the spec of a pod.
	readsApp = "{containers: [{name: app, image: registry.invalid/app, envFrom: [{secretRef: {name: app}}]}]}"
)

func (ns namespace) secretNames() []string {
	var names []string
	for _, secret := range ns.list(corev1.SchemeGroupVersion.WithKind("Secret")) {
		names = append(names, secret.GetName())
	}
	return names
}

// prune deletes a set, and sees that nothing holds it up.
func (ns namespace) prune(name string) {
	GinkgoHelper()
	ns.deleteSet(name)
	Expect(ns.lacksSet(name)).To(BeTrue(), "the set is still there")
}

func (ns namespace) lacksSet(name string) bool {
	return apierrors.IsNotFound(ns.Client.Get(ctx, ns.key(name), &v1alpha1.SecretSet{}))
}

func (ns namespace) removeOrders() {
	GinkgoHelper()
	ns.delete(percona.Database(ns.name, "orders"))
	Eventually(ns.statefulSets).Should(BeEmpty())
}

func (ns namespace) removeVolume(name string) {
	GinkgoHelper()
	ns.delete(&corev1.PersistentVolumeClaim{ObjectMeta: ns.meta(name)})
}

func (ns namespace) awaitSweep(reason string, texts ...string) {
	GinkgoHelper()
	Eventually(ns.events).WithPolling(250*time.Millisecond).Should(ContainElement(containAll(append(texts, " "+reason+" "))), ns.name)
}

func (ns namespace) expectSwept(remaining ...string) {
	GinkgoHelper()
	ns.awaitSweep("Deleted")
	Expect(ns.secretNames()).To(ConsistOf(remaining))
}

// expectUnrequested sees that a store is as safe as under the policy Retain.
func (ns namespace) expectUnrequested(name string) {
	GinkgoHelper()
	Expect(ns.secret(name)).To(And(HaveField("Data", Not(BeEmpty())), HaveField("Annotations", Not(HaveKey(store.DeletionAnnotation)))))
}

func (ns namespace) runApp(spec string) {
	GinkgoHelper()
	ns.applySet("app", spec)
	Eventually(ns.set("app")).Should(beReady())
}

// asEarlierRelease leaves a set as a release did that had a finalizer for the policy.
func (ns namespace) asEarlierRelease(name string) {
	GinkgoHelper()
	ns.patch(&v1alpha1.SecretSet{ObjectMeta: ns.meta(name)}, `{"metadata":{"finalizers":["certlatch.io/delete-material"]}}`)
	ns.patch(&corev1.Secret{ObjectMeta: ns.meta(store.Name(name))}, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, store.DeletionAnnotation))
}

// documented runs one of the commands of docs/guides/delete.md, for the set app.
func (ns namespace) documented(index int) string {
	GinkgoHelper()
	commands := blocks("sh", "docs/guides/delete.md")
	Expect(commands).To(HaveLen(2))
	words := strings.Fields(strings.NewReplacer("shop", ns.name, "orders", "app").Replace(commands[index]))
	Expect(words[0]).To(Equal("kubectl"))
	return must.Get(ns.Kubectl(ctx, "", words[1:]...))
}

// sideBySide runs stories in a namespace each, so that they wait out the grace together.
func sideBySide(stories ...func(namespace)) {
	GinkgoHelper()
	concurrently(stories, func(ns namespace, story func(namespace)) { story(ns) })
}

var _ = Describe("The policy Delete", Label("deletion"), func() {
	BeforeEach(requiresControllerManager)

	It("deletes what certlatch made once the last thing that needs it has gone", func() {
		sideBySide(deletesAfterVolumes, deletesAfterReaders, deletesEarlierNames, deletesAfterStatefulSet)
	})

	It("keeps the keys through a prune that is reverted", func() {
		ns := gatedNamespace()
		ns.runOrders(generateAll + policyDelete)
		ns.addVolume(ordersVolume)
		original := ns.material()
		ns.prune("orders")
		ns.removeOrders()
		ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim "+ordersVolume)

		ns.runOrders(generateAll + policyDelete)
		Expect(ns.material()).To(Equal(original))
		Expect(ns.set("orders")()).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Finalizers", BeEmpty())))
	})

	It("deletes nothing of a set that returns in time, or that gives the policy up", func() {
		returns, retains, hurries, cancels, control := plainNamespace(), plainNamespace(), plainNamespace(), plainNamespace(), plainNamespace()
		originals := map[namespace]data{}
		for _, ns := range []namespace{returns, retains, hurries, cancels, control} {
			ns.runApp(appPassword + policyDelete)
			originals[ns] = ns.secret("app").Data
		}
		returns.prune("app")
		returns.runApp(appPassword + policyDelete)
		retains.runApp(appPassword)
		retains.expectUnrequested(appStore)
		retains.prune("app")
		hurries.applySet("app", appPassword)
		hurries.prune("app")
		// Its reader keeps a busy machine from losing the race against the grace.
		cancels.apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
		cancels.prune("app")
		cancels.awaitSweep("DeletionWaiting")
		Expect(cancels.documented(0)).To(ContainSubstring("Pod app reads Secret app"))
		cancels.documented(1)
		cancels.expectUnrequested(appStore)
		cancels.delete(&corev1.Pod{ObjectMeta: cancels.meta("app")})

		control.prune("app")
		control.expectSwept()
		for _, ns := range []namespace{returns, retains, hurries, cancels} {
			Expect(ns.secret("app").Data).To(Equal(originals[ns]))
		}
		hurries.expectUnrequested(appStore)
	})

	It("deletes nothing of a running database after a mistyped kind or name", func() {
		mistakes := []string{"kind: PerconaServerMongoDb, name: orders", "kind: StatefulSet, name: orders", "kind: PerconaServerMongoDB, name: ordres"}
		concurrently(mistakes, func(ns namespace, mistake string) {
			ns.runOrders(generateAll + policyDelete)
			original := ns.material()
			ns.applySet("orders", "database: {"+mistake+"}, unlisted: Generate"+policyDelete)
			Eventually(ns.set("orders")).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)))
			ns.prune("orders")
			ns.awaitSweep("DeletionWaiting", "PerconaServerMongoDB orders exists")
			Expect(ns.material()).To(Equal(original), mistake)
		})
	})

	It("gives a newcomer no power over what a database depends on", func() {
		sideBySide(func(ns namespace) {
			ns.runOrders(generateAll)
			original := ns.material()
			ns.prune("orders")
			ns.applySet("orders", "secrets: [{name: other, role: opaque}]"+policyDelete)
			Eventually(ns.set("orders")).Should(beStalled("DatabaseChanged"))
			ns.prune("orders")
			ns.expectUnrequested(ordersStore)
			Expect(ns.material()).To(Equal(original))
		}, func(ns namespace) {
			ns.runOrders(generateAll)
			ns.addVolume(ordersVolume)
			original := ns.material()
			ns.prune("orders")
			ns.removeOrders()
			ns.applySet("orders", generateAll+policyDelete)
			Eventually(ns.set("orders")).Should(beReady())
			ns.prune("orders")
			ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim "+ordersVolume)
			Expect(ns.material()).To(Equal(original))
		})
	})

	It("lets a set go with the controller down, and frees those that have the old finalizer", func() {
		pruned, live, terminating, restored := plainNamespace(), plainNamespace(), gatedNamespace(), plainNamespace()
		for _, ns := range []namespace{pruned, live, restored} {
			ns.runApp(appPassword + policyDelete)
		}
		terminating.runOrders(generateAll + policyDelete)
		original := terminating.material()

		restart := stopController()
		pruned.prune("app")
		live.asEarlierRelease("app")
		terminating.asEarlierRelease("orders")
		terminating.deleteSet("orders")
		restored.prune("app")
		saved := restored.secret(appStore)
		restored.deleteSecrets(appStore)
		saved.UID, saved.ResourceVersion = "", ""
		restored.create(saved)
		restart()

		Eventually(terminating.lacksSet).WithArguments("orders").Should(BeTrue())
		terminating.awaitSweep("DeletionWaiting", "PerconaServerMongoDB orders exists")
		Expect(terminating.material()).To(Equal(original))

		Eventually(live.set("app")).Should(HaveField("Finalizers", BeEmpty()))
		Eventually(live.secret).WithArguments(appStore).Should(HaveField("Annotations", HaveKey(store.DeletionAnnotation)))
		live.prune("app")
		live.expectSwept()
		pruned.expectSwept()
		restored.awaitSweep("DeletionCancelled", "restored from a copy")
		Expect(restored.secretNames()).To(ConsistOf("app", appStore))
	})

	It("does not apply to what is imported after the set has gone", func() {
		ns, safe := plainNamespace(), newSafe()
		ns.runApp("secrets: [{name: earlier, role: password, source: Generate}]")
		Expect(safe.export(ns, "app")).To(exitWith(0))
		ns.prune("app")
		ns.deleteSecrets(appStore, "earlier")
		ns.runApp(appPassword + policyDelete)
		ns.apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
		ns.prune("app")
		ns.awaitSweep("DeletionWaiting")

		Expect(safe.restore(ns)).To(exitWith(0, "earlier"))
		ns.expectUnrequested(appStore)
	})

	It("deletes nothing when certlatch is uninstalled and installed again, or may not look", func() {
		c := newCluster("config/without-gate")
		process := must.Get(c.RunController(ctx))
		current, earlier, prunedFirst := newNamespace(c, nil), newNamespace(c, nil), newNamespace(c, nil)
		originals := map[namespace]data{}
		for _, ns := range []namespace{current, earlier, prunedFirst} {
			ns.runApp(appPassword + policyDelete)
			originals[ns] = ns.secret("app").Data
		}
		process.Stop()
		earlier.asEarlierRelease("app")
		prunedFirst.prune("app")

		By("ending an uninstall that an earlier release's finalizer holds up")
		must.Get(c.Kubectl(ctx, "", "delete", "--kustomize", cluster.Path("config", "crd"), "--wait=false"))
		Eventually(earlier.set("app")).ShouldNot(HaveField("DeletionTimestamp", BeNil()))
		process = must.Get(c.RunController(ctx))
		Eventually(current.kubectl).WithArguments("get", "crd").WithPolling(time.Second).ShouldNot(ContainSubstring("secretsets"))
		process.Stop()

		By("installing again, with no set applied yet")
		Expect(c.Install(ctx, "config/without-gate")).To(Succeed())
		must.Get(c.RunController(ctx))
		current.awaitSweep("DeletionCancelled", "installed anew")
		prunedFirst.awaitSweep("DeletionCancelled", "installed anew")
		for ns, original := range originals {
			ns.expectUnrequested(appStore)
			Expect(ns.secret("app").Data).To(Equal(original))
		}

		current.runApp(appPassword + policyDelete)
		Expect(current.secret("app").Data).To(Equal(originals[current]))

		By("taking away the right to list volumes, and giving it back")
		role := &rbacv1.ClusterRole{}
		Expect(c.Client.Get(ctx, client.ObjectKey{Name: "certlatch"}, role)).To(Succeed())
		for i := range role.Rules {
			role.Rules[i].Resources = slices.DeleteFunc(role.Rules[i].Resources, func(resource string) bool { return resource == "persistentvolumes" })
		}
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) == 0 })
		Expect(c.Client.Update(ctx, role)).To(Succeed())
		current.prune("app")
		current.awaitSweep("RequestFailed", "nothing is deleted until", "PersistentVolume")
		Expect(current.secretNames()).To(ConsistOf("app", appStore))
		Expect(c.Install(ctx, "config/without-gate")).To(Succeed())
		current.expectSwept()
	})
})

func deletesAfterVolumes(ns namespace) {
	ns.putSecret(users, percona.Users())
	ns.putSecret("source", data{"token": []byte("from-the-source")})
	ns.putSecret("adopted", data{"token": []byte("from-long-ago")})
	ns.declareOwner("adopted", "certlatch")
	ns.runOrders(generateAll + policyDelete + `, trustBundle: {name: roots}, secrets: [{name: orders-users, role: users},
		{name: copy, role: opaque, from: {name: source}}, {name: adopted, role: opaque},
		{name: given, role: password, source: Generate}, {name: shared, role: password, source: Generate}]`)
	ns.declareOwner("given", "external")
	Eventually(ns.secretStatus("orders", "given")).Should(HaveField("Owner", v1alpha1.OwnerExternal))
	ns.runApp("secrets: [{name: shared, role: password}]")
	ns.addVolume(ordersVolume)
	ns.addVolume("unrelated")
	original := ns.material()

	ns.prune("orders")
	ns.awaitSweep("DeletionWaiting", "SecretSet "+ns.name+"/orders is gone", "PerconaServerMongoDB orders exists")
	ns.removeOrders()
	ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim "+ordersVolume, "data of PerconaServerMongoDB/orders")

	ns.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: shop}, spec: {accessModes: [ReadWriteOnce],
		capacity: {storage: 1Gi}, hostPath: {path: /data}, claimRef: {namespace: shop, name: %s}}}`, ordersVolume))
	ns.removeVolume(ordersVolume)
	ns.awaitSweep("DeletionWaiting", "PersistentVolume "+ns.name)
	Expect(ns.material()).To(Equal(original))

	volume := &corev1.PersistentVolume{ObjectMeta: ns.object().ObjectMeta}
	ns.patch(volume, `{"metadata":{"finalizers":null}}`)
	ns.delete(volume)
	ns.expectSwept("adopted", "given", "internal-orders-users", users, "source", "shared", appStore)
	Expect(ns.list(corev1.SchemeGroupVersion.WithKind("ConfigMap"))).To(BeEmpty())
}

func deletesAfterReaders(ns namespace) {
	ns.runApp(appPassword + policyDelete)
	ns.apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
	ns.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: ` + readsApp + "}}}")
	ns.prune("app")
	ns.awaitSweep("DeletionWaiting", "Deployment app reads Secret app")
	ns.delete(&appsv1.Deployment{ObjectMeta: ns.meta("app")})
	ns.awaitSweep("DeletionWaiting", "Pod app reads Secret app")
	Expect(ns.secretNames()).To(ConsistOf("app", appStore))
	ns.delete(&corev1.Pod{ObjectMeta: ns.meta("app")})
	ns.expectSwept()
}

func deletesEarlierNames(ns namespace) {
	ns.runOrders(generateAll)
	ns.prune("orders")
	ns.applySet("renamed", generateAll+policyDelete)
	Eventually(ns.set("renamed")).Should(beReleased())
	Expect(ns.secretNames()).To(ContainElements(ordersStore, store.Name("renamed")))
	ns.prune("renamed")
	ns.removeOrders()
	ns.expectSwept("internal-orders-users")
}

func deletesAfterStatefulSet(ns namespace) {
	ns.apply(example("../statefulset/secretset", "  secrets:", "  deletion: {policy: Delete}\n  secrets:"))
	ns.apply(example("../statefulset/statefulset"))
	pod := &corev1.Pod{ObjectMeta: ns.meta("ledger-0")}
	Eventually(func() error { return ns.Client.Get(ctx, ns.key(pod.Name), pod) }).Should(Succeed())
	original := ns.secretNames()

	ns.prune("ledger")
	Expect(ns.Client.Delete(ctx, &appsv1.StatefulSet{ObjectMeta: ns.meta("ledger")}, client.PropagationPolicy("Orphan"))).To(Succeed())
	ns.awaitSweep("DeletionWaiting", "Pod ledger-0 reads Secret")
	ns.delete(pod)
	ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim data-ledger-0", "data of StatefulSet/ledger")
	Expect(ns.secretNames()).To(Equal(original))
	ns.removeVolume("data-ledger-0")
	ns.expectSwept()
}
