package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/pull"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// maxPullFindings limits the findings for one database.
const maxPullFindings = 8

// logins is what the files of a namespace have for pulling images.
type logins struct {
	pull.Secrets
	// linked has, for each Secret, a ServiceAccount that it is linked to.
	linked map[string]string
}

func (n *namespace) readLogins() logins {
	found := logins{Secrets: pull.Read(n.Secrets), linked: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(n.ServiceAccounts)) {
		for _, ref := range n.ServiceAccounts[name].ImagePullSecrets {
			found.linked[ref.Name] = cmp.Or(found.linked[ref.Name], name)
		}
	}
	return found
}

// accounts returns the ServiceAccounts that concern the subject. Links are often made by hand, so if
// the pods' account is not among the files, it is given the assumed Secrets that no other account has.
func (it *subject) accounts(assumed []string) pull.Accounts {
	n := it.namespace
	accounts := pull.Accounts{}
	names := snapshot.WantedBy(it.Set, it.Database, nil).ServiceAccounts
	var links []corev1.LocalObjectReference
	for _, secret := range assumed {
		if account := n.pulls.linked[secret]; account != "" {
			names = append(names, account)
		} else {
			links = append(links, corev1.LocalObjectReference{Name: secret})
		}
	}
	if it.Database != nil {
		for _, pod := range it.Database.Pods {
			name := cmp.Or(pod.ServiceAccount, "default")
			names = append(names, name)
			accounts[name] = &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}, ImagePullSecrets: links}
		}
	}
	for _, name := range names {
		if account := n.ServiceAccounts[name]; account != nil {
			accounts[name] = account
		}
	}
	return accounts
}

func (it *subject) listedPullSecrets() []string {
	var names []string
	for _, entry := range it.Set.Spec.Secrets {
		if entry.Role == v1alpha1.RolePullSecret {
			names = append(names, string(entry.Name))
		}
	}
	return names
}

// checkPulls judges the pull secrets among the files that the set does not list, as if it did.
func (it *subject) checkPulls() []report.Finding {
	if it.database == nil {
		return nil
	}
	n := it.namespace
	var findings []report.Finding
	pods := it.accounts(slices.Sorted(maps.Keys(n.pulls.Usable))).NewPods(it.Database.Pods)
	for _, pod := range pods {
		diagnosis := n.pulls.Diagnose(pod, pods)
		// A Secret that the files do not show may have a login for any image.
		hidden := slices.ContainsFunc(diagnosis, func(f pull.Finding) bool { return f.Problem == pull.Missing })
		linksAssumed := len(pod.PullSecrets) == 0 && n.ServiceAccounts[pod.ServiceAccount] == nil
		for _, f := range diagnosis {
			severity, reason := gravityOfPull(f.Problem)
			switch {
			case it.listedAt(f.Secret) >= 0:
				continue
			case f.Problem == pull.Unusable:
			case hidden && reason == v1alpha1.ReasonPullSecretMismatch:
				continue
			case len(findings) >= maxPullFindings:
				return findings
			case linksAssumed && n.pulls.linked[f.Secret] == "":
				severity = report.Note
			}
			findings = append(findings,
				n.supplies[f.Secret][0].locate(report.New(severity, reason, "Secret %s/%s: %s", n.name, f.Secret, f)))
		}
	}
	return findings
}

// gravityOfPull is how the controller reports a problem of a pull secret that a new database's set lists.
func gravityOfPull(problem pull.Problem) (_ report.Severity, reason string) {
	switch problem {
	case pull.Unusable, pull.Mangled:
		return report.Error, v1alpha1.ReasonInvalidSecret
	case pull.Ambiguous:
		return report.Warning, v1alpha1.ReasonInvalidSecret
	default:
		return report.Warning, v1alpha1.ReasonPullSecretMismatch
	}
}
