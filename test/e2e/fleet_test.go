package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func certificateEntries(set string, count int, tls string) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf("{name: %s-%d, role: tls, source: Generate, tls: {dnsNames: [app.example], %s}}", set, i, tls)
	}
	return "secrets: [" + strings.Join(entries, ", ") + "]"
}

func (ns namespace) holdOrders() {
	GinkgoHelper()
	ns.applyDatabase()
	ns.ApplySet("orders", generateAll+", freeze: {timeout: 0s}, secrets: [{name: orders-users, role: users}]")
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "4 of 5"))
}

var _ = Describe("In a fleet", func() {
	var ns namespace
	BeforeEach(func() {
		ns = gatedNamespace()
		DeferCleanup(ns.DeleteAll, &v1alpha1.SecretSet{})
	})

	It("a set of four certificates takes seven writes", func() {
		ns.ApplySet("app", certificateEntries("app", 4, ""))
		Eventually(ns.Events).Should(ConsistOf(MatchRegexp(`^Normal Issued Secrets (\S+/app-\d,? ?){4}: issued by the built-in CA$`)))
		Expect(ns.expectQuiet()).To(HaveLen(7))
	})

	It("a held database goes ahead of the sets that were there before its last Secret", func() {
		const backlog = 100
		ns.holdOrders()
		restart := stopController()
		for i := range backlog {
			name := fmt.Sprint("a-", i)
			ns.ApplySet(name, certificateEntries(name, 1, ""))
		}
		ns.ApplySet("z", certificateEntries("z", 1, ""))
		ns.putSecret(users, operators.PerconaUsers())
		before := len(ns.OwnWrites())
		restart()
		ns.EventuallySet("z").Should(BeReady())
		ns.EventuallySet("orders").Should(BeReleased())
		stores := slices.DeleteFunc(ns.OwnWrites()[before:], func(write string) bool { return !strings.HasSuffix(write, "-certlatch-store") })
		Expect(slices.Index(stores, "update secrets/"+ordersStore)).To(BeNumerically("<", backlog/2))
	})

	It("RSA keys hold up no release", func() {
		ns.holdOrders()
		// There are more such sets than workers, and none can finish within the spec.
		for i := range 10 {
			name := fmt.Sprint("rsa-", i)
			ns.ApplySet(name, certificateEntries(name, 64, "privateKey: {algorithm: RSA, size: 4096}"))
		}
		ns.putSecret(users, operators.PerconaUsers())
		ns.EventuallySet("orders").Should(BeReleased())
		writes := ns.OwnWrites()
		release := slices.Index(writes, "update secrets/"+ordersStore)
		Expect(release).To(BeNumerically(">", 0))
		Expect(writes[:release]).NotTo(ContainElement(ContainSubstring("secrets/rsa-")))
		ns.DeleteAll(&v1alpha1.SecretSet{})
		stopController()()

		ns.runSet("rsa", certificateEntries("rsa", 1, "privateKey: {algorithm: RSA}"))
	})

	It("a database stays held, and says why, while the others fill the gate's annotations", func() {
		// Each Secret's name counts twice during a bootstrap, so two of these do not fit.
		const references = 300
		names := make([]string, references)
		for _, db := range []string{"first", "second"} {
			for i := range names {
				names[i] = fmt.Sprintf("{name: v%d, secret: {secretName: %s-%0230d}}", i, db, i)
			}
			ns.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
template: {metadata: {labels: {app: %[1]s, certlatch.io/set: %[1]s}}, spec: {containers: [{name: db, image: db}], volumes: [%s]}}}}`, db, strings.Join(names, ", ")))
			Eventually(ns.Annotations).Should(HaveKeyWithValue(BeElementOf("certlatch.io/held", "certlatch.io/crowded"), HaveSuffix("/"+db)))
		}
		crowded := strings.TrimPrefix(ns.Annotations()["certlatch.io/crowded"], "StatefulSet.apps/")
		other := map[string]string{"first": "second", "second": "first"}[crowded]
		ns.ApplySet(crowded, "database: {kind: StatefulSet, name: "+crowded+"}")
		ns.EventuallySet(crowded).Should(HaveCondition("Released", "False", "NamespaceFull", "move it to another namespace"))
		ns.kubectl("delete", "statefulset", other)
		ns.EventuallySet(crowded).Should(beHeld("WaitingForSecret"))
	})
})
