package rotation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
)

// expectHeldAt checks that a rotation stops at a step, where both the Secret and the bundle have two roots.
func (ns *namespace) expectHeldAt(secret string, waiting OmegaMatcher) {
	ns.t.Helper()
	ns.Eventually(ns.status).Should(waiting)
	ns.Consistently(ns.status).Should(waiting)
	ns.Expect(ns.roots(secret)).To(And(HaveLen(2), ConsistOf(rootsIn(ns.bundle()))))
}

func (ns *namespace) leaf(secret string) []string { return keysOf(ns.load([]string{secret}).leaves...) }

func (ns *namespace) approve() {
	ns.t.Helper()
	ns.patch(ns.set(), fmt.Sprintf("spec: {overrides: [{token: %s}]}", ns.status().Rotation.OverrideToken))
}

func TestAStuckPodHoldsEachStep(t *testing.T) {
	ns := gated(t)
	m := ns.startStatefulSet(secrets(generated), withBundle, "rotation: {approval: Manual}")
	old, leaf := ns.roots("orders-tls"), ns.leaf("orders-tls")

	// The last pod to be replaced, so that none is left with the Secret as it was.
	free := ns.Stick("orders-0")
	ns.annotate(v1alpha1.RotateAnnotation, "1")
	ns.expectHeldAt("orders-tls", And(beAtStep("Trust", "pod orders-0 is not ready"), beRollingOut(), HaveField("Rotation.OverrideToken", "")))
	free()
	ns.expectHeldAt("orders-tls", awaitApproval("Trust", "once every client trusts the new root", "spec.overrides"))
	ns.Expect(ns.leaf("orders-tls")).To(Equal(leaf))

	free = ns.Stick("orders-0")
	ns.approve()
	ns.expectHeldAt("orders-tls", beAtStep("Switch", "pod orders-0 is not ready"))
	ns.Expect(ns.leaf("orders-tls")).NotTo(Equal(leaf))
	free()

	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
	ns.expectAllToHave(m, "orders-tls")
}

func TestAnApprovalLeftInGitApprovesNoLaterRotation(t *testing.T) {
	ns := gated(t)
	ns.startStatefulSet(secrets(generated), withBundle, "rotation: {approval: Manual}")
	ns.annotate(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.status).Should(awaitApproval("Trust"))
	ns.approve()
	ns.expectRolls(3)

	ns.annotate(v1alpha1.RotateAnnotation, "2")
	ns.expectHeldAt("orders-tls", awaitApproval("Trust"))
}

func TestADatabaseWithoutPodsKeepsTheOldRoot(t *testing.T) {
	ns := gated(t)
	m := ns.startStatefulSet(secrets(generated), withBundle)
	old, leaf := ns.roots("orders-tls"), ns.leaf("orders-tls")
	ns.apply(statefulSet(0, "orders-tls"))
	ns.Eventually(ns.statefulSet).Should(HaveField("Status.Replicas", BeZero()))

	ns.annotate(v1alpha1.RotateAnnotation, "1")
	ns.expectHeldAt("orders-tls", beAtStep("Trust", "StatefulSet/orders has no pods to go by"))
	ns.Eventually(ns.statefulSet).Should(HaveField("Spec.Template.Annotations", HaveKey("certlatch.io/revision")))
	ns.Expect(ns.leaf("orders-tls")).To(Equal(leaf))

	ns.apply(statefulSet(3, "orders-tls"))
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
	ns.expectAllToHave(m, "orders-tls")
}

func TestAChangeOfIssuerIsARotation(t *testing.T) {
	ns, root := gated(t), testpki.Root("company")
	m := ns.startStatefulSet(secrets(generated), withBundle)
	old := ns.roots("orders-tls")

	ns.putSecret("team-ca", root.Data(root))
	ns.apply(secretSet("StatefulSet", secrets(generated), withBundle, "issuer: {ca: {name: team-ca}}"))
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
	ns.Expect(ns.roots("orders-tls")).To(Equal(keysOf(root.Certificate)))
	ns.expectAllToHave(m, "orders-tls")
}

