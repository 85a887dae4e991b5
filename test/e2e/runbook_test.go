package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
)

// runbook returns a function that starts a page's next block of commands, beside a key pair.
func (ns namespace) runbook(page string) (next func() *gexec.Session) {
	keys, remaining := newSafe(), blocks("sh", page)
	dir := filepath.Dir(keys.identity)
	Expect(os.WriteFile(filepath.Join(dir, "recipients.txt"), []byte(keys.recipient), 0o600)).To(Succeed())
	DeferCleanup(func() {
		if !CurrentSpecReport().Failed() && !percona.IsReal() {
			Expect(remaining).To(BeEmpty(), "%s has commands that were not run", page)
		}
	})
	return func() *gexec.Session {
		GinkgoHelper()
		shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", strings.ReplaceAll(remaining[0], "shop", ns.name))
		shell.Dir, remaining = dir, remaining[1:]
		shell.Env = append(shell.Environ(), "KUBECONFIG="+ns.Kubeconfig, "KUBECACHEDIR="+filepath.Join(ns.Dir, "cache"),
			fmt.Sprintf("PATH=%s:%s:%s", cluster.Path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")))
		session := must.Get(gexec.Start(shell, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { session.Kill() })
		return session
	}
}

func (ns namespace) podTemplates() (templates []corev1.PodTemplateSpec) {
	for _, workload := range ns.statefulSets() {
		templates = append(templates, workload.Spec.Template)
	}
	return templates
}

// expectOperatorToRollFor wants the marks that certlatch would look for on pods, once the Secrets
// have so many roots.
func (ns namespace) expectOperatorToRollFor(roots int) {
	GinkgoHelper()
	for _, name := range []string{ssl, sslInternal} {
		Eventually(ns.data(name)).Should(WithTransform(rootsOf, HaveLen(roots)))
	}
	db := must.Get(profile.Find(*ns.set("orders")().Spec.Database)).Read(ns.database("orders"))
	marks := db.Marks("", func(name string) data { return ns.secret(name).Data })
	Expect(marks).To(HaveLen(2))
	for key, value := range marks {
		Eventually(ns.podTemplates).Should(HaveEach(HaveField("Annotations", HaveKeyWithValue(key, value))))
	}
	// It looks every five seconds, and must not take its certificates back.
	Consistently(ns.data(ssl)).WithTimeout(15 * time.Second).Should(Equal(ns.secret(ssl).Data))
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
		Expect(ns.secret(keyFile).OwnerReferences).NotTo(BeEmpty())

		Eventually(next()).Should(exitWith(0, "Released", "external"))
		Eventually(next()).Should(exitWith(0))
		Eventually(ns.set("orders")).Should(And(beReleased(), HaveField("Status.Secrets", HaveEach(HaveField("Owner", v1alpha1.OwnerCertlatch)))))
		Eventually(next()).Should(exitWith(0, "exported 5 Secrets"))
		Expect(ns.expectQuiet()).NotTo(ContainElement(Or(ContainSubstring("statefulsets/"), HavePrefix("create secrets/orders-s"))))
		Expect(ns.material()).To(Equal(original))
		Expect(ns.podTemplates()).To(Equal(templates))
		Expect(ns.secret(keyFile).OwnerReferences).To(BeEmpty())
		Expect(ns.secret(ssl).Annotations).NotTo(HaveKey("cert-manager.io/issuer-name"))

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
			Expect(ns.secret(name).Data["tls.crt"]).To(Equal(original[name]["tls.crt"]))
			Expect(rootsOf(ns.secret(name).Data)).To(ContainElements(rootsOf(original[name])[0], HavePrefix("Example Company Root")))
		}

		Eventually(next()).Should(exitWith(0))
		ns.awaitRotation()
		Expect(ns.set("orders")()).To(beAllValid())
		for _, name := range []string{ssl, sslInternal} {
			before, after := leafOf(original[name]).Leaf(), leafOf(ns.secret(name).Data).Leaf()
			Expect(rootsOf(ns.secret(name).Data)).To(ConsistOf(HavePrefix("Example Company Root")))
			Expect(after.Subject.Organization).To(Equal(before.Subject.Organization))
			Expect(after.DNSNames).To(ContainElements(before.DNSNames))
		}
		for _, name := range []string{users, keyFile, encryptionKey} {
			Expect(ns.secret(name).Data).To(Equal(original[name]))
		}
	})

	It("for disaster recovery brings a database back in a new namespace of the same name", func() {
		requiresControllerManager()
		ns := gatedNamespace()
		next, elsewhere := ns.runbook("docs/guides/backup.md"), newSafe()
		ns.runOrders(generateAll)
		original := ns.material()
		Eventually(next()).Should(exitWith(0, "exported 5 Secrets and the CA", "has all of its material (dry run)"))
		Expect(elsewhere.export(ns)).To(exitWith(0))

		ns.kubectl("delete", "namespace", ns.name)
		Expect(elsewhere.restore(ns)).To(exitWith(1, "nothing was imported", "create Namespace "+ns.name))
		Eventually(next()).Should(exitWith(0, "restored", "the CA"))
		ns.addVolume(ordersVolume)
		ns.applyDatabase()
		ns.applySet("orders", generateAll)
		Eventually(next()).Should(exitWith(0, "Released"))
		Expect(ns.set("orders")()).To(beAllValid())
		Expect(ns.material()).To(Equal(original))
	})
})
