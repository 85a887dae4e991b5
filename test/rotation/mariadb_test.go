package rotation

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/mariadb"
	"github.com/certlatch/certlatch/test/internal/node"
)

// mariaDB is a real server behind the operator or its stand-in.
type mariaDB struct{ *namespace }

func TestMariaDBServesOnWhatWasGenerated(t *testing.T) {
	const image = "registry.invalid/mariadb:10.11"
	db := mariaDB{gated(t)}
	Requires(t, mariadb.IsInstalled(), "MariaDB")
	node.Push(image, mariadb.Image())(ctx, kube.Cluster)
	db.applyOperated(ExampleFile("mariadb/database", "spec:", "spec:\n  image: "+image))
	// With a trust bundle, each step of the rotation would wait for the kubelet.
	db.Apply(secretSet("MariaDB", generateAll))
	db.awaitSettled(1)

	db.expectAnswer("orders", "orders-owner", "CREATE TABLE IF NOT EXISTS orders.records SELECT 42 AS number", "")
	db.expectAnswer("root", "orders-root", "SELECT variable_value FROM information_schema.session_status WHERE variable_name = 'ssl_version'", "TLSv1.3")
	plain, guessing := db.client("root", "orders-root"), db.client("root", "orders-owner")
	plain.CA = nil
	db.Expect(plain.Query(ctx, "SELECT 1")).Error().To(MatchError(MatchRegexp("insecure transport|Access denied")))
	db.Expect(guessing.Query(ctx, "SELECT 1")).Error().To(MatchError(ContainSubstring("Access denied")))

	// The server lets this user in only with the client certificate.
	db.expectAnswer("root", "orders-root", "CREATE USER reader IDENTIFIED BY '' REQUIRE SUBJECT '/CN=orders-client'; GRANT SELECT ON orders.* TO reader", "")
	db.expectAnswer("reader", "none", "SELECT number FROM orders.records", "42")

	// The operator logs in with the root password, so its loss would end all management.
	db.Delete(&corev1.Secret{ObjectMeta: db.Meta("orders-root")})
	old := db.roots("orders-server-ca")
	db.request(v1alpha1.RotateAnnotation, "1")
	db.Eventually(db.roots).WithArguments("orders-server-ca").Should(HaveExactElements(Not(BeElementOf(old))))
	db.awaitSettled(1)
	db.expectAnswer("reader", "none", "SELECT number FROM orders.records", "42")
	db.expectAnswer("root", "orders-root", "SELECT 1", "1")

	former := []mariadb.Client{db.client("root", "orders-root"), db.client("orders", "orders-owner")}
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --passwords orders-root --passwords orders-owner --wait")
	db.expectAnswer("root", "orders-root", "SELECT 1", "1")
	db.expectAnswer("orders", "orders-owner", "SELECT number FROM orders.records", "42")
	for _, client := range former {
		db.Eventually(func() error {
			_, err := client.Query(ctx, "SELECT 1")
			return err
		}).Should(MatchError(ContainSubstring("Access denied")))
	}
}

func (db mariaDB) client(user, secret string) mariadb.Client {
	return mariadb.Client{
		Host: "orders." + db.Name + ".svc", User: user, Password: string(db.Data(secret)["password"]),
		CA: db.Data("orders-server-ca")["ca.crt"], TLS: db.Data("orders-client-tls"),
	}
}

func (db mariaDB) expectAnswer(user, secret, statements, answer string) {
	db.T.Helper()
	db.Eventually(func() (string, error) { return db.client(user, secret).Query(ctx, statements) }).Should(Equal(answer))
}