func TestASourceThatGoesBackMidwayLeavesOneRoot(t *testing.T) {
	ns, original := gated(t), underNewRoot()
	ns.putSecret("orders-issued", original)
	m := ns.startStatefulSet(secrets(delivered), withBundle, "rotation: {approval: Manual}")
	ns.putSecret("orders-issued", underNewRoot())
	ns.Eventually(ns.status).Should(awaitApproval("Trust"))

	ns.putSecret("orders-issued", original)
	ns.patch(ns.set(), "spec: {rotation: null}")
	ns.Eventually(ns.status).Should(beSettled())
	ns.Expect(ns.secret("orders-tls")).To(Equal(original))
	ns.Expect(rootsIn(ns.bundle())).To(Equal(rootsIn(original["ca.crt"])))
	ns.expectAllToHave(m, "orders-tls")
}

func TestTheBundleHasANewRootBeforeAnyPodOrCertificate(t *testing.T) {
	ns := gated(t)
	ns.startStatefulSet(secrets(generated), withBundle)
	ns.Expect(ns.status()).To(haveCondition("Published", "True", "Published"))
	settled := len(ns.writes())

	ns.annotate(v1alpha1.RotateAnnotation, "1")
	ns.expectRolls(3)
	const bundle, secret, restart = "configmaps/orders-ca", "secrets/orders-tls", "statefulsets/orders"
	writes := slices.DeleteFunc(ns.writes()[settled:], func(write string) bool { return !slices.Contains([]string{bundle, secret, restart}, write) })
	ns.Expect(writes[:2]).To(ConsistOf(bundle, secret))
	ns.Expect(writes[2:5]).To(Equal([]string{restart, secret, restart}))
	ns.Expect(writes[5:]).To(ConsistOf(bundle, secret, restart))
	ns.Expect(get(&corev1.ConfigMap{ObjectMeta: ns.meta("orders-ca")}).Data).To(And(HaveLen(1), Not(ContainElement(ContainSubstring("KEY")))))
}

func TestSomebodyElsesConfigMapIsLeftAloneAndHoldsARotation(t *testing.T) {
	ns := gated(t)
	theirs := &corev1.ConfigMap{ObjectMeta: ns.meta("orders-ca"), Data: map[string]string{"ca.crt": "theirs"}}
	ns.ok(kube.Client.Create(ctx, theirs))
	ns.startStatefulSet(secrets(generated), withBundle)
	ns.Expect(ns.status()).To(haveCondition("Published", "False", "OwnershipConflict", "ConfigMap "+ns.name+"/orders-ca", "give spec.trustBundle another name"))
	old := ns.roots("orders-tls")

	ns.annotate(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.Restarts).Should(HaveEach(1))
	ns.Consistently(ns.status).Should(beAtStep("Trust", "this set did not make it"))
	ns.Expect(ns.writes()).NotTo(ContainElement(HavePrefix("configmaps/")))

	ns.ok(kube.Client.Delete(ctx, theirs))
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
}

func TestARenamedSetTakesOverItsTrustBundle(t *testing.T) {
	ns := gated(t)
	manifest := secretSet("StatefulSet", secrets(generated), withBundle)
	named := func(name string) string { return strings.Replace(manifest, "{name: orders}", "{name: "+name+"}", 1) }
	statusOf := func(name string) status { return get(&v1alpha1.SecretSet{ObjectMeta: ns.meta(name)}).Status }
	owner := func() string {
		return get(&corev1.ConfigMap{ObjectMeta: ns.meta("orders-ca")}).Labels[v1alpha1.SetLabel]
	}
	ns.apply(named("former"))
	ns.Eventually(ns.bundle).ShouldNot(BeEmpty())
	before := ns.bundle()

	// Another database's set gets it neither from a set that exists nor from one that is gone.
	ns.apply(strings.NewReplacer("orders-tls", "carts-tls", "name: orders}", "name: carts}").Replace(named("stranger")))
	ns.Eventually(statusOf).WithArguments("stranger").Should(haveCondition("Published", "False", "OwnershipConflict"))
	ns.ok(kube.Client.Delete(ctx, &v1alpha1.SecretSet{ObjectMeta: ns.meta("former")}))
	ns.patch(&v1alpha1.SecretSet{ObjectMeta: ns.meta("stranger")}, "spec: {unlisted: Generate}")
	ns.Eventually(statusOf).WithArguments("stranger").Should(And(HaveField("ObservedGeneration", BeEquivalentTo(2)), haveCondition("Published", "False", "OwnershipConflict")))
	ns.Expect(owner()).To(Equal("former"))

	ns.apply(manifest)
	ns.Eventually(ns.status).Should(haveCondition("Published", "True", "Published"))
	ns.Expect(owner()).To(Equal("orders"))
	ns.Expect(ns.bundle()).To(Equal(before))
}
