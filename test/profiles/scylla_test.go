package profiles

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func TestScyllaWaitsForWhatItsPodsMountAndNothingElse(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.Scylla)
	resource := ns.Apply(s.bareDatabase(`alternator: {servingCertificate: {type: UserManaged, userManagedOptions: {secretName: unread}}},
		datacenter: {racks: [{name: a, members: 1, storage: {capacity: 1Gi}, resources: {limits: {cpu: 1, memory: 1Gi}},
			volumes: [{name: a, secret: {secretName: server}}, {name: b, secret: {secretName: agent}}, {name: c, secret: {secretName: unmounted}}],
			volumeMounts: [{name: a, mountPath: /a}], agentVolumeMounts: [{name: b, mountPath: /b}]}]}`))
	ns.Apply(s.generatingSet(), SecretManifest("server", "a: b"), SecretManifest("agent", "a: b"))
	ns.awaitRunning()

	db, template := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: s.Kind.Kind})).Read(resource), ns.workloads()[0]
	var mounted, awaited []string
	for _, volume := range template.Spec.Volumes {
		if secret := volume.Secret; secret != nil && !ptr.Deref(secret.Optional, false) && !db.OwnedByOperator(secret.SecretName) {
			mounted = append(mounted, secret.SecretName)
		}
	}
	for _, secret := range ns.Set("orders").Status.Secrets {
		awaited = append(awaited, secret.Name)
	}
	ns.Expect(mounted).To(ConsistOf("server", "agent", "orders-alternator-local-serving-certs"))
	ns.Expect(awaited).To(ConsistOf(mounted))
	ns.Expect(db.IsMember(template.Labels, "StatefulSet")).To(BeTrue())
}

func TestScyllaMakesNoTokenWhileItsAgentConfigIsMissing(t *testing.T) {
	t.Parallel()
	ns, s := ungated(t), subjectOf(operators.Scylla)
	ns.Apply(s.bareDatabase())
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
	ns.Consistently(ns.Data).WithArguments("orders-auth-token").Should(BeEmpty())
}
