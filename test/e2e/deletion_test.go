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
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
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
	return apierrors.IsNotFound(ns.Client.Get(ctx, ns.Key(name), &v1alpha1.SecretSet{}))
}

func (ns namespace) removeOrders() {
	GinkgoHelper()
	ns.Delete(percona.Database(ns.Name, "orders"))
	Eventually(ns.StatefulSets).Should(BeEmpty())
}

func (ns namespace) removeVolume(name string) {
	GinkgoHelper()
	ns.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta(name)})
}

func (ns namespace) awaitSweep(reason string, texts ...string) {
	GinkgoHelper()
	Eventually(ns.Events).WithPolling(250*time.Millisecond).Should(ContainElement(ContainAll(append(texts, " "+reason+" ")...)), ns.Name)
}

func (ns namespace) expectSwept(remaining ...string) {
	GinkgoHelper()
	ns.awaitSweep("Deleted")
	Expect(ns.secretNames()).To(ConsistOf(remaining))
}

// expectUnrequested sees that a store is as safe as under the policy Retain.
func (ns namespace) expectUnrequested(name string) {
	GinkgoHelper()
	Expect(ns.Secret(name)).To(And(HaveField("Data", Not(BeEmpty())), HaveField("Annotations", Not(HaveKey(store.DeletionAnnotation)))))
}

// asEarlierRelease leaves a set as a release did that had a finalizer for the policy.
func (ns namespace) asEarlierRelease(name string) {
	GinkgoHelper()
	ns.Patch(&v1alpha1.SecretSet{ObjectMeta: ns.Meta(name)}, `{"metadata":{"finalizers":["certlatch.io/delete-material"]}}`)
	ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta(store.Name(name))}, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, store.DeletionAnnotation))
}

