package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

func TestPostgreSQLGoesThroughARotationUnharmed(t *testing.T) {
	db := postgreSQL{gated(t)}
	db.start("orders-issued", delivered)
	old, traffic := db.roots("orders-tls"), db.startTraffic("orders-tls", db.insert)

	issued := underNewRoot()
	db.PutSecret("orders-issued", issued)
	db.expectRolls(3)

	db.expectNoHarm(traffic, db.records)
	db.expectOneNewRoot(old, "orders-tls")
	db.Expect(db.Data("orders-tls")).To(Equal(issued))
}

func TestPostgreSQLFailsIfItsCAIsSwappedInOneStep(t *testing.T) {
	db := postgreSQL{gated(t)}
	db.start("orders-tls", inPlace)
	traffic := db.startTraffic("orders-tls", db.insert)
	client := db.client()

	db.PutSecret("orders-tls", underNewRoot())
	db.Eventually(db.set).Should(needConsent())
	// The kubelet brings the swapped files to the running pod, which does not load them.
	db.Eventually(db.mounted).Should(BeEquivalentTo(db.Data("orders-tls")["tls.crt"]))
	db.Consistently(func() (string, error) { return db.query(ctx, client, "select 1") }).Should(Equal("1"))
	// A client that has taken its own certificate from the swapped Secret is beyond help.
	db.expectTLSFailure(traffic)

	db.consent()
	db.expectRolls(1)
	db.Eventually(func() error {
		_, err := db.query(ctx, client, "select 1")
		return err
	}).Should(MatchError(MatchRegexp(tlsFailure.String())))
}

// underNewRoot returns a certificate for the host orders and the user postgres. Every root has the
// same subject, as when cert-manager renews a CA.
func underNewRoot() data {
	root := testpki.Root("company")
	return root.Leaf("postgres", testpki.Names("orders")).Data(root)
}

// postgreSQL is a real server in a StatefulSet. It and its clients each verify the other's name.
type postgreSQL struct{ *namespace }

// postgresServer serves for a while before it is ready, so that a client gets to write in every step.
const postgresServer = `
{apiVersion: v1, kind: Service, metadata: {name: orders}, spec: {selector: {app: orders}, clusterIP: None, publishNotReadyAddresses: true}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: orders}, spec: {
	serviceName: orders, selector: {matchLabels: {app: orders}},
	template: {metadata: {labels: {app: orders, certlatch.io/set: orders}}, spec: {
		securityContext: {fsGroup: 26},
		containers: [{
			name: postgres, image: ` + postgresImage + `,
			args: [--ssl=on, --ssl_cert_file=/etc/tls/tls.crt, --ssl_key_file=/etc/tls/tls.key, --ssl_ca_file=/etc/tls/ca.crt],
			env: [
				{name: PGDATA, value: /data/pgdata},
				{name: POSTGRES_HBA, value: hostssl all all all scram-sha-256 clientcert=verify-full},
				{name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: orders-admin, key: password}}}],
			readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 2, timeoutSeconds: 10, successThreshold: 5},
			volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /etc/tls}]}],
		volumes: [{name: tls, secret: {secretName: orders-tls, defaultMode: 0440}}]}},
	volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`

func (db postgreSQL) start(source, entry string) {
	db.PutSecret(source, underNewRoot())
	db.Apply(secretSet("StatefulSet", secrets(entry, "{name: orders-admin, role: password, source: Generate, keys: [{name: password}]}"), withBundle), postgresServer)
	db.awaitSettled(1)
	db.Eventually(db.query).WithArguments(ctx, db.client(), "create table records (number int)").Should(Equal("CREATE TABLE"))
	db.Expect(db.query(ctx, postgres.Client{CA: db.bundle()}, "select 1")).Error().To(MatchError(ContainSubstring("requires a valid client certificate")))
}

// mounted returns the certificate that the pod has among its files.
func (db postgreSQL) mounted() (string, error) {
	return db.Kubectl(ctx, "", "exec", "--namespace", db.Name, "orders-0", "--", "cat", "/etc/tls/tls.crt")
}

func (db postgreSQL) client() postgres.Client {
	return postgres.Client{CA: db.bundle(), TLS: db.Data("orders-tls")}
}

func (db postgreSQL) query(ctx context.Context, client postgres.Client, statement string) (string, error) {
	client.Host, client.Password = "orders", string(db.Data("orders-admin")["password"])
	return client.Query(ctx, statement, "LOCALDOMAIN="+db.Name+".svc.cluster.local")
}

func (db postgreSQL) insert(ctx context.Context, a attempt) (bool, error) {
	_, err := db.query(ctx, postgres.Client{CA: a.ca, TLS: a.tls}, fmt.Sprintf("insert into records values (%d)", a.record))
	return err == nil, err
}

func (db postgreSQL) records() (records []int, err error) {
	list, err := db.query(ctx, db.client(), "select json_agg(number) from records")
	if err == nil {
		err = json.Unmarshal([]byte(list), &records)
	}
	return records, err
}
