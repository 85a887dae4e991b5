package applications

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestASecretIsCopiedOnlyWhileBothSidesAsk(t *testing.T) {
	giver := newNamespace(t)
	receiver, stranger := giver.another(), giver.another()
	entry := "{name: orders-app, role: opaque, from: {name: source}}"
	refusal := func(ns namespace) string {
		ns.EventuallySet("app").Should(haveSecret("orders-app", "NotShared", "shareWith"))
		return strings.ReplaceAll(ns.Set("app").Status.Secrets[0].Message, ns.Name, "HERE")
	}
	receiver.ApplySet("app", secrets(giver.copyOf("orders-app")))
	ofNothing := refusal(receiver)

	giver.PutSecret("source", data{"token": []byte("first")})
	giver.ApplySet("orders", secrets(with(entry, receiver.sharing())))
	receiver.EventuallyData("orders-app").Should(Equal(data{"token": []byte("first")}))
	stranger.ApplySet("app", secrets(giver.copyOf("orders-app")))
	stranger.Expect(refusal(stranger)).To(Equal(ofNothing), "a refusal tells whether the Secret exists")
	giver.PutSecret("source", data{"token": []byte("second")})
	receiver.EventuallyData("orders-app").Should(Equal(data{"token": []byte("second")}))
	giver.EventuallySet("orders").Should(HaveField("Status.Secrets", ContainElement(
		HaveField("Sharing.Copies", ConsistOf(receiver.Name+"/orders-app")))))

	giver.ApplySet("orders", secrets(entry))
	giver.PutSecret("source", data{"token": []byte("third")})
	giver.EventuallyData("orders-app").Should(Equal(data{"token": []byte("third")}))
	receiver.EventuallySet("app").Should(And(BeReady(), haveSecret("orders-app", "NotShared", "the last good value is still delivered")))
	receiver.Consistently(receiver.Data).WithArguments("orders-app").Should(Equal(data{"token": []byte("second")}))

	giver.ApplySet("orders", secrets(with(entry, receiver.sharing())))
	receiver.EventuallyData("orders-app").Should(Equal(data{"token": []byte("third")}))
	receiver.EventuallySet("app").Should(haveSecret("orders-app", "Valid"))
	stranger.Expect(stranger.Data("orders-app")).To(BeNil())
	giver.expectQuiet()
	receiver.expectQuiet()
}

func TestNothingIsPushed(t *testing.T) {
	giver := newNamespace(t)
	listed := giver.another()
	giver.ApplySet("orders", secrets(with(certificate, listed.sharing())), with(bundle, listed.sharing()))
	giver.EventuallySet("orders").Should(And(BeReady(), HaveCondition("Published", "True", "Published")))
	listed.Consistently(listed.OwnWrites).Should(BeEmpty())
}

func TestWhatIsNeverShared(t *testing.T) {
	giver := newNamespace(t)
	receiver, third, root := giver.another(), giver.another(), testpki.Root("company")
	giver.PutSecret("company", root.Data(root))
	giver.PutSecret("renamed", data{"ca.crt": testpki.PEM(root), "signing.pem": root.Data()["tls.key"]})
	giver.PutSecret("signer", data{"ca.crt": testpki.PEM(root), "ca.key": root.Data()["tls.key"]})
	giver.ApplySet("other", secrets("{name: other, role: password, source: Generate}"))
	giver.EventuallySet("other").Should(BeReady())
	giver.PutSecret("saved-store", giver.Data("other-certlatch-store"))

	refused := []string{"company", "renamed", "saved-store"}
	offers, wishes := []string{with(password, receiver.sharing())}, []string{giver.copyOf("orders-app")}
	for _, name := range append(refused, "signer") {
		offers, wishes = append(offers, with("{name: "+name+", role: opaque}", receiver.sharing())), append(wishes, giver.copyOf(name))
	}
	giver.ApplySet("orders", secrets(offers...))
	receiver.ApplySet("app", secrets(wishes...))

	giver.EventuallySet("orders").Should(And(BeReady(), haveSecret("company", "NotShared", "key of a CA"),
		haveSecret("renamed", "NotShared", "signing.pem"), haveSecret("saved-store", "NotShared", "store")))
	receiver.EventuallyData("signer").Should(Equal(data{"ca.crt": testpki.PEM(root)}))
	receiver.EventuallyData("orders-app").ShouldNot(BeEmpty())
	receiver.Consistently(func() (copies []data) {
		for _, name := range refused {
			copies = append(copies, receiver.Data(name))
		}
		return copies
	}).Should(HaveEach(BeNil()))
	giver.Expect(giver.Set("orders").Status.Readers).To(BeEmpty(), "it waits for a copy that it does not give")

	// A copy is not shared on, whether by its own entry, by way of a second copy, or by a second set.
	receiver.Expect(receiver.TryApply(SetManifest("app", secrets(with(wishes[0], third.sharing()))))).To(MatchError(ContainSubstring("cannot be shared on")))
	receiver.ApplySet("relay", secrets(with("{name: again, role: opaque, from: {name: orders-app}}", third.sharing()), with("{name: orders-app, role: opaque}", third.sharing())))
	third.ApplySet("app", secrets(receiver.copyOf("orders-app"), receiver.copyOf("again")))
	receiver.EventuallySet("relay").Should(And(haveSecret("again", "NotAllowed"), haveSecret("orders-app", "NotShared")))
	third.Consistently(func() []data { return []data{third.Data("orders-app"), third.Data("again")} }).Should(HaveEach(BeNil()))
}

