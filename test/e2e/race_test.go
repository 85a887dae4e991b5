package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// arrivals each apply one thing, and return once whoever acts on it has had their turn.
var arrivals = map[string]func(ns namespace){
	"database": func(ns namespace) {
		ns.applyDatabase()
		Eventually(func() bool {
			return strings.Contains(ns.refusal("orders")(), "certlatch") || len(ns.StatefulSets()) > 0
		}).Should(BeTrue())
	},
	"SecretSet": func(ns namespace) {
		ns.Apply(ExampleFile("percona/secretset"))
		ns.EventuallySet("orders").Should(HaveField("Status.ObservedGeneration", int64(1)))
	},
	"Certificate": func(ns namespace) {
		ns.Apply(ExampleFile("percona/certificate"))
		Eventually(func() map[string]string { return ns.Secret(ssl).Annotations }).Should(HaveKeyWithValue("cert-manager.io/issuer-name", "company-ca"))
	},
	"credentials": func(ns namespace) { ns.putSecret(users, operators.PerconaUsers()) },
}

func permutations[T any](items []T) [][]T {
	if len(items) == 0 {
		return [][]T{nil}
	}
	var all [][]T
	for i, item := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]T{item}, rest...))
		}
	}
	return all
}

var _ = Describe("The race between an operator and the real issuers", Label("percona"), func() {
	for _, order := range permutations([]string{"database", "SecretSet", "Certificate", "credentials"}) {
		It("converges in the order "+strings.Join(order, ", "), func() {
			ns := gatedNamespace()
			for _, arrival := range order {
				Expect(ns.operatorWrites()).To(BeEmpty(), "before the "+arrival+" arrived")
				arrivals[arrival](ns)
			}
			ns.awaitRunning()
			Expect(ns.Data("internal-orders-users")).To(HaveKeyWithValue("MONGODB_USER_ADMIN_PASSWORD", ns.Data(users)["MONGODB_USER_ADMIN_PASSWORD"]))

			By("leaving the TLS bytes as they were first written")
			own := ns.expectQuiet()
			Expect(own).NotTo(ContainElement(Or(HaveSuffix("/"+ssl), HaveSuffix("/"+users))), "certlatch wrote an external Secret")
			Expect(slices.DeleteFunc(own, func(w string) bool { return !strings.HasSuffix(w, "/"+sslInternal) })).To(Equal([]string{"create secrets/" + sslInternal}))
			Expect(ns.operatorWrites()).To(HaveEach(Or(Equal("create secrets/internal-orders-users"), ContainSubstring(" statefulsets/"))))
			Expect(ns.StatefulSets()).To(HaveEach(HaveField("Generation", int64(1))), "a pod template changed")
		})
	}

	It("is lost with neither a set nor the label", func() {
		ns := plainNamespace()
		ns.applyDatabase()
		Eventually(ns.StatefulSets).Should(HaveLen(2))
		Expect(ns.operatorWrites()).To(ContainElement("create secrets/" + users))
		invented := ns.Data(ssl)["ca.crt"]
		Expect(invented).NotTo(BeEmpty())

		By("letting cert-manager overwrite what the replica sets started with")
		// A real operator issues through Certificates of its own, and cert-manager serves only one.
		ns.kubectl("delete", "certificates", "--all")
		arrivals["Certificate"](ns)
		Expect(ns.Data(ssl)["ca.crt"]).NotTo(Equal(invented))
		Eventually(ns.StatefulSets).Should(ContainElement(HaveField("Generation", BeNumerically(">", 1))))
	})
})
