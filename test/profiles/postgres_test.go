package profiles

import (
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

func TestPostgreSQLAcceptsTheSecretsOfCloudNativePG(t *testing.T) {
	RequiresPrograms(t, "initdb")
	t.Parallel()
	ns := gated(t)
	ns.Apply(ExampleFile("cloudnativepg/database"), subjectOf(operators.CloudNativePG).generatingSet())
	ns.awaitRunning()
	data := func(name string) map[string][]byte { return ns.Data("orders-" + name) }
	start := func(config postgres.Config) *postgres.Server {
		config.TLS = data("server-tls")
		server, err := postgres.Start(ctx, config)
		ns.OK(err)
		t.Cleanup(server.Stop)
		return server
	}

	owner := data("owner")
	server := start(postgres.Config{User: string(owner["username"]), Password: string(owner["password"])})
	app := postgres.Client{CA: data("server-ca")["ca.crt"], Password: string(owner["password"])}
	for _, app.Host = range []string{"orders-rw", "orders-ro." + ns.Name, "orders-r." + ns.Name + ".svc.cluster.local"} {
		ns.Expect(server.Query(ctx, app, "select current_user")).To(Equal("orders"))
	}
	app.Host = "carts-rw"
	ns.Expect(server.Query(ctx, app, "select 1")).Error().To(MatchError(ContainSubstring("does not match host name")))

	server = start(postgres.Config{User: "streaming_replica", ClientCA: data("client-ca")["ca.crt"]})
	replica := postgres.Client{Host: "orders-rw", CA: app.CA, TLS: data("replication-tls")}
	ns.Expect(server.Query(ctx, replica, "select current_user")).To(Equal("streaming_replica"))
	replica.TLS = data("server-tls")
	ns.Expect(server.Query(ctx, replica, "select 1")).Error().To(HaveOccurred())
}
