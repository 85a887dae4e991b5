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
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// expectHeldAt checks that a rotation stops at a step, where both the Secret and the bundle have two roots.
func (ns *namespace) expectHeldAt(secret string, waiting OmegaMatcher) {
	ns.T.Helper()
	ns.Eventually(ns.set).Should(waiting)
	ns.Consistently(ns.set).Should(waiting)
	ns.Expect(ns.roots(secret)).To(And(HaveLen(2), ConsistOf(rootsIn(ns.bundle()))))
}

func (ns *namespace) leaf(secret string) []string { return keysOf(ns.load([]string{secret}).leaves...) }

func (ns *namespace) approve() {
	ns.T.Helper()
	ns.Patch(ns.set(), fmt.Sprintf("spec: {overrides: [{token: %s}]}", ns.set().Status.Rotation.OverrideToken))
}

func TestAStuckPodHoldsEachStep(t *testing.T) {
	ns := gated(t)
	m := ns.startStatefulSet(secrets(generated), withBundle, "rotation: {approval: Manual}")
	old, leaf := ns.roots("orders-tls"), ns.leaf("orders-tls")

	// The last pod to be replaced, so that none is left with the Secret as it was.
	free := m.stick("orders-0")
	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.expectHeldAt("orders-tls", And(beAtStep("Trust", "pod orders-0 is not ready"), beRollingOut(), HaveField("Status.Rotation.OverrideToken", "")))
	free()
	ns.expectHeldAt("orders-tls", awaitApproval("Trust", "once every client trusts the new root", "spec.overrides"))
	ns.Expect(ns.leaf("orders-tls")).To(Equal(leaf))

	free = m.stick("orders-0")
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
	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.set).Should(awaitApproval("Trust"))
	ns.approve()
	ns.expectRolls(3)

	ns.request(v1alpha1.RotateAnnotation, "2")
	ns.expectHeldAt("orders-tls", awaitApproval("Trust"))
}

func TestADatabaseWithoutPodsKeepsTheOldRoot(t *testing.T) {
	ns := gated(t)
	m := ns.startStatefulSet(secrets(generated), withBundle)
	old, leaf := ns.roots("orders-tls"), ns.leaf("orders-tls")
	ns.Apply(statefulSet(0, "orders-tls"))
	ns.Eventually(ns.statefulSet).Should(HaveField("Status.Replicas", BeZero()))

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.expectHeldAt("orders-tls", beAtStep("Trust", "StatefulSet/orders has no pods to go by"))
	ns.Eventually(ns.statefulSet).Should(HaveField("Spec.Template.Annotations", HaveKey("certlatch.io/revision")))
	ns.Expect(ns.leaf("orders-tls")).To(Equal(leaf))

	ns.Apply(statefulSet(3, "orders-tls"))
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
	ns.expectAllToHave(m, "orders-tls")
}

func TestAChangeOfIssuerIsARotation(t *testing.T) {
	ns, root := gated(t), testpki.Root("company")
	m := ns.startStatefulSet(secrets(generated), withBundle)
	old := ns.roots("orders-tls")

	ns.PutSecret("team-ca", root.Data(root))
	ns.Apply(secretSet("StatefulSet", secrets(generated), withBundle, "issuer: {ca: {name: team-ca}}"))
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
	ns.Expect(ns.roots("orders-tls")).To(Equal(keysOf(root.Certificate)))
	ns.expectAllToHave(m, "orders-tls")
}

func TestASourceThatGoesBackMidwayLeavesOneRoot(t *testing.T) {
	ns, original := gated(t), underNewRoot()
	ns.PutSecret("orders-issued", original)
	m := ns.startStatefulSet(secrets(delivered), withBundle, "rotation: {approval: Manual}")
	ns.PutSecret("orders-issued", underNewRoot())
	ns.Eventually(ns.set).Should(awaitApproval("Trust"))

	ns.PutSecret("orders-issued", original)
	ns.Patch(ns.set(), "spec: {rotation: null}")
	ns.Eventually(ns.set).Should(beSettled())
	ns.Expect(ns.Data("orders-tls")).To(Equal(original))
	ns.Expect(rootsIn(ns.bundle())).To(Equal(rootsIn(original["ca.crt"])))
	ns.expectAllToHave(m, "orders-tls")
}

