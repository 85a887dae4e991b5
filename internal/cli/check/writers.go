package check

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
)

// The controller cannot see git, so conflicts with what git applies are found only here.

// checkGitWriter reports data in git for a Secret that the set writes.
func (it *subject) checkGitWriter(entry state.Entry, status v1alpha1.SecretStatus) []report.Finding {
	for _, s := range it.namespace.supplies[entry.Name] {
		cause := "SecretSet " + it.Set.Name + " writes it"
		fix := "remove it from the files, or list it with source: External and no from"
		switch owner := v1alpha1.Owner(s.secret.Annotations[v1alpha1.OwnerAnnotation]); {
		case !s.inGit():
			continue
		case owner == v1alpha1.OwnerCertlatch:
			cause = "it is annotated for certlatch to adopt"
			fix = "keep only its metadata in the files once it is adopted, " +
				"or set " + v1alpha1.OwnerAnnotation + ": external"
		case owner != "" || (!entry.Writes() && status.Owner != v1alpha1.OwnerCertlatch):
			continue
		}
		return []report.Finding{s.locate(report.Errorf(v1alpha1.ReasonOwnershipConflict,
			"Secret %s/%s: %s, but its data is in the files too, "+
				"so each sync would undo certlatch's writes or be refused; %s",
			it.Set.Namespace, entry.Name, cause, fix))}
	}
	return nil
}

// checkSupplies reports a manifest that would be refused, and two that write the same Secret.
func (n *namespace) checkSupplies(secret string) []report.Finding {
	var findings []report.Finding
	var first *supply
	for _, s := range n.supplies[secret] {
		findings = append(findings, s.faults...)
		switch {
		case s.shares:
		case first == nil:
			first = s
		default:
			return append(findings, s.locate(report.Errorf(v1alpha1.ReasonOwnershipConflict,
				"Secret %s/%s: both %s and %s (%s:%d) write it; remove one, or give each a Secret of its own",
				n.name, secret, s, first, first.File, first.Line(""))))
		}
	}
	return findings
}
