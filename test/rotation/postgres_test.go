package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

func TestPostgreSQLGoesThroughARotationUnharmed(t *testing.T) {
	db := startPostgreSQL(t, "orders-issued", delivered)
	old, traffic := db.roots("orders-tls"), db.startTraffic("orders-tls", db.insert)

	issued := underNewRoot()
	db.PutSecret("orders-issued", issued)
	db.expectRolls(3)

	db.expectNoHarm(traffic, db.records)
	db.expectOneNewRoot(old, "orders-tls")
	db.Expect(db.Data("orders-tls")).To(Equal(issued))
}

func TestPostgreSQLFailsIfItsCAIsSwappedInOneStep(t *testing.T) {
	db := startPostgreSQL(t, "orders-tls", "{name: orders-tls, role: tls}")
	traffic := db.startTraffic("orders-tls", db.insert)
	client := postgres.Client{Host: "orders", CA: db.bundle(), TLS: db.Data("orders-tls")}

	db.PutSecret("orders-tls", underNewRoot())
	db.Eventually(db.set).Should(needConsent())
	db.Consistently(func() (string, error) { return db.server.Query(ctx, client, "select 1") }).Should(Equal("1"))
	// A client that has taken its own certificate from the swapped Secret is beyond help.
	db.expectTLSFailure(traffic)

	db.consent()
	db.expectRolls(1)
	db.Expect(db.server.Query(ctx, client, "select 1")).Error().To(MatchError(MatchRegexp(tlsFailure.String())))
}

// underNewRoot returns a certificate for the host orders and the user postgres. Every root has the
// same subject, as when cert-manager renews a CA.
func underNewRoot() data {
	root := testpki.Root("company")
	return root.Leaf("postgres", testpki.Names("orders")).Data(root)
}

// postgreSQL is a real server in a StatefulSet. It and its clients each verify the other's name.
type postgreSQL struct {
	*namespace
	server *postgres.Server
}

func startPostgreSQL(t *testing.T, source, entry string) postgreSQL {
	RequiresPrograms(t, "initdb")
	db := postgreSQL{namespace: gated(t), server: must.Get(postgres.Create(ctx, postgres.Config{}))}
	t.Cleanup(db.server.Stop)
	db.runPods(func(ctx context.Context, pod node.Pod) (node.Process, error) {
		files, err := pod.Read("orders-tls")
		if err != nil {
			return node.Process{}, err
		}
		// Restart returns once the server takes connections.
		return node.Process{Probe: alwaysReady, Stop: db.server.Halt},
			db.server.Restart(ctx, postgres.Config{TLS: files, ClientCA: files["ca.crt"], Port: pod.Port})
	})
	db.PutSecret(source, underNewRoot())
	db.Apply(secretSet("StatefulSet", secrets(entry), withBundle), statefulSet(1, "orders-tls"))
	db.awaitSettled(1)
	must.Get(db.query("create table records (number int)"))
	_, err := db.server.Query(ctx, postgres.Client{Host: "orders", CA: db.bundle()}, "select 1")
	db.Expect(err).To(MatchError(ContainSubstring("requires a valid client certificate")))
	return db
}

func alwaysReady(context.Context) error { return nil }

func (db postgreSQL) query(statement string) (string, error) {
	return db.server.Query(ctx, postgres.Client{Host: "orders", CA: db.bundle(), TLS: db.Data("orders-tls")}, statement)
}

func (db postgreSQL) insert(ctx context.Context, a attempt) (bool, error) {
	_, err := db.server.Query(ctx, postgres.Client{Host: "orders", CA: a.ca, TLS: a.tls}, fmt.Sprintf("insert into records values (%d)", a.record))
	return err == nil, err
}

func (db postgreSQL) records() (records []int, err error) {
	list, err := db.query("select json_agg(number) from records")
	if err == nil {
		err = json.Unmarshal([]byte(list), &records)
	}
	return records, err
}
