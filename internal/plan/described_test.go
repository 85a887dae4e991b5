package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

const generateK8ssandra = "database: {kind: K8ssandraCluster, name: db}, unlisted: Generate, freeze: {timeout: 0s}"

func withSidecar(key string) string {
	return "cassandra: {datacenters: [{metadata: {name: dc}}], containers: [{name: sidecar, env: [{name: A, valueFrom: {secretKeyRef: {name: db-superuser, key: " + key + "}}}]}]}"
}

func TestASecretThatASidecarReadsTooIsGenerated(t *testing.T) {
	w := newWorld(t, generateK8ssandra)
	w.setDatabase(withSidecar("password"))
	w.Expect(w.status("db-superuser")).To(And(beValid(), HaveField("Owner", BeEquivalentTo("certlatch"))))

	w = newWorld(t, generateK8ssandra)
	w.setDatabase(`cassandra: {datacenters: [{metadata: {name: dc}}], managementApiAuth: {manual: {clientSecretName: client, serverSecretName: server}}},
		medusa: {serviceProperties: {encryption: {serverSecretName: server}}}`)
	w.Expect(w.status("server")).To(beValid())
	w.Expect(w.data("server")).To(And(HaveLen(3), HaveKeyWithValue("tls.crt", HavePrefix("-----BEGIN CERTIFICATE"))))
}

func TestAKeyThatOnlyASidecarKnowsIsAwaited(t *testing.T) {
	w := newWorld(t, generateK8ssandra)
	w.setDatabase(withSidecar("token"))
	w.Expect(w.status("db-superuser")).To(HaveField("Reason", "WaitingForSecret"))
}

func TestARunningDatabaseKeepsTheWriterOfASecretThatASidecarReads(t *testing.T) {
	w := newWorld(t, "database: {kind: K8ssandraCluster, name: db}, freeze: {timeout: 0s}")
	w.setDatabase(withSidecar("password"))
	w.put("db-superuser", data{"username": []byte("admin"), "password": []byte("kT7wq2vN8x")})
	w.run()
	w.setSpec(generateK8ssandra)
	w.Expect(w.status("db-superuser")).To(And(beValid(), HaveField("Owner", BeEquivalentTo("external"))))
}