func TestAReceiversReadersPaceTheGiver(t *testing.T) {
	giver := newNamespace(t)
	receiver := giver.another()
	receiver.ApplySet("app", giver.copyOfBundle())
	receiver.EventuallySet("app").Should(HaveCondition("Published", "False", "NotShared"))
	giver.startDatabase(secrets(certificate), with(bundle, receiver.sharing()))
	receiver.Eventually(receiver.bundle).Should(Equal(giver.bundle()))
	receiver.run(workload("Deployment", "silent", "", mountsBundle))
	old := giver.bundle()

	giver.request("orders", v1alpha1.RotateAnnotation)
	stopped := beStoppedAt("Trust", "Deployment "+receiver.Name+"/silent is behind in ConfigMap orders-ca")
	giver.EventuallySet("orders").Should(stopped)
	giver.Consistently(giver.Set).WithArguments("orders").Should(stopped)
	giver.Expect(giver.status("orders")).To(MatchRegexp(`ConfigMap orders-ca +Deployment %s/silent +- +Behind`, receiver.Name))

	// A prune leaves the copy, and its reader.
	receiver.Delete(receiver.Set("app"))
	giver.EventuallySet("orders").Should(beStoppedAt("Trust", "silent", "no set keeps its copy"))
	receiver.ApplySet("app", giver.copyOfBundle())
	receiver.Annotate(&appsv1.Deployment{ObjectMeta: receiver.Meta("silent")}, v1alpha1.OnChangeAnnotation, v1alpha1.OnChangeRestart)
	giver.EventuallySet("orders").Should(beSettled())
	giver.Expect(receiver.bundle()).To(And(Equal(giver.bundle()), Not(ContainSubstring(old))))
	receiver.Expect(receiver.restarted()).To(HaveLen(2))
	giver.expectQuiet()
	receiver.expectQuiet()
}

func TestAGiverThatIsPrunedAndRevertedCostsTheReceiverNothing(t *testing.T) {
	giver := newNamespace(t)
	receiver := giver.another()
	spec := []string{secrets(with(password, receiver.sharing()), certificate), with(bundle, receiver.sharing())}
	giver.ApplySet("orders", spec...)
	receiver.ApplySet("app", secrets(giver.copyOf("orders-app")), giver.copyOfBundle())
	current := And(haveSecret("orders-app", "Valid"), HaveCondition("Published", "True", "Published"))
	receiver.EventuallySet("app").Should(current)
	receiver.run(workload("Deployment", "web", "restart", use{"envFrom: [{secretRef: {name: orders-app}}], " + mountsBundle.container, mountsBundle.pod}))
	secret, cas := receiver.Data("orders-app"), receiver.bundle()

	giver.Delete(giver.Set("orders"))
	receiver.EventuallySet("app").Should(And(BeReady(), haveSecret("orders-app", "NotShared")))
	receiver.Delete(receiver.Secret("orders-app"))
	receiver.EventuallyData("orders-app").Should(Equal(secret))
	giver.ApplySet("orders", spec...)
	receiver.EventuallySet("app").Should(current)
	receiver.Consistently(receiver.restarted).Should(BeEmpty())
	receiver.Expect(receiver.Data("orders-app")).To(Equal(secret))
	receiver.Expect(receiver.bundle()).To(Equal(cas))
}
