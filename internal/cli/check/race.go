package check

import (
	"slices"

	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
)

// checkRace reports a Secret that the operator makes up if it looks before the real one is there.
func (it *subject) checkRace(secret string) []report.Finding {
	isInvented := slices.ContainsFunc(it.needsOf(secret), func(n profile.Need) bool { return n.Invented })
	if it.set != nil || !isInvented || it.isHeld() || it.Database.Parent.Name != "" {
		return nil
	}
	for _, s := range it.namespace.supplies[secret] {
		if isStub := s.claim == nil && s.shares; !isStub && !s.merges && !it.comesAfter(s) {
			return []report.Finding{s.locate(report.Errorf(reasonRacesOperator,
				"Secret %s/%s: %s writes it, but the operator of %s makes up its own if it looks first, "+
					"and nothing holds it until then; give the database a SecretSet with certlatch init -f",
				it.namespace.name, secret, s, it.Database))}
		}
	}
	return nil
}

// comesAfter reports whether the database is applied only once a supply's Secret exists.
func (it *subject) comesAfter(s *supply) bool {
	in, database := it.namespace.input, order.DatabaseRef(it.Database)
	if in.order.Behind(order.RefOf(&s.Unstructured)).Has(database) {
		return true
	}
	if s.claim != nil {
		return false
	}
	// Every tool applies Secrets before custom resources. Of two targets, the order is known only under deployers.
	ofSecret, ofDatabase := in.targets[s.Object], in.targets[it.database]
	return ofSecret == ofDatabase || ofSecret.Deployer == nil || ofDatabase.Deployer == nil ||
		in.order.Behind(order.RefOf(&ofSecret.Deployer.Unstructured)).Has(database)
}
