package e2e

import (
	"os"
	"path/filepath"

	"filippo.io/age"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/onsi/gomega/types"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	ordersVolume = "mongod-data-orders-rs0-0"
	// listAll has the set generate everything even before the database exists.
	listAll = forOrders + `, secrets: [{name: orders-ssl, role: ssl, source: Generate}, {name: orders-ssl-internal, role: sslInternal, source: Generate},
		{name: orders-users, role: users, source: Generate}, {name: orders-mongodb-keyfile, role: keyFile, source: Generate},
		{name: orders-mongodb-encryption-key, role: encryptionKey, source: Generate}]`
)

var ordersSecrets = []string{ssl, sslInternal, users, keyFile, encryptionKey}

// material returns the data of all of the example database's Secrets.
func (ns namespace) material() map[string]data {
	all := map[string]data{}
	for _, name := range ordersSecrets {
		all[name] = ns.Data(name)
	}
	return all
}

// certlatch runs a command to its end.
func (ns namespace) certlatch(args ...string) *gexec.Session {
	GinkgoHelper()
	return must.Get(gexec.Start(ns.CLI(ctx, args...), GinkgoWriter, GinkgoWriter)).Wait("2m")
}

func exitWith(code int, texts ...string) types.GomegaMatcher {
	return And(gexec.Exit(code), WithTransform(outputOf, ContainAll(texts...)))
}

func outputOf(session *gexec.Session) string {
	return string(session.Out.Contents()) + string(session.Err.Contents())
}

// safe is a key pair, and a place for one export.
type safe struct{ recipient, identity, file string }

func newSafe() safe {
	GinkgoHelper()
	dir, identity := GinkgoT().TempDir(), must.Get(age.GenerateX25519Identity())
	v := safe{identity.Recipient().String(), filepath.Join(dir, "key.txt"), filepath.Join(dir, "stores.age")}
	Expect(os.WriteFile(v.identity, []byte(identity.String()), 0o600)).To(Succeed())
	return v
}

func (v safe) export(ns namespace, args ...string) *gexec.Session {
	GinkgoHelper()
	return ns.certlatch(append([]string{"export", "-n", ns.Name, "-r", v.recipient, "-f", v.file}, args...)...)
}

func (v safe) restore(ns namespace, args ...string) *gexec.Session {
	GinkgoHelper()
	return ns.certlatch(append([]string{"import", "-i", v.identity, "-f", v.file}, args...)...)
}

func beAllValid() types.GomegaMatcher {
	return HaveField("Status.Secrets", HaveEach(HaveField("Reason", "Valid")))
}

