package e2e

import (
	"strings"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var _ = Describe("The SecretSet API", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })
	entry := func(fields string) string { return "secrets: [{name: a, " + fields + "}]" }

	DescribeTable("refuses a wrong spec, naming the field", func(spec string, texts ...string) {
		Expect(ns.TryApply(SetManifest("bad", spec))).To(And(MatchError(apierrors.IsInvalid, "Invalid"), MatchError(ContainAll(texts...))))
	},
		Entry(nil, "unlisted: Wait", "give spec.database, spec.secrets or both"),
		Entry(nil, forOrders+", unlisted: Maybe", "spec.unlisted"),
		Entry(nil, forOrders+", freeze: {timeout: 25h}", "spec.freeze.timeout"),
		Entry(nil, forOrders+", issuer: {}", "spec.issuer"),
		Entry(nil, "database: {kind: StatefulSet, name: 'a,b'}", "spec.database.name"),
		Entry(nil, "secrets: [{name: Not_A_Name, role: tls}]", "spec.secrets[0].name"),
		Entry(nil, "secrets: [{name: a}]", "spec.secrets[0].role"),
		Entry(nil, "secrets: [{name: b-certlatch-store, role: opaque}]", "spec.secrets[0].name", "kept for the stores"),
		Entry(nil, entry("role: opaque, from: {name: b-certlatch-store}"), "spec.secrets[0].from.name", "kept for the stores"),
		Entry(nil, entry("role: tls, from: {name: a}"), "spec.secrets[0].from", "another Secret"),
		Entry(nil, entry("role: password, source: Generate, from: {name: b}"), "spec.secrets[0].from"),
		Entry(nil, entry("role: opaque, source: Generate"), "spec.secrets[0].keys"),
		Entry(nil, entry("role: tls, source: Generate"), "spec.secrets[0].tls", "needs a name"),
		Entry(nil, entry("role: password, tls: {dnsNames: [a]}"), "spec.secrets[0].tls"),
		Entry(nil, entry("role: tls, keys: [{name: a}]"), "spec.secrets[0].keys"),
		Entry(nil, entry("role: password, keys: [{name: a, value: b, length: 9}]"), "spec.secrets[0].keys[0].length"),
		Entry(nil, entry("role: password, keys: [{name: a, length: 4}]"), "spec.secrets[0].keys[0].length"),
		Entry(nil, entry("role: password, keys: [{name: a/b}]"), "spec.secrets[0].keys[0].name"),
		Entry(nil, entry("role: tls, tls: {dnsNames: ['a b']}"), "spec.secrets[0].tls.dnsNames[0]"),
		Entry(nil, entry("role: tls, tls: {duration: 30d}"), "spec.secrets[0].tls.duration", "such as 720h"),
		Entry(nil, entry("role: tls, tls: {duration: 0s}"), "spec.secrets[0].tls.duration"),
		Entry(nil, entry("role: tls, tls: {privateKey: {algorithm: RSA, size: 1024}}"), "spec.secrets[0].tls.privateKey.size"),
	)

	It("refuses a name that would not fit in a label", func() {
		Expect(ns.TryApply(SetManifest(strings.Repeat("a", 64), forOrders))).To(MatchError(ContainSubstring("at most 63")))
	})

	DescribeTable("stalls on a spec that only a profile can fault, and writes nothing", func(spec string, texts ...string) {
		ns.ApplySet("bad", spec)
		ns.EventuallySet("bad").Should(beStalled("InvalidSpec", texts...))
		Expect(ns.OwnWrites()).NotTo(ContainElement(ContainSubstring("secrets/")))
	},
		Entry(nil, "database: {kind: Oracle, name: a}", "spec.database.kind", "PerconaServerMongoDB"),
		Entry(nil, "database: {kind: StatefulSet, group: apps.kruise.io, name: a}", "spec.database.group"),
		Entry(nil, entry("role: users, source: Generate"), "spec.secrets[0].role", "give spec.database"),
		Entry(nil, forOrders+", "+entry("role: sssl"), "spec.secrets[0].role", "sslInternal"),
		Entry(nil, forOrders+", secrets: [{name: internal-orders-users, role: users}]", "spec.secrets[0].name", "operator's own"),
		Entry(nil, entry("role: tls, source: Generate, tls: {ipAddresses: [one]}"), "spec.secrets[0].tls.ipAddresses[0]"),
		Entry(nil, entry("role: password, keystore: {format: JKS}"), "spec.secrets[0].keystore"),
	)

	It("holds a database whose own fields cannot be used", func() {
		ns.ApplySet("orders", generateAll)
		ns.applyDatabase("users: orders-users", "users: 'a,b'")
		ns.EventuallySet("orders").Should(beHeld("InvalidDatabase", "spec.secrets.users"))
	})

	It("reads right to kstatus from the first moment", func() {
		verdict := func() kstatus.Status {
			set := &unstructured.Unstructured{}
			set.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SecretSet"))
			Expect(ns.Client.Get(ctx, ns.Key("app"), set)).To(Succeed())
			return must.Get(kstatus.Compute(set)).Status
		}
		restart := stopController()
		ns.ApplySet("app", entry("role: opaque"))
		Expect(verdict()).To(Equal(kstatus.InProgressStatus))
		restart()
		ns.EventuallySet("app").Should(waitBecause("WaitingForSecret"))
		Expect(verdict()).To(Equal(kstatus.InProgressStatus))
		ns.putSecret("a", data{"any": []byte("value")})
		Eventually(verdict).Should(Equal(kstatus.CurrentStatus))
		ns.ApplySet("app", entry("role: unheardOf"))
		Eventually(verdict).Should(Equal(kstatus.FailedStatus))
	})

	It("explains itself to kubectl", func() {
		ns.ApplySet("orders", forOrders+", "+entry("role: opaque"))
		Eventually(func() string { return ns.kubectl("get", "secretsets") }).Should(MatchRegexp(
			`NAME +DATABASE +READY +RELEASED +REASON +AGE\norders +orders +False +False +WaitingForSecret`))
		Expect(ns.kubectl("explain", "secretset.spec.secrets.source")).To(ContainSubstring("someone else writes the Secret"))
	})
})
