package profiles

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"go.step.sm/crypto/pemutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const withReplication = "replicas: 2, replication: {enabled: true}"

var maria = subject{
	Operator: operators.MariaDB, folder: "mariadb",
	external: "orders-owner", data: "password: first",
	generated: []string{"orders-root", "orders-server-ca", "orders-server-tls", "orders-client-ca", "orders-client-tls"},
	own:       "(internal-orders|-ca-bundle)",
	bare:      "passwordSecretKeyRef: null, tls: null", needed: "orders-password", madeUp: true,
	volume: map[string]string{"app.kubernetes.io/name": "mariadb", "app.kubernetes.io/instance": "orders"},
}

// secretKeys returns the keys of every Secret but the store.
func (ns namespace) secretKeys() map[string][]string {
	var secrets corev1.SecretList
	ns.List(&secrets)
	keys := map[string][]string{}
	for _, secret := range secrets.Items {
		keys[secret.Name] = slices.Sorted(maps.Keys(secret.Data))
	}
	delete(keys, "orders-certlatch-store")
	return keys
}

func TestApplicationsFindWhatMariaDBsOperatorWouldHaveWritten(t *testing.T) {
	t.Parallel()
	database := maria.bareDatabase(withReplication, "rootPasswordSecretKeyRef: {name: admin, key: root, generate: true}")
	without := ungated(t)
	without.Apply(database)
	without.Eventually(without.workloads).ShouldNot(BeEmpty())

	ns := maria.start(t, maria.generatingSet(), database)
	ns.Expect(ns.secretKeys()).To(And(HaveLen(8), Equal(without.secretKeys())))
	ns.Expect(ns.WritesBy("certlatch", created)).To(ContainElements("create secrets/admin", "create secrets/orders-password", "create secrets/orders-repl-password"))
	ns.Expect(ns.Secret("admin").Labels).To(HaveKey("k8s.mariadb.com/watch"))
	ns.Expect(ns.Data("internal-orders")).To(Equal(ns.Data("admin")))
}

func TestNoLaterChangeHaltsMariaDBsOperator(t *testing.T) {
	t.Parallel()
	const first = "secrets: [{name: orders-root, role: root, source: Generate}, {name: orders-password, role: user, source: Generate}]"
	for name, change := range map[string]struct {
		patch, added string
		policy       v1alpha1.UnlistedPolicy
	}{
		"replication":               {withReplication, "orders-repl-password", v1alpha1.UnlistedGenerate},
		"replication, left to it":   {withReplication, "orders-repl-password", v1alpha1.UnlistedWait},
		"a CA that it signs with":   {"tls: {enabled: true, serverCASecretRef: {name: company}}", "company", v1alpha1.UnlistedGenerate},
		"a certificate with its CA": {"tls: {enabled: true, clientCASecretRef: {name: clients}, clientCertSecretRef: {name: client}}", "clients", v1alpha1.UnlistedGenerate},
		"a login for its agents":    {"replicas: 2, replication: {enabled: true, agent: {basicAuth: {enabled: true}}}", "orders-agent-auth", v1alpha1.UnlistedGenerate},
		"metrics":                   {"metrics: {enabled: true}", "orders-metrics-password", v1alpha1.UnlistedGenerate},
		"certificates of its own":   {"tls: {enabled: true}", "orders-client-cert", v1alpha1.UnlistedWait},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const withoutTLS = "tls: {enabled: false}"
			ns := maria.start(t, setFor("MariaDB", "orders", "unlisted: "+string(change.policy)+", "+first), maria.bareDatabase(withoutTLS))
			ns.Apply(maria.bareDatabase(withoutTLS, change.patch))
			ns.EventuallyData(change.added).ShouldNot(BeEmpty())
			ns.expectStatefulSetBack()
			ns.EventuallySet("orders").Should(And(BeReady(), BeReleased()))
		})
	}
}

// The operator makes the Secrets of a MaxScale and of a Connection under the same name as a database's.
func TestTheGateTellsAMariaDBsSecretsFromThoseOfOtherKinds(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	create := func(name string, owners ...metav1.OwnerReference) error {
		secret := &corev1.Secret{ObjectMeta: ns.Meta(name), StringData: map[string]string{"password": "first"}}
		secret.OwnerReferences = owners
		return ns.DryRun(secret, client.FieldOwner("mariadb-operator"))
	}
	held := MatchError(ContainSubstring("is held"))
	ns.Eventually(func() error { return create("any") }).Should(held)
	ns.Expect(create("proxy-admin")).To(Succeed())
	ns.Expect(create("dsn", metav1.OwnerReference{APIVersion: "k8s.mariadb.com/v1alpha1", Kind: "Connection", Name: "dsn", UID: "1"})).To(Succeed())

	ns.Apply(maria.generatingSet(), maria.bareDatabase())
	ns.awaitRunning()
	ns.Expect(create("any")).To(Succeed())
	ns.Expect(create("second-root")).To(held)
	ns.Apply(`{apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, metadata: {name: second},
		spec: {storage: {size: 1Gi}, username: app, passwordSecretKeyRef: {name: proxy-admin, key: password}}}`)
	ns.Eventually(func() error { return create("proxy-admin") }).Should(held)
	ns.Expect(create("any")).To(Succeed())
}

func TestAMariaDBFromABackupGetsNoNewPasswords(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.Apply(maria.generatingSet(), maria.bareDatabase("bootstrapFrom: {volume: {nfs: {server: backups.invalid, path: /orders}}}"))
	ns.EventuallySet("orders").Should(beHeld("MaterialLost", "the backup that its spec names"))
	ns.expectNothingMade(maria)
}

func TestGalerasCertificatesServeAtBothEnds(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.Apply(maria.generatingSet(), patched(maria.database(), "replicas: 3, galera: {enabled: true}, tls: {galeraSSTEnabled: true}"))
	ns.EventuallySet("orders").Should(BeReleased())
	for _, name := range []string{"orders-server-tls", "orders-client-tls"} {
		ns.Expect(pemutil.ParseCertificate(ns.Data(name)["tls.crt"])).To(HaveField("ExtKeyUsage", HaveLen(2)), name)
	}
}

// A replica would be refused with any other.
func TestAMariaDBsPasswordFollowsItsReference(t *testing.T) {
	t.Parallel()
	ns := maria.start(t, maria.generatingSet(), maria.bareDatabase(withReplication))
	password := ns.Data("orders-repl-password")["password"]
	ns.Apply(maria.bareDatabase(withReplication, "replication: {replica: {replPasswordSecretKeyRef: {name: renamed, key: secret, generate: true}}}"))
	ns.EventuallyData("renamed").Should(HaveKeyWithValue("secret", password))
	ns.expectStatefulSetBack()
}
