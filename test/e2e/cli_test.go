package e2e

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("certlatch status", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })
	status := func(args ...string) *gexec.Session {
		return inBackground(ns.CLI(ctx, append([]string{"status", "-n", ns.Name}, args...)...))
	}

	It("follows a database from before it exists to its release", func() {
		session := status("orders", "--wait")
		Eventually(session.Err).Should(gbytes.Say(`waiting: .* no SecretSet or gated database named "orders"`))
		ns.applyDatabase()
		Eventually(session.Err).Should(gbytes.Say(`PerconaServerMongoDB/orders: Held: no SecretSet names it`))
		ns.Apply(ExampleFile("percona/secretset"))
		Eventually(session.Err).Should(gbytes.Say(`orders-users: it does not exist yet`))
		ns.putSecret(users, operators.PerconaUsers())
		Eventually(session.Err).Should(gbytes.Say(`orders-users is ready`))
		Expect(session).NotTo(gexec.Exit())

		ns.Apply(ExampleFile("percona/certificate"))
		Eventually(session).Should(gexec.Exit(0))
		Expect(session.Out).To(gbytes.Say(`^PerconaServerMongoDB/orders \(SecretSet orders\): Released\n`))
		Expect(session.Out).To(gbytes.Say(`orders-ssl +ssl +external +Ready +Valid +in 89d`))
	})

	It("prints the same as text and as JSON", func() {
		ns.runOrdersUntilRefused(generateAll + ", secrets: [{name: orders-users, role: users}]")
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "4 of 5"))
		text := status().Wait()
		Expect(text).To(gexec.Exit(0))
		Expect(text.Out).To(gbytes.Say(`Held \(WaitingForSecret\)(?s:.*)- Secret .*/orders-users: it does not exist yet`))

		var report struct {
			Items []struct {
				Set     string `json:"set"`
				Verdict string `json:"verdict"`
				Reason  string `json:"reason"`
			} `json:"items"`
		}
		Expect(json.Unmarshal(status("-o", "json").Wait().Out.Contents(), &report)).To(Succeed())
		Expect(report.Items).To(ConsistOf(And(HaveField("Set", "orders"), HaveField("Verdict", "Held"), HaveField("Reason", "WaitingForSecret"))))
	})

	DescribeTable("fails, and says why", func(spec, message string, args ...string) {
		ns.ApplySet("orders", spec)
		session := status(args...).Wait()
		Expect(session).To(gexec.Exit(1))
		Expect(session.Err).To(gbytes.Say("certlatch: .*" + message))
	},
		Entry(nil, forOrders, `named "absent"`, "absent"),
		Entry(nil, forOrders, "use text or json", "-o", "xml"),
		Entry(nil, forOrders, "before the timeout", "--wait", "--timeout=1s"),
		Entry(nil, "database: {kind: Oracle, name: a}", "is stalled", "--wait"),
	)
})
