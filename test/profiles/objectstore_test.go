package profiles

import (
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// The plugin is installed after the controller has started, and after the Cluster.
func TestAClusterWaitsForItsObjectStoreAndTheSecretsOfThat(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.CloudNativePG)
	const plugin = "plugins: [{name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: archive}}]"
	ns.Apply(s.generatingSet(), s.bareDatabase(plugin))
	ns.EventuallySet("orders").Should(And(BeReady(), beHeld("WaitingForResource", "ObjectStore archive")))

	ns.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: objectstores.barmancloud.cnpg.io}, spec: {
		group: barmancloud.cnpg.io, scope: Namespaced, names: {kind: ObjectStore, plural: objectstores}, versions: [{
		name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	store := func(secret string) string {
		return `{apiVersion: barmancloud.cnpg.io/v1, kind: ObjectStore, metadata: {name: archive},
			spec: {configuration: {s3Credentials: {secretAccessKey: {name: ` + secret + `, key: secret}}}}}`
	}
	ns.Eventually(ns.TryApply).WithArguments(store("archive-logn")).Should(Succeed())
	ns.Apply(SecretManifest("archive-login", "secret: Jq4vN8xwT2mK"))
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "archive-logn", "secretAccessKey of ObjectStore archive"))
	ns.expectNothingMade(s)

	ns.Apply(store("archive-login"))
	ns.EventuallySet("orders").Should(BeReleased())

	// The release is for good.
	ns.Delete(ns.Parse(store("archive-login"))[0])
	ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveLen(1))))
}
