package ownership_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/pkg/ownership"
)

func TestAnOperatorsCertificateIsKnownByItsLabel(t *testing.T) {
	for managedBy, want := range map[string]ownership.Action{"db-operator": ownership.Read, "Helm": ownership.Refuse, "": ownership.Refuse} {
		certificate := claim("Certificate", "{metadata: {labels: {app.kubernetes.io/managed-by: '"+managedBy+"'}}, spec: {secretName: web}}")
		NewWithT(t).Expect(ownership.Decide(ownership.Facts{
			Writes: true, Yields: true, Started: true, Secret: writtenBy("cert-manager", ""),
			Operator: ownership.Operator{Kind: "Database", Manager: "db-operator", ManagedBy: "db-operator"},
			Claims:   []ownership.Claim{certificate},
		}).Action).To(Equal(want), managedBy)
	}
}
