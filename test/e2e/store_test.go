package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("Generated material", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	Context("of a running database", Label("percona"), func() {
		var original map[string]data
		BeforeEach(func() {
			ns.runOrders(generateAll)
			original = ns.material()
		})

		It("comes back with the same bytes when deleted", func() {
			ns.deleteSecrets(ordersSecrets...)
			for _, name := range ordersSecrets {
				ns.EventuallyData(name).Should(Equal(original[name]))
			}
			Eventually(ns.Events).Should(ContainElement(HavePrefix("Normal Restored Secret " + ns.Name + "/" + users)))
		})

		It("cannot be redrawn by the operator when the set is deleted too", func() {
			ns.deleteSet("orders")
			ns.awaitSetsSeen()
			ns.expectQuiet()
			for _, name := range []string{encryptionKey, users} {
				ns.deleteSecrets(name)
				Eventually(ns.refusal("orders")).Should(ContainSubstring("Secret " + name + " is reserved"))
				Expect(ns.Data(name)).To(BeEmpty())
			}

			By("coming back with a set of another name")
			ns.ApplySet("renamed", generateAll)
			ns.EventuallySet("renamed").Should(BeReleased())
			for _, name := range ordersSecrets {
				Expect(ns.Data(name)).To(Equal(original[name]))
			}
			Expect(ns.Set("renamed").Status.Secrets).To(HaveEach(HaveField("Reason", "Valid")), "the CA was not inherited")
		})

		It("causes no writes once settled, not even after a restart", func() {
			if kube.HasControllerManager && !percona.IsReal() {
				Eventually(ns.StatefulSets).Should(HaveEach(HaveField("Status.Replicas", BeNumerically(">", 0))))
			}
			settled := ns.expectQuiet()
			stopController()()
			witness := gatedNamespace()
			witness.runSet("witness", "secrets: [{name: any, role: password, source: Generate}]")
			Consistently(ns.OwnWrites).Should(Equal(settled))
		})

		It("is put back after an edit, which is kept, as are keys that others add", func() {
			ns.ungate()
			edited := maps.Clone(original[users])
			edited["MONGODB_BACKUP_PASSWORD"], edited["PMM_SERVER_API_KEY"] = []byte("typed-by-hand"), []byte("theirs")
			ns.putSecret(users, edited)
			want := maps.Clone(original[users])
			want["PMM_SERVER_API_KEY"] = []byte("theirs")
			ns.EventuallyData(users).Should(Equal(want))
			Expect(string(ns.Data(ordersStore)["store.json"])).To(ContainSubstring(base64.StdEncoding.EncodeToString([]byte("typed-by-hand"))))
		})

		It("rebuilds a lost store from the Secrets, and reports the CA as lost", func() {
			ns.deleteSecrets(ordersStore)
			ns.eventuallyStatus("orders", ssl).Should(report("Ready", "MaterialLost", "cannot be renewed", "expires at"))
			Expect(ns.Set("orders")).To(BeReleased())
			ns.deleteSecrets(users)
			for _, name := range ordersSecrets {
				ns.EventuallyData(name).Should(Equal(original[name]))
			}
		})

		It("is lost with the store, and redrawn only once for each override", func() {
			lose := func() string {
				restart := stopController()
				ns.deleteSecrets(ordersStore, encryptionKey)
				restart()
				ns.EventuallySet("orders").Should(waitBecause("MaterialLost", encryptionKey, "restore the Secret or the store", "spec.overrides"))
				Consistently(ns.Data).WithArguments(encryptionKey).Should(BeEmpty())
				return ns.secretStatus("orders", encryptionKey).OverrideToken
			}
			token := lose()
			ns.ApplySet("orders", generateAll+fmt.Sprintf(", overrides: [{token: %s}]", token))
			ns.EventuallySet("orders").Should(BeReleased())
			Expect(ns.Data(encryptionKey)).NotTo(Equal(original[encryptionKey]))
			Expect(lose()).NotTo(Equal(token))
		})

		It("grows by a new entry", func() {
			ns.ApplySet("orders", generateAll+", secrets: [{name: app, role: password, source: Generate, keys: [{name: username, value: app}, {name: password, length: 40}]}]")
			ns.EventuallySet("orders").Should(BeReleased())
			Expect(ns.Data("app")).To(And(HaveKeyWithValue("username", []byte("app")), HaveKeyWithValue("password", MatchRegexp(`^[A-Za-z0-9]{40}$`))))
		})

		It("never shows in a log, an event or a status", func() {
			ns.ungate()
			ns.putSecret(users, operators.PerconaUsers())
			ns.EventuallyData(users).Should(Equal(original[users]))
			ns.expectQuiet()
			visible := kube.Controller.Log() + ns.kubectl("get", "secretsets,events", "-o", "yaml") + fmt.Sprint(ns.Annotations(), ns.Secret(ordersStore).ObjectMeta)
			for _, value := range [][]byte{original[users]["MONGODB_BACKUP_PASSWORD"], original[encryptionKey]["encryption-key"], original[ssl]["tls.key"][40:80]} {
				Expect(visible).NotTo(Or(ContainSubstring(string(value)), ContainSubstring(base64.StdEncoding.EncodeToString(value))))
			}
		})
	})

	It("is written to the store first, with no owner and none of the set's metadata", func() {
		ns.Apply(`{apiVersion: certlatch.io/v1alpha1, kind: SecretSet,
			metadata: {name: app, labels: {app.kubernetes.io/instance: argo}, annotations: {argocd.argoproj.io/tracking-id: x}},
			spec: {secrets: [{name: app, role: password, source: Generate}]}}`)
		ns.EventuallySet("app").Should(BeReady())
		Expect(ns.expectQuiet()[:2]).To(Equal([]string{"create secrets/app-certlatch-store", "create secrets/app"}))
		for _, name := range []string{"app", "app-certlatch-store"} {
			Expect(ns.Secret(name).ObjectMeta).To(And(HaveField("OwnerReferences", BeEmpty()),
				HaveField("Labels", Equal(map[string]string{"certlatch.io/set": "app"})), HaveField("Annotations", Not(HaveKey(HavePrefix("argocd"))))))
		}
	})

	It("follows a set through renames, and never gives way to an unrelated store", func() {
		generate := func(set string, secrets ...string) {
			var entries []string
			for _, name := range secrets {
				entries = append(entries, "{name: "+name+", role: password, source: Generate}")
			}
			ns.ApplySet(set, "secrets: ["+strings.Join(entries, ", ")+"]")
		}
		rename := func(from, to string, secrets ...string) {
			ns.deleteSet(from)
			generate(to, secrets...)
			ns.EventuallySet(to).Should(BeReady())
		}
		generate("first", "a")
		generate("unrelated", "own")
		ns.EventuallySet("first").Should(BeReady())
		rename("first", "second", "a", "added")
		added := ns.Data("added")
		rename("second", "first", "a")
		ns.deleteSecrets("added")
		generate("first", "a", "added")
		ns.EventuallyData("added").Should(Equal(added))

		own := ns.Data("unrelated-certlatch-store")
		ns.deleteSet("first")
		generate("unrelated", "own", "a")
		ns.EventuallySet("unrelated").Should(waitBecause("OwnershipConflict", "written by SecretSet first"))
		Expect(ns.Data("unrelated-certlatch-store")).To(Equal(own))
	})

	It("is not delivered while the store cannot be written", func() {
		quota, setUsed := ns.limitSecrets("0")
		setUsed("0")
		Eventually(func() error { return ns.DryRun(ns.ProbeSecret("any")) }).ShouldNot(Succeed())

		ns.ApplySet("app", appPassword)
		ns.EventuallySet("app").Should(waitBecause("RequestFailed", "app-certlatch-store", "exceeded quota"))
		Expect(ns.OwnWrites()).NotTo(ContainElement("create secrets/app"))
		ns.Delete(quota)
		ns.EventuallySet("app").Should(BeReady())
	})

	It("is not drawn over old volumes", func() {
		ns.addVolume(ordersVolume)
		ns.runOrdersUntilRefused(generateAll)
		ns.EventuallySet("orders").Should(beHeld("MaterialLost", "the volume mongod-data-orders-rs0-0"))
		Expect(ns.kubectl("get", "secrets")).To(HavePrefix("No resources"))
	})

	It("gives way to the originals when volumes are restored after it was drawn", func() {
		spec := generateAll + ", secrets: [{name: orders-users, role: users, source: Generate}]"
		ns.ApplySet("orders", spec)
		ns.EventuallySet("orders").Should(And(BeReady(), HaveCondition("Released", "False", "DatabaseNotFound")))
		ns.addVolume(ordersVolume)
		ns.runOrdersUntilRefused(spec)
		ns.eventuallyStatus("orders", users).Should(report("Faulty", "MaterialLost", "newly generated", "certlatch.io/owner=external"))

		originals := operators.PerconaUsers()
		ns.declareOwner(users, "external")
		ns.putSecret(users, originals)
		ns.declareOwner(users, "certlatch")
		ns.eventuallyStatus("orders", users).Should(report("Ready", "Valid"))
		Expect(ns.Data(users)).To(Equal(originals))
	})

	It("is left alone, with the database held, if the store is of a newer format", func() {
		newer := data{"store.json": []byte(`{"version": 99}`)}
		ns.putSecret(ordersStore, newer)
		ns.runOrdersUntilRefused(generateAll)
		ns.EventuallySet("orders").Should(beHeld("InvalidStore", "format version 99", "upgrade certlatch"))
		Expect(ns.expectQuiet()).NotTo(ContainElement(ContainSubstring("secrets/")))
	})

	It("is renewed in time, under the same CA", func() {
		ns.runSet("app", "secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [app.example], duration: 10s}}]")
		first, expiry := ns.Secret("app"), ns.secretStatus("app", "app").Expiry
		Expect(first.Type).To(Equal(corev1.SecretTypeTLS))
		ns.eventuallyStatus("app", "app").Should(HaveField("Expiry.Time", BeTemporally(">", expiry.Time)))
		Expect(ns.Data("app")).To(And(HaveKeyWithValue("ca.crt", first.Data["ca.crt"]), Not(HaveKeyWithValue("tls.key", first.Data["tls.key"]))))
		Expect(ns.Events()).NotTo(ContainElement(HavePrefix("Warning")))
		ns.deleteSet("app")
	})
})
