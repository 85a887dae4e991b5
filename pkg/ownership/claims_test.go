package ownership_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/pkg/ownership"
)

func TestAnOperatorsCertificateIsKnownByItsLabel(t *testing.T) {
	for managedBy, want := range map[string]ownership.Action{"db-operator": ownership.Read, "Helm": ownership.Refuse, "": ownership.Refuse} {
		certificate := &unstructured.Unstructured{}
		certificate.SetLabels(map[string]string{"app.kubernetes.io/managed-by": managedBy})
		NewWithT(t).Expect(ownership.Decide(ownership.Facts{
			Writes: true, Yields: true, Started: true, Secret: writtenBy("cert-manager", ""),
			Operator: ownership.Operator{Kind: "Database", Manager: "db-operator", ManagedBy: "db-operator"},
			Claims:   []ownership.Claim{ownership.ClaimKinds()[0].Read(certificate)},
		}).Action).To(Equal(want), managedBy)
	}
}