// documented runs one of the commands of docs/guides/delete.md, for the set app.
func (ns namespace) documented(index int) string {
	GinkgoHelper()
	commands := CodeBlocks("sh", "docs/guides/delete.md")
	Expect(commands).To(HaveLen(2))
	words := strings.Fields(strings.NewReplacer("shop", ns.Name, "orders", "app").Replace(commands[index]))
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
		Expect(ns.Set("orders")).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Finalizers", BeEmpty())))
	})

	It("deletes nothing of a set that returns in time, or that gives the policy up", func() {
		returns, retains, hurries, cancels, control := plainNamespace(), plainNamespace(), plainNamespace(), plainNamespace(), plainNamespace()
		originals := map[namespace]data{}
		for _, ns := range []namespace{returns, retains, hurries, cancels, control} {
			ns.runSet("app", appPassword+policyDelete)
			originals[ns] = ns.Data("app")
		}
		returns.prune("app")
		returns.runSet("app", appPassword+policyDelete)
		retains.runSet("app", appPassword)
		retains.expectUnrequested(appStore)
		retains.prune("app")
		hurries.ApplySet("app", appPassword)
		hurries.prune("app")
		// Its reader keeps a busy machine from losing the race against the grace.
		cancels.Apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
		cancels.prune("app")
		cancels.awaitSweep("DeletionWaiting")
		Expect(cancels.documented(0)).To(ContainSubstring("Pod app reads Secret app"))
		cancels.documented(1)
		cancels.expectUnrequested(appStore)
		cancels.Delete(&corev1.Pod{ObjectMeta: cancels.Meta("app")})

		control.prune("app")
		control.expectSwept()
		for _, ns := range []namespace{returns, retains, hurries, cancels} {
			Expect(ns.Data("app")).To(Equal(originals[ns]))
		}
		hurries.expectUnrequested(appStore)
	})

	It("deletes nothing of a running database after a mistyped kind or name", func() {
		mistakes := []string{"kind: PerconaServerMongoDb, name: orders", "kind: StatefulSet, name: orders", "kind: PerconaServerMongoDB, name: ordres"}
		concurrently(mistakes, func(ns namespace, mistake string) {
			ns.runOrders(generateAll + policyDelete)
			original := ns.material()
			ns.ApplySet("orders", "database: {"+mistake+"}, unlisted: Generate"+policyDelete)
			ns.EventuallySet("orders").Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)))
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
			ns.ApplySet("orders", "secrets: [{name: other, role: opaque}]"+policyDelete)
			ns.EventuallySet("orders").Should(beStalled("DatabaseChanged"))
			ns.prune("orders")
			ns.expectUnrequested(ordersStore)
			Expect(ns.material()).To(Equal(original))
		}, func(ns namespace) {
			ns.runOrders(generateAll)
			ns.addVolume(ordersVolume)
			original := ns.material()
			ns.prune("orders")
			ns.removeOrders()
			ns.runSet("orders", generateAll+policyDelete)
			ns.prune("orders")
			ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim "+ordersVolume)
			Expect(ns.material()).To(Equal(original))
		})
	})

	It("lets a set go with the controller down, and frees those that have the old finalizer", func() {
		pruned, live, terminating, restored := plainNamespace(), plainNamespace(), gatedNamespace(), plainNamespace()
		for _, ns := range []namespace{pruned, live, restored} {
			ns.runSet("app", appPassword+policyDelete)
		}
		terminating.runOrders(generateAll + policyDelete)
		original := terminating.material()

		restart := stopController()
		pruned.prune("app")
		live.asEarlierRelease("app")
		terminating.asEarlierRelease("orders")
		terminating.deleteSet("orders")
		restored.prune("app")
		saved := restored.Secret(appStore)
		restored.deleteSecrets(appStore)
		saved.UID, saved.ResourceVersion = "", ""
		restored.Create(saved)
		restart()

		Eventually(terminating.lacksSet).WithArguments("orders").Should(BeTrue())
		terminating.awaitSweep("DeletionWaiting", "PerconaServerMongoDB orders exists")
		Expect(terminating.material()).To(Equal(original))

		live.EventuallySet("app").Should(HaveField("Finalizers", BeEmpty()))
		live.EventuallySecret(appStore).Should(HaveField("Annotations", HaveKey(store.DeletionAnnotation)))
		live.prune("app")
		live.expectSwept()
		pruned.expectSwept()
		restored.awaitSweep("DeletionCancelled", "restored from a copy")
		Expect(restored.secretNames()).To(ConsistOf("app", appStore))
	})

	It("does not apply to what is imported after the set has gone", func() {
		ns, safe := plainNamespace(), newSafe()
		ns.runSet("app", "secrets: [{name: earlier, role: password, source: Generate}]")
		Expect(safe.export(ns, "app")).To(exitWith(0))
		ns.prune("app")
		ns.deleteSecrets(appStore, "earlier")
		ns.runSet("app", appPassword+policyDelete)
		ns.Apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
		ns.prune("app")
		ns.awaitSweep("DeletionWaiting")

		Expect(safe.restore(ns)).To(exitWith(0, "earlier"))
		ns.expectUnrequested(appStore)
	})

	It("deletes nothing when certlatch is uninstalled and installed again, or may not look", func() {
		c := StartCluster(GinkgoTB(), withoutGate, cluster.Controller())
		current, earlier, prunedFirst := plainIn(c), plainIn(c), plainIn(c)
		originals := map[namespace]data{}
		for _, ns := range []namespace{current, earlier, prunedFirst} {
			ns.runSet("app", appPassword+policyDelete)
			originals[ns] = ns.Data("app")
		}
		c.Controller.Stop()
		earlier.asEarlierRelease("app")
		prunedFirst.prune("app")

		By("ending an uninstall that an earlier release's finalizer holds up")
		must.Get(c.Kubectl(ctx, "", "delete", "--kustomize", cluster.Path("config", "crd"), "--wait=false"))
		earlier.EventuallySet("app").ShouldNot(HaveField("DeletionTimestamp", BeNil()))
		Expect(c.RestartController(ctx)).To(Succeed())
		Eventually(current.kubectl).WithArguments("get", "crd").WithPolling(time.Second).ShouldNot(ContainSubstring("secretsets"))
		c.Controller.Stop()

		By("installing again, with no set applied yet")
		Expect(c.Do(ctx, withoutGate)).To(Succeed())
		must.Get(c.RunController(ctx))
		current.awaitSweep("DeletionCancelled", "installed anew")
		prunedFirst.awaitSweep("DeletionCancelled", "installed anew")
		for ns, original := range originals {
			ns.expectUnrequested(appStore)
			Expect(ns.Data("app")).To(Equal(original))
		}

		current.runSet("app", appPassword+policyDelete)
		Expect(current.Data("app")).To(Equal(originals[current]))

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
		Expect(c.Do(ctx, withoutGate)).To(Succeed())
		current.expectSwept()
	})
})

