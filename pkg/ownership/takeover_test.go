package ownership_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/pkg/ownership"
)

func TestASecretThatAnOperatorTakesOverStaysItsWriters(t *testing.T) {
	const (
		owned = "ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, controller: true}], "
		// The operator has copied the first from its resource.
		marked     = "annotations: {argocd.argoproj.io/tracking-id: db, certlatch.io/set: db}"
		byOperator = "{manager: manager, fieldsV1: {'f:data': {'f:port': {}}}}"
		byPerson   = "{manager: kubectl, fieldsV1: {'f:data': {'f:password': {}}}}"
	)
	operator := ownership.Operator{Kind: "Database", Group: "example.com", TakesOver: true}
	for name, c := range map[string]struct {
		facts ownership.Facts
		want  ownership.Action
	}{
		"someone else's":               {ownership.Facts{Secret: secret(owned + "managedFields: [" + byPerson + ", " + byOperator + "]")}, ownership.Read},
		"restored with no managers":    {ownership.Facts{Secret: secret(owned)}, ownership.Read},
		"made up by the operator":      {ownership.Facts{Secret: secret(owned + "managedFields: [" + byOperator + "]")}, ownership.Refuse},
		"ours, after the store's loss": {ownership.Facts{Secret: secret(owned + marked), Writes: true}, ownership.Take},
		"ours, and edited": {
			ownership.Facts{Secret: secret(owned + marked), Writes: true, History: ownership.Written, Altered: true, Relied: true}, ownership.Write,
		},
		"with the same marks and no owner": {ownership.Facts{Secret: secret(marked), Writes: true}, ownership.Refuse},
	} {
		t.Run(name, func(t *testing.T) {
			c.facts.Set, c.facts.Operator = "db", operator
			NewWithT(t).Expect(ownership.Decide(c.facts)).To(HaveField("Action", c.want))
		})
	}
}