func TestTheBundleHasANewRootBeforeAnyPodOrCertificate(t *testing.T) {
	ns := gated(t)
	ns.startStatefulSet(secrets(generated), withBundle)
	ns.Expect(ns.set()).To(HaveCondition("Published", "True", "Published"))
	settled := len(ns.writes())

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.expectRolls(3)
	const bundle, secret, restart = "configmaps/orders-ca", "secrets/orders-tls", "statefulsets/orders"
	writes := slices.DeleteFunc(ns.writes()[settled:], func(write string) bool { return !slices.Contains([]string{bundle, secret, restart}, write) })
	ns.Expect(writes[:2]).To(ConsistOf(bundle, secret))
	ns.Expect(writes[2:5]).To(Equal([]string{restart, secret, restart}))
	ns.Expect(writes[5:]).To(ConsistOf(bundle, secret, restart))
	ns.Expect(get(&corev1.ConfigMap{ObjectMeta: ns.Meta("orders-ca")}).Data).To(And(HaveLen(1), Not(ContainElement(ContainSubstring("KEY")))))
}

func TestSomebodyElsesConfigMapIsLeftAloneAndHoldsARotation(t *testing.T) {
	ns := gated(t)
	theirs := &corev1.ConfigMap{ObjectMeta: ns.Meta("orders-ca"), Data: map[string]string{"ca.crt": "theirs"}}
	ns.Create(theirs)
	ns.startStatefulSet(secrets(generated), withBundle)
	ns.Expect(ns.set()).To(HaveCondition("Published", "False", "OwnershipConflict", "ConfigMap "+ns.Name+"/orders-ca", "give spec.trustBundle another name"))
	old := ns.roots("orders-tls")

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.restarts).Should(HaveEach(1))
	ns.Consistently(ns.set).Should(beAtStep("Trust", "this set did not make it"))
	ns.Expect(ns.writes()).NotTo(ContainElement(HavePrefix("configmaps/")))

	ns.Delete(theirs)
	ns.expectRolls(3)
	ns.expectOneNewRoot(old, "orders-tls")
}

func TestARenamedSetTakesOverItsTrustBundle(t *testing.T) {
	ns := gated(t)
	manifest := secretSet("StatefulSet", secrets(generated), withBundle)
	named := func(name string) string { return strings.Replace(manifest, "{name: orders}", "{name: "+name+"}", 1) }
	owner := func() string {
		return get(&corev1.ConfigMap{ObjectMeta: ns.Meta("orders-ca")}).Labels[v1alpha1.SetLabel]
	}
	ns.Apply(named("former"))
	ns.Eventually(ns.bundle).ShouldNot(BeEmpty())
	before := ns.bundle()

	// Another database's set gets it neither from a set that exists nor from one that is gone.
	ns.Apply(strings.NewReplacer("orders-tls", "carts-tls", "name: orders}", "name: carts}").Replace(named("stranger")))
	ns.EventuallySet("stranger").Should(HaveCondition("Published", "False", "OwnershipConflict"))
	ns.Delete(&v1alpha1.SecretSet{ObjectMeta: ns.Meta("former")})
	ns.Patch(&v1alpha1.SecretSet{ObjectMeta: ns.Meta("stranger")}, "spec: {unlisted: Generate}")
	ns.EventuallySet("stranger").Should(And(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)), HaveCondition("Published", "False", "OwnershipConflict")))
	ns.Expect(owner()).To(Equal("former"))

	ns.Apply(manifest)
	ns.Eventually(ns.set).Should(HaveCondition("Published", "True", "Published"))
	ns.Expect(owner()).To(Equal("orders"))
	ns.Expect(ns.bundle()).To(Equal(before))
}
