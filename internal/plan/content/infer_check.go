package content

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// checkInferred adds the checks of a role that was worked out. Since that may be wrong, they only warn once the
// database has started: it may well run on this very data.
func (p Provider) checkInferred(s *state.Secret, data state.Data) Verdict {
	plain := p.checkValues(s, data)
	if !plain.Ready() {
		return plain
	}
	var passwords []credentials.Key
	for _, name := range s.Inferred.Passwords {
		// An empty one that nothing requires turns a login off.
		if len(data[name]) > 0 {
			passwords = append(passwords, credentials.Key{Name: name, Format: credentials.Text})
		}
	}
	var verdict Verdict
	if s.HasPEM() {
		verdict = p.checkPEM(s, data)
		verdict.Doubted = !verdict.Ready()
		verdict.Message = inOwnKeys(s.Inferred).Replace(verdict.Message)
	}
	if verdict.State == v1alpha1.SecretFaulty {
		verdict.Message += fmt.Sprintf(". If its role is not %s, list it with the role %s", s.Role, v1alpha1.RoleOpaque)
	}
	verdict.Outcome = p.Weigh(&s.Entry, credentials.Check(data, passwords)...).And(verdict.Outcome)
	if p.Started() {
		verdict.Outcome = verdict.AsWarning()
	}
	verdict.Outcome = plain.And(verdict.Outcome)
	return verdict
}

// inOwnKeys has a message about a TLS Secret name the keys that stand for the usual ones.
func inOwnKeys(inferred *state.Inference) *strings.Replacer {
	var pairs []string
	for usual, key := range inferred.Files {
		pairs = append(pairs, usual, key)
	}
	return strings.NewReplacer(pairs...)
}
