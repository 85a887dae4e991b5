package rotation

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/rabbitmq"
)

const rabbitImage = "registry.invalid/rabbitmq"

// oneRabbit suits the distribution's RabbitMQ, which is older than the operator's startup probe.
const oneRabbit = `{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: orders}, spec: {
	image: ` + rabbitImage + `, delayStartSeconds: 0, terminationGracePeriodSeconds: 10, resources: {},
	tls: {secretName: orders-tls, caSecretName: orders-tls, disableNonTLSListeners: true},
	rabbitmq: {additionalConfig: "ssl_options.fail_if_no_peer_cert = true\ncluster_formation.peer_discovery_backend = classic_config\n"},
	override: {statefulSet: {spec: {template: {spec: {containers: [{name: rabbitmq, startupProbe: {tcpSocket: {port: 5671}, failureThreshold: 30}}]}}}}}}}`

func TestRabbitMQServesOnWhatWasGenerated(t *testing.T) {
	ns := gated(t)
	Requires(t, rabbitmq.IsInstalled(), "RabbitMQ")
	node.Push(rabbitImage, rabbitmq.Image())(ctx, kube.Cluster)
	ns.applyOperated(oneRabbit)
	ns.Apply(secretSet("RabbitmqCluster", generateAll, withBundle, secrets("{name: orders-client, role: tls, source: Generate, tls: {dnsNames: [checkout]}}")))
	ns.awaitSettled(1)

	client := func() rabbitmq.Client {
		return rabbitmq.Client{URI: string(ns.Data("orders-default-user")["connection_string"]), CA: ns.bundle(), TLS: ns.Data("orders-client")}
	}
	publish := func() (int, error) { return client().Publish(ctx, "records") }
	ns.Eventually(publish).Should(BeZero())
	anonymous, guessing := client(), client()
	anonymous.TLS = nil
	guessing.URI = strings.Replace(guessing.URI, "@", "x@", 1)
	ns.Expect(anonymous.Publish(ctx, "records")).Error().To(HaveOccurred())
	ns.Expect(guessing.Publish(ctx, "records")).Error().To(MatchError(ContainSubstring("username or password not allowed")))
	ns.Expect(ns.Kubectl(ctx, "", "exec", "--namespace", ns.Name, "orders-server-0", "--", "cat", "/var/lib/rabbitmq/.erlang.cookie")).
		To(HaveSuffix(string(ns.ExistingSecret("orders-erlang-cookie").Data[".erlang.cookie"])))
	ns.Expect(ns.writes()).To(ContainElements("secrets/orders-default-user", "secrets/orders-erlang-cookie"))

	// The server keeps its first user, so a new password would let nobody in.
	ns.Delete(&corev1.Secret{ObjectMeta: ns.Meta("orders-default-user")})
	ns.request(v1alpha1.RenewAnnotation, "1")
	ns.expectRolls(1)
	ns.Eventually(publish).Should(Equal(1))

	// The operator owns the Secret, which therefore goes with the cluster.
	before := ns.Secret("orders-default-user")
	ns.Delete(ns.Parse(oneRabbit)[0])
	ns.EventuallySecret(before.Name).ShouldNot(HaveField("UID", before.UID))
	ns.Apply(oneRabbit)
	ns.EventuallyData(before.Name).Should(Equal(before.Data))
}