var _ = Describe("An export", Label("backup"), func() {
	var (
		ns namespace
		v  safe
	)
	BeforeEach(func() { ns, v = gatedNamespace(), newSafe() })

	Context("of a running database", func() {
		var original map[string]data
		BeforeEach(func() {
			ns.runOrders(listAll)
			original = ns.material()
			Expect(v.export(ns, "orders")).To(exitWith(0, ns.Name+"/orders: exported 5 Secrets and the CA\n"))
		})

		DescribeTable("replaces what a set generated before the old volumes came back", func(set string) {
			ns.wipe()
			ns.runSet(set, listAll+", unlisted: Generate")
			ns.addVolume(ordersVolume)
			ns.applyDatabase()
			ns.EventuallySet(set).Should(beHeld("MaterialLost", "newly generated"))

			provisional := ns.Secret(set + "-certlatch-store")
			Expect(v.restore(ns, "--dry-run")).To(exitWith(0, "replaced", users, "(dry run)"))
			Expect(ns.Data(provisional.Name)).To(Equal(provisional.Data))

			Expect(v.restore(ns)).To(exitWith(0, "replaced", users))
			ns.EventuallySet(set).Should(And(BeReleased(), beAllValid()))
			Expect(ns.material()).To(Equal(original))
			Expect(ns.Events()).NotTo(ContainElement(ContainSubstring("OwnershipConflict")))
			Expect(v.restore(ns)).To(exitWith(0, "imported already"))
		},
			Entry("under the same name", "orders"),
			Entry("under another name", "renamed"),
		)

		It("starts a database in another namespace, whose set ran first, from the middle of a rotation", func() {
			ns.Annotate(ns.Set("orders"), "certlatch.io/rotate", "now")
			ns.EventuallyData(ssl).Should(WithTransform(rootsOf, HaveLen(2)))
			Expect(os.Remove(v.file)).To(Succeed())
			Expect(v.export(ns)).To(gexec.Exit(0))
			other := gatedNamespace()
			other.runSet("orders", listAll)
			other.addVolume(ordersVolume)
			other.applyDatabase()
			other.EventuallySet("orders").Should(beHeld("MaterialLost", "newly generated"))

			Expect(v.restore(ns, "--to-namespace", "")).To(exitWith(1, "is not the name of a namespace"))
			Expect(v.restore(ns, "--to-namespace", "absent")).To(exitWith(1, "create Namespace absent"))
			Expect(v.restore(ns, "--to-namespace", other.Name, "-n", other.Name)).To(exitWith(1, "has no store in namespace "+other.Name))
			Expect(v.restore(ns, "--to-namespace", other.Name)).To(exitWith(0, "replaced", users, "left out"))
			other.EventuallySet("orders").Should(And(BeReleased(), beAllValid()))
			Expect(other.Data(encryptionKey)).To(Equal(original[encryptionKey]))
			Expect(leafOf(other.Data(ssl)).Leaf().DNSNames).To(ContainElement("orders-rs0." + other.Name))
			Expect(rootsOf(ns.Data(ssl))).To(ContainElements(rootsOf(other.Data(ssl))))
			Expect(v.restore(ns, "--to-namespace", other.Name)).To(exitWith(0, "imported already"))
		})

		It("never replaces what another database has started on", func() {
			ns.wipe()
			ns.runOrders(listAll)
			inUse := ns.material()
			Expect(v.restore(ns)).To(exitWith(1, "nothing was imported", users, "never replaced"))
			Expect(ns.Secret(ordersStore).Annotations).NotTo(HaveKey("certlatch.io/imported"))
			Expect(ns.material()).To(Equal(inUse))
		})

		It("brings a lost CA and a lost key back to the database as it runs", func() {
			restart := stopController()
			ns.deleteSet("orders")
			ns.deleteSecrets(ordersStore, encryptionKey)
			restart()
			ns.ApplySet("orders", listAll)
			ns.eventuallyStatus("orders", ssl).Should(report("Ready", "MaterialLost", "cannot be renewed", "expires at"))
			Expect(ns.Set("orders")).To(waitBecause("MaterialLost", encryptionKey))

			By("leaving alone a Secret that someone made meanwhile, until it is deleted")
			ns.putSecret(encryptionKey, operators.PerconaEncryptionKey())
			Expect(v.restore(ns)).To(exitWith(0, "restored the CA; kept the cluster's own version of "+encryptionKey))
			ns.deleteSecrets(encryptionKey)
			Expect(v.restore(ns)).To(exitWith(0, "restored "+encryptionKey+"\n"))
			ns.EventuallySet("orders").Should(And(BeReleased(), beAllValid()))
			Expect(ns.material()).To(Equal(original))
		})
	})

	It("goes through pipes under a passphrase, and says what it lacks", func() {
		ns.putSecret(users, operators.PerconaUsers())
		ns.runSet("app", "secrets: [{name: app, role: password, source: Generate}, {name: orders-users, role: opaque}]")
		original, passphrase := ns.Data("app"), v.identity

		exported := ns.certlatch("export", "-n", ns.Name, "--passphrase-file", passphrase)
		Expect(exported).To(exitWith(0, "exported 1 Secret; not orders-users, which others write"))
		Expect(exported.Out.Contents()).To(MatchRegexp(`^-----BEGIN AGE ENCRYPTED FILE-----\n[[:print:]\n]+$`))

		ns.wipe()
		command := ns.CLI(ctx, "import", "-f", "-", "--passphrase-file", passphrase)
		command.Stdin = gbytes.BufferWithBytes(exported.Out.Contents())
		Expect(string(must.Get(command.CombinedOutput()))).To(Equal(ns.Name + "/app: restored app\n"))
		ns.ApplySet("app", appPassword)
		ns.EventuallyData("app").Should(Equal(original))
	})

	Context("of two sets", func() {
		BeforeEach(func() {
			for _, name := range []string{"a", "b"} {
				ns.runSet(name, "secrets: [{name: "+name+", role: password, source: Generate}]")
			}
		})

		It("is imported whole or not at all, unless one set is chosen", func() {
			Expect(v.export(ns)).To(gexec.Exit(0))
			ns.wipe()
			for fault, content := range map[string]string{"upgrade certlatch": `{"version": 99}`, "missing or damaged": `{"vers`} {
				ns.putSecret("b-certlatch-store", data{"store.json": []byte(content)})
				Expect(v.restore(ns)).To(exitWith(1, "nothing was imported", "b-certlatch-store cannot be opened", fault))
				Expect(ns.Data("b-certlatch-store")).To(HaveKeyWithValue("store.json", []byte(content)))
			}

			By("counting the material of a set without a database as in use")
			ns.deleteSecrets("b-certlatch-store")
			ns.runSet("b", "secrets: [{name: b, role: password, source: Generate}]")
			Expect(v.restore(ns)).To(exitWith(1, "nothing was imported", "its own version of b"))
			Expect(ns.Data("a-certlatch-store")).To(BeEmpty())

			Expect(v.restore(ns, "absent", "-n", ns.Name)).To(exitWith(1, "has no store of SecretSet "+ns.Name+"/absent"))
			Expect(v.restore(ns, "a", "-n", ns.Name)).To(exitWith(0, "/a: restored a\n"))
		})

		It("is finished by a second run, if the API server stopped the first", func() {
			Expect(v.export(ns)).To(gexec.Exit(0))
			ns.wipe()
			quota, setUsed := ns.limitSecrets("1")
			probe := func() error { return ns.DryRun(ns.ProbeSecret("any")) }
			setUsed("1")
			Eventually(probe).Should(MatchError(ContainSubstring("exceeded quota")))
			setUsed("0")
			Eventually(probe).Should(Succeed())

			Expect(v.restore(ns)).To(exitWith(1, "/a: restored a", "stopped after 1 of 2 stores", "exceeded quota"))
			ns.Delete(quota)
			Eventually(probe).Should(Succeed())
			Expect(v.restore(ns)).To(exitWith(0, "/a: imported already", "/b: restored b"))
		})

		It("is not written with a store missing, in the clear, or over a file", func() {
			Expect(ns.certlatch("export", "-n", ns.Name)).To(exitWith(1, "always encrypted"))
			Expect(v.export(ns, "absent")).To(exitWith(1, "there is no store of SecretSet"))
			ns.putSecret("c-certlatch-store", data{"store.json": []byte("{")})
			Expect(v.export(ns)).To(exitWith(1, "c-certlatch-store cannot be opened, so nothing is exported"))
			Expect(os.ReadDir(filepath.Dir(v.file))).To(HaveLen(1))

			ns.deleteSecrets("c-certlatch-store")
			Expect(v.export(ns)).To(gexec.Exit(0))
			Expect(must.Get(os.Stat(v.file)).Mode()).To(Equal(os.FileMode(0o600)))
			first := must.Get(os.ReadFile(v.file))
			Expect(v.export(ns)).To(exitWith(1, "exists, and may be the only backup"))
			Expect(os.ReadFile(v.file)).To(Equal(first))
		})
	})
})
