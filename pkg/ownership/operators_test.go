package ownership_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
)

func writtenBy(manager, metadata string) *corev1.Secret {
	secret := &corev1.Secret{}
	text := "{managedFields: [{manager: " + manager + `, fieldsV1: {"f:data": {"f:key": {}}}}], ` + metadata + "}"
	must.Do(yaml.Unmarshal([]byte(text), &secret.ObjectMeta))
	return secret
}

func TestK8ssandrasCopiesAreNeverOurs(t *testing.T) {
	g := NewWithT(t)
	const marks = "certlatch.io/set: orders, k8ssandra.io/replicated-by: k8ssandracluster-controller"
	original := writtenBy("certlatch", "labels: {"+marks+"}")
	g.Expect(ownership.Protected(original, "orders")).To(BeTrue())
	g.Expect(ownership.Decide(ownership.Facts{Set: "orders", Writes: true, Secret: original}).Action).To(Equal(ownership.Take))

	for _, copied := range []*corev1.Secret{
		writtenBy("anyone", "labels: {"+marks+", k8ssandra.io/replicated-secret-name: shop.orders}"),
		writtenBy("manager", "labels: {"+marks+"}"),
		writtenBy("manager", "labels: {"+marks+"}, annotations: {certlatch.io/owner: certlatch}"),
	} {
		g.Expect(ownership.Protected(copied, "orders")).To(BeFalse())
		g.Expect(ownership.Decide(ownership.Facts{Set: "orders", Secret: copied})).To(Equal(ownership.Verdict{Action: ownership.Read}))
		g.Expect(ownership.Decide(ownership.Facts{Set: "orders", Writes: true, Secret: copied})).To(
			And(HaveField("Action", ownership.Refuse), HaveField("Why", ContainSubstring("K8ssandra copies it here"))))
	}
}

func TestAnOperatorWithoutAManagerIsKnownByItsMarks(t *testing.T) {
	operator := ownership.Operator{Kind: "Cluster", Group: "postgresql.cnpg.io", ManagedBy: "cloudnative-pg"}
	const labelled = "labels: {app.kubernetes.io/managed-by: cloudnative-pg}"
	owned := func(group string) string {
		return "ownerReferences: [{apiVersion: " + group + "/v1, kind: Cluster, controller: true}]"
	}
	for name, tc := range map[string]struct {
		secret *corev1.Secret
		want   ownership.Action
	}{
		"its owner reference":      {writtenBy("manager", owned("postgresql.cnpg.io")), ownership.Refuse},
		"its label and manager":    {writtenBy("manager", labelled), ownership.Refuse},
		"another group's Cluster":  {writtenBy("manager", owned("cluster.x-k8s.io")), ownership.Read},
		"some other manager":       {writtenBy("manager", ""), ownership.Read},
		"its label after a backup": {writtenBy("velero", labelled), ownership.Read},
	} {
		NewWithT(t).Expect(ownership.Decide(ownership.Facts{Secret: tc.secret, Operator: operator}).Action).To(Equal(tc.want), name)
	}
}