func deletesAfterVolumes(ns namespace) {
	ns.putSecret(users, operators.PerconaUsers())
	ns.putSecret("source", data{"token": []byte("from-the-source")})
	ns.putSecret("adopted", data{"token": []byte("from-long-ago")})
	ns.declareOwner("adopted", "certlatch")
	ns.runOrders(generateAll + policyDelete + `, trustBundle: {name: roots}, secrets: [{name: orders-users, role: users},
		{name: copy, role: opaque, from: {name: source}}, {name: adopted, role: opaque},
		{name: given, role: password, source: Generate}, {name: shared, role: password, source: Generate}]`)
	ns.declareOwner("given", "external")
	ns.eventuallyStatus("orders", "given").Should(HaveField("Owner", v1alpha1.OwnerExternal))
	ns.runSet("app", "secrets: [{name: shared, role: password}]")
	ns.addVolume(ordersVolume)
	ns.addVolume("unrelated")
	original := ns.material()

	ns.prune("orders")
	ns.awaitSweep("DeletionWaiting", "SecretSet "+ns.Name+"/orders is gone", "PerconaServerMongoDB orders exists")
	ns.removeOrders()
	ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim "+ordersVolume, "data of PerconaServerMongoDB/orders")

	ns.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: shop}, spec: {accessModes: [ReadWriteOnce],
		capacity: {storage: 1Gi}, hostPath: {path: /data}, claimRef: {namespace: shop, name: %s}}}`, ordersVolume))
	ns.removeVolume(ordersVolume)
	ns.awaitSweep("DeletionWaiting", "PersistentVolume "+ns.Name)
	Expect(ns.material()).To(Equal(original))

	volume := &corev1.PersistentVolume{ObjectMeta: ns.Object().ObjectMeta}
	ns.Patch(volume, `{"metadata":{"finalizers":null}}`)
	ns.Delete(volume)
	ns.expectSwept("adopted", "given", "internal-orders-users", users, "source", "shared", appStore)
	Expect(ns.list(corev1.SchemeGroupVersion.WithKind("ConfigMap"))).To(BeEmpty())
}

func deletesAfterReaders(ns namespace) {
	ns.runSet("app", appPassword+policyDelete)
	ns.Apply("{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: " + readsApp + "}")
	ns.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: ` + readsApp + "}}}")
	ns.prune("app")
	ns.awaitSweep("DeletionWaiting", "Deployment app reads Secret app")
	ns.Delete(&appsv1.Deployment{ObjectMeta: ns.Meta("app")})
	ns.awaitSweep("DeletionWaiting", "Pod app reads Secret app")
	Expect(ns.secretNames()).To(ConsistOf("app", appStore))
	ns.Delete(&corev1.Pod{ObjectMeta: ns.Meta("app")})
	ns.expectSwept()
}

func deletesEarlierNames(ns namespace) {
	ns.runOrders(generateAll)
	ns.prune("orders")
	ns.ApplySet("renamed", generateAll+policyDelete)
	ns.EventuallySet("renamed").Should(BeReleased())
	Expect(ns.secretNames()).To(ContainElements(ordersStore, store.Name("renamed")))
	ns.prune("renamed")
	ns.removeOrders()
	ns.expectSwept("internal-orders-users")
}

func deletesAfterStatefulSet(ns namespace) {
	ns.Apply(ExampleFile("statefulset/secretset", "  secrets:", "  deletion: {policy: Delete}\n  secrets:"))
	ns.Apply(ExampleFile("statefulset/statefulset"))
	pod := &corev1.Pod{ObjectMeta: ns.Meta("ledger-0")}
	Eventually(func() error { return ns.Client.Get(ctx, ns.Key(pod.Name), pod) }).Should(Succeed())
	original := ns.secretNames()

	ns.prune("ledger")
	Expect(ns.Client.Delete(ctx, &appsv1.StatefulSet{ObjectMeta: ns.Meta("ledger")}, client.PropagationPolicy("Orphan"))).To(Succeed())
	ns.awaitSweep("DeletionWaiting", "Pod ledger-0 reads Secret")
	ns.Delete(pod)
	ns.awaitSweep("DeletionWaiting", "PersistentVolumeClaim data-ledger-0", "data of StatefulSet/ledger")
	Expect(ns.secretNames()).To(Equal(original))
	ns.removeVolume("data-ledger-0")
	ns.expectSwept()
}
