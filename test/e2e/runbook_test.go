package e2e

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// runbook returns a function that starts a page's next block of commands, beside a key pair.
func (ns namespace) runbook(page string) (next func() *gexec.Session) {
	keys, remaining := newSafe(), CodeBlocks("sh", page)
	dir := filepath.Dir(keys.identity)
	Expect(os.WriteFile(filepath.Join(dir, "recipients.txt"), []byte(keys.recipient), 0o600)).To(Succeed())
	DeferCleanup(func() {
		if !CurrentSpecReport().Failed() && !percona.IsReal() {
			Expect(remaining).To(BeEmpty(), "%s has commands that were not run", page)
		}
	})
	return func() *gexec.Session {
		GinkgoHelper()
		shell := ns.Shell(dir, remaining[0])
		remaining = remaining[1:]
		session := must.Get(gexec.Start(shell, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { session.Kill() })
		return session
	}
}

func (ns namespace) podTemplates() (templates []corev1.PodTemplateSpec) {
	for _, workload := range ns.StatefulSets() {
		templates = append(templates, workload.Spec.Template)
	}
	return templates
}

// expectOperatorToRollFor wants the marks that certlatch would look for on pods, once the Secrets
// have so many roots.
func (ns namespace) expectOperatorToRollFor(roots int) {
	GinkgoHelper()
	for _, name := range []string{ssl, sslInternal} {
		ns.EventuallyData(name).Should(WithTransform(rootsOf, HaveLen(roots)))
	}
	db := must.Get(profile.Find(*ns.Set("orders").Spec.Database)).Read(ns.database("orders"))
	marks := db.PodAnnotations("", ns.Data)
	Expect(marks).To(HaveLen(2))
	for key, value := range marks {
		Eventually(ns.podTemplates).Should(HaveEach(HaveField("Annotations", HaveKeyWithValue(key, value))))
	}
	// It looks every five seconds, and must not take its certificates back.
	Consistently(ns.Data).WithArguments(ssl).WithTimeout(15 * time.Second).Should(Equal(ns.Data(ssl)))
}

func leafOf(content data) *pki.Bundle {
	GinkgoHelper()
	bundle, fault := pki.Parse(content)
	Expect(fault).To(BeNil())
	return bundle
}

var _ = Describe("The runbook", Label("backup"), func() {
	It("for adoption changes no byte and no pod, and then moves to another issuer", Label("percona"), func() {
		ns := plainNamespace()
		next := ns.runbook("docs/guides/adopt.md")
		ns.applyReplicaSet()
		Eventually(ns.podTemplates).Should(HaveLen(1))
		original, templates := ns.material(), ns.podTemplates()
		Expect(ns.Secret(keyFile).OwnerReferences).NotTo(BeEmpty())

		Eventually(next()).Should(exitWith(0, "Released", "external"))
		Eventually(next()).Should(exitWith(0))
		ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveEach(HaveField("Owner", v1alpha1.OwnerCertlatch)))))
		Eventually(next()).Should(exitWith(0, "exported 5 Secrets"))
		Expect(ns.expectQuiet()).NotTo(ContainElement(Or(ContainSubstring("statefulsets/"), HavePrefix("create secrets/orders-s"))))
		Expect(ns.material()).To(Equal(original))
		Expect(ns.podTemplates()).To(Equal(templates))
		Expect(ns.Secret(keyFile).OwnerReferences).To(BeEmpty())
		Expect(ns.Secret(ssl).Annotations).NotTo(HaveKey("cert-manager.io/issuer-name"))

		By("trusting the new root first")
		asking := next()
		if percona.IsReal() {
			// It gets no pods, so the rotation ends here.
			ns.expectOperatorToRollFor(2)
			return
		}
		ns.awaitApproval()
		Eventually(asking).Should(exitWith(0))
		for _, name := range []string{ssl, sslInternal} {
			Expect(ns.Data(name)["tls.crt"]).To(Equal(original[name]["tls.crt"]))
			Expect(rootsOf(ns.Data(name))).To(ContainElements(rootsOf(original[name])[0], HavePrefix("Example Company Root")))
		}

		Eventually(next()).Should(exitWith(0))
		ns.awaitRotation()
		Expect(ns.Set("orders")).To(beAllValid())
		for _, name := range []string{ssl, sslInternal} {
			before, after := leafOf(original[name]).Leaf(), leafOf(ns.Data(name)).Leaf()
			Expect(rootsOf(ns.Data(name))).To(ConsistOf(HavePrefix("Example Company Root")))
			Expect(after.Subject.Organization).To(Equal(before.Subject.Organization))
			Expect(after.DNSNames).To(ContainElements(before.DNSNames))
		}
		for _, name := range []string{users, keyFile, encryptionKey} {
			Expect(ns.Data(name)).To(Equal(original[name]))
		}
	})

	It("for disaster recovery brings a database back in a new namespace of the same name, and in another", func() {
		requiresControllerManager()
		ns := gatedNamespace()
		next, elsewhere := ns.runbook("docs/guides/backup.md"), newSafe()
		ns.runOrders(generateAll)
		original := ns.material()
		Eventually(next()).Should(exitWith(0, "exported 5 Secrets and the CA", "has all of its material (dry run)"))
		Expect(elsewhere.export(ns)).To(exitWith(0))

		ns.kubectl("delete", "namespace", ns.Name)
		Expect(elsewhere.restore(ns)).To(exitWith(1, "nothing was imported", "create Namespace "+ns.Name))
		Eventually(next()).Should(exitWith(0, "restored", "the CA"))
		ns.addVolume(ordersVolume)
		ns.applyDatabase()
		ns.ApplySet("orders", generateAll)
		Eventually(next()).Should(exitWith(0, "Released"))
		Expect(ns.Set("orders")).To(beAllValid())
		Expect(ns.material()).To(Equal(original))

		Eventually(next()).Should(exitWith(0, "-copy/orders (from namespace "+ns.Name+"): restored", "left out the certificate in orders-ssl, orders-ssl-internal"))
		copied := namespace{NamespaceNamed(GinkgoTB(), kube, ns.Name+"-copy")}
		copied.addVolume(ordersVolume)
		copied.startOrders(generateAll)
		Expect(copied.Set("orders")).To(beAllValid())
		for _, name := range []string{users, keyFile, encryptionKey} {
			Expect(copied.Data(name)).To(Equal(original[name]))
		}
		for _, name := range []string{ssl, sslInternal} {
			Expect(copied.Data(name)["ca.crt"]).To(Equal(original[name]["ca.crt"]))
			Expect(leafOf(copied.Data(name)).Leaf().DNSNames).To(And(ContainElement("orders-rs0."+copied.Name), Not(ContainElement("orders-rs0."+ns.Name))))
		}
	})
})
