package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var _ = Describe("A plain StatefulSet", Label("gate"), func() {
	const statefulSet, secretSet = "statefulset/statefulset", "statefulset/secretset"
	var ns namespace
	BeforeEach(func() {
		requiresControllerManager()
		ns = gatedNamespace()
	})

	It("has its pods held, and its own empty volume is not taken for data", func() {
		ns.Apply(ExampleFile(statefulSet))
		Eventually(ns.Events).Should(ContainElement(ContainSubstring("certlatch: StatefulSet/ledger is held")))
		Expect(ns.kubectl("get", "pvc")).To(ContainSubstring("data-ledger-0"))

		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}, unlisted: Generate")
		ns.EventuallySet("ledger").Should(beHeld("WaitingForSecret", "ledger-tls", "the volume tls"))
		Expect(ns.Data("ledger-admin")).To(HaveKey("password"))
		Expect(ns.pods()).To(BeEmpty())

		ns.Apply(ExampleFile(secretSet))
		ns.EventuallySet("ledger").Should(BeReleased())
		Eventually(ns.pods).Should(HaveLen(1))
		Expect(ns.StatefulSets()[0].Generation).To(BeEquivalentTo(1), "the nudge changed the spec")
		ns.expectQuiet()
		Expect(ns.Set("ledger")).To(HaveCondition("InUse", "Unknown", "PodsNotReady", "certlatch doctor -n "+ns.Name))

		By("freezing its Secrets, but not its other fields, until its pods are ready")
		repoint := func() error { return ns.TryApply(ExampleFile(statefulSet, "name: ledger-admin", "name: another")) }
		Expect(repoint()).To(beRefused("the choice of Secrets is frozen while StatefulSet/ledger"))
		Expect(ns.TryApply(ExampleFile(statefulSet, "secretName: ledger-tls", "secretName: another"))).To(beRefused("is frozen"))
		ns.Apply(ExampleFile(statefulSet, "postgres:17", "postgres:18"))
		Eventually(func(g Gomega) {
			g.Expect(ns.Client.Status().Patch(ctx, &corev1.Pod{ObjectMeta: ns.Meta("ledger-0")}, podIsReady)).To(Succeed())
			g.Expect(repoint()).To(Succeed())
		}).Should(Succeed())
		Eventually(ns.pods).Should(ConsistOf(HaveField("Status.Phase", corev1.PodPending)))

		By("replacing a pod with the controller stopped")
		stopController()
		first := ns.pods()[0]
		ns.Delete(&first)
		Eventually(ns.pods).Should(ConsistOf(HaveField("UID", Not(Equal(first.UID)))))
	})

	It("has its unlisted Secrets checked, guarded and rolled out by the roles that they show", func() {
		root := testpki.Root("root")
		login := func(password string) {
			Eventually(ns.TryPutSecret).WithArguments("ledger-admin", map[string][]byte{"password": []byte(password)}).Should(Succeed())
		}
		login("Hn52Rt\n")
		ns.PutSecret("ledger-tls", root.Leaf("ledger").Data(root))
		ns.Apply(ExampleFile(statefulSet))
		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}")
		ns.EventuallySet("ledger").Should(beHeld("InvalidSecret", "ledger-admin", "white space"))
		Expect(ns.Set("ledger").Status.Secrets).To(HaveExactElements(HaveField("Role", BeEquivalentTo("password")),
			And(HaveField("Role", BeEquivalentTo("tls")), HaveField("Expiry", Not(BeNil())))))
		Expect(ns.pods()).To(BeEmpty())

		login("Hn52Rt")
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(And(HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Freeze", BeNil())))
		Expect(ns.StatefulSets()[0].Spec.Template.Annotations).NotTo(HaveKey("certlatch.io/revision"))

		Eventually(ns.TryPutSecret).WithArguments("ledger-tls", root.Leaf("ledger").Data(root)).Should(Succeed())
		Eventually(ns.StatefulSets).Should(ConsistOf(HaveField("Spec.Template.Annotations", HaveKey("certlatch.io/revision"))))
		login("Bv93Qe")
		ns.EventuallySet("ledger").Should(HaveField("Status.Secrets", ContainElement(HaveField("Reason", "SecretChanged"))))
	})

	It("is restarted pod by pod under Argo CD, and not again when that replaces it", func() {
		manifest := ns.Parse(ExampleFile(statefulSet))[0]
		manifest.SetAnnotations(map[string]string{"argocd.argoproj.io/tracking-id": "ledger:apps/StatefulSet:" + ns.Name + "/ledger"})
		spec := manifest.Object["spec"].(map[string]any)
		spec["replicas"], spec["podManagementPolicy"] = int64(3), "Parallel"
		ns.Apply(ExampleFile(secretSet))
		ns.Create(manifest.DeepCopy())
		settled := And(HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Freeze", BeNil()))
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(settled)
		uids := func() (all []types.UID) {
			for _, pod := range ns.pods() {
				all = append(all, pod.UID)
			}
			return all
		}
		first := uids()

		ns.Annotate(ns.Set("ledger"), "certlatch.io/renew", "now")
		Eventually(uids).Should(HaveExactElements(first[0], first[1], Not(Equal(first[2]))))
		ns.expectQuiet()
		Expect(uids()[:2]).To(Equal(first[:2]), "a second pod went down before the first was ready")
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(settled)
		renewed := uids()
		Expect(renewed).To(And(HaveLen(3), Not(ContainElement(BeElementOf(first)))))

		Expect(ns.Client.Update(ctx, manifest)).To(Succeed())
		Consistently(uids).Should(Equal(renewed))
		Expect(ns.StatefulSets()).To(ConsistOf(And(HaveField("Generation", BeEquivalentTo(1)), HaveField("Status.UpdatedReplicas", BeEquivalentTo(3)))))

		By("letting the controller change nothing else of a pod")
		asCertlatch := must.Get(cluster.Connect(must.Get(kube.KubeconfigFor(ctx, "certlatch-system", "certlatch"))))
		for _, patch := range []string{
			"metadata: {labels: {controller-revision-hash: another}}",
			"metadata: {labels: {controller-revision-hash: certlatch-1, team: another}}",
			"metadata: {labels: {controller-revision-hash: certlatch-1, certlatch.io/set: null}}",
			"{metadata: {labels: {controller-revision-hash: certlatch-1}}, spec: {activeDeadlineSeconds: 1}}",
		} {
			Expect(asCertlatch.Patch(ctx, &ns.pods()[0], MergePatch(patch), client.DryRunAll)).To(beRefused("ControllerLimited"), patch)
		}
	})

	It("is nudged again and again until it has a pod", func() {
		quota := &corev1.LimitRange{ObjectMeta: ns.Meta("no-pod-fits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypePod, Max: corev1.ResourceList{"cpu": {}}},
		}}}
		ns.Create(quota)
		ns.Apply(ExampleFile(secretSet), ExampleFile(statefulSet))
		Eventually(func() string { return ns.StatefulSets()[0].Annotations["certlatch.io/nudge"] }).Should(MatchRegexp(`^([3-9]|\d\d+) `))
		ns.Delete(quota)
		Eventually(ns.pods).Should(HaveLen(1))
		ns.expectQuiet()
	})

	DescribeTable("gets pods while the controller is stopped, after --cascade=orphan", func(isLabelled, seesDeletion bool) {
		if !isLabelled {
			ns = plainNamespace()
		}
		ns.Apply(ExampleFile(secretSet))
		ns.EventuallySet("ledger").Should(BeReady())
		ns.Apply(ExampleFile(statefulSet))
		Eventually(ns.pods).Should(HaveLen(1))
		first := ns.pods()[0]
		if !seesDeletion {
			stopController()
		}
		ns.kubectl("delete", "statefulset", "ledger", "--cascade=orphan")
		if seesDeletion {
			Eventually(ns.Annotations).Should(HaveKey("certlatch.io/expected"))
			stopController()
		}
		ns.Apply(ExampleFile(statefulSet))
		Eventually(ns.pods).Should(ConsistOf(HaveField("OwnerReferences", HaveLen(1))))
		ns.Delete(&first)
		Eventually(ns.pods).Should(ConsistOf(HaveField("UID", Not(Equal(first.UID)))))
	},
		Entry("from the start", true, false),
		Entry("from between the deletion and the creation", true, true),
		Entry("in a namespace without the label", false, true),
	)

	It("is held again if it comes back after its pods went too", func() {
		ns.Apply(ExampleFile(secretSet), ExampleFile(statefulSet))
		Eventually(ns.pods).Should(HaveLen(1))
		ns.kubectl("delete", "statefulset", "ledger")
		Eventually(ns.Annotations).ShouldNot(HaveKey("certlatch.io/released"))
		Eventually(ns.pods).Should(BeEmpty())
		stopController()
		ns.Apply(ExampleFile(statefulSet))
		Consistently(ns.pods).Should(BeEmpty())
	})

	It("is held in a namespace without the label only by a set that exists", func() {
		ns = plainNamespace()
		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}")
		ns.EventuallySet("ledger").Should(awaitItsDatabase())
		stopController()
		ns.Apply(ExampleFile(statefulSet), ExampleFile(statefulSet, "certlatch.io/set: ledger", "certlatch.io/set: ledger", "ledger", "replica"),
			ExampleFile(statefulSet, "ledger", "other"))
		Eventually(ns.Events).Should(ContainElements(ContainSubstring("StatefulSet/ledger is held"), ContainSubstring("StatefulSet/replica is held")))
		Eventually(ns.pods).Should(ConsistOf(HaveField("Name", "other-0")))
	})

	It("is held over a volume that was there before it", func() {
		ns.Apply(ExampleFile(secretSet))
		ns.EventuallySet("ledger").Should(BeReady())
		ns.addVolume("data-ledger-0")
		ns.Apply(ExampleFile(statefulSet))
		ns.EventuallySet("ledger").Should(beHeld("MaterialLost", "data-ledger-0"))
		Expect(ns.pods()).To(BeEmpty())
	})

	It("is not released by another set than its pods ask for", func() {
		ns.Apply(ExampleFile(secretSet))
		ns.Apply(ExampleFile(statefulSet, "certlatch.io/set: ledger", "certlatch.io/set: typo"))
		ns.EventuallySet("ledger").Should(And(BeReady(), HaveCondition("Released", "False", "InvalidDatabase", "names SecretSet typo")))
		Expect(ns.pods()).To(BeEmpty())
	})

	It("is released by hand", func() {
		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}")
		ns.Apply(ExampleFile(statefulSet))
		ns.EventuallySet("ledger").Should(beHeld("WaitingForSecret"))
		restart := stopController()
		ns.skip("StatefulSet/ledger")
		Eventually(ns.pods).Should(HaveLen(1))
		restart()
		ns.EventuallySet("ledger").Should(HaveField("Status.Conditions", ContainElement(And(HaveField("Type", "Released"), HaveField("Status", BeEquivalentTo("True"))))))
	})

	It("is not held unless its pods have the label", func() {
		ns.Apply(ExampleFile(statefulSet, "certlatch.io/set", "unrelated"))
		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}")
		Eventually(ns.pods).Should(HaveLen(1))
		ns.EventuallySet("ledger").Should(HaveCondition("Released", "Unknown", "GateNotEnforced", "pod template"))
		Expect(ns.StatefulSets()).To(ConsistOf(WithTransform(func(s appsv1.StatefulSet) map[string]string { return s.Annotations }, BeEmpty())))
	})
})
