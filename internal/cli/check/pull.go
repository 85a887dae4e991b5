package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// maxPullFindings are told of one database.
const maxPullFindings = 8

// logins is what the files of a namespace have for pulling images.
type logins struct {
	bySecret map[string]pull.Credentials
	// linked has, for each Secret, a ServiceAccount that it is linked to.
	linked map[string]string
}

func (n *namespace) readLogins() logins {
	found := logins{bySecret: map[string]pull.Credentials{}, linked: map[string]string{}}
	for name, secret := range n.Secrets {
		if credentials, fault := pull.Parse(secret.Type, secret.Data); fault == nil {
			found.bySecret[name] = credentials
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Accounts)) {
		for _, ref := range n.Accounts[name].ImagePullSecrets {
			found.linked[ref.Name] = cmp.Or(found.linked[ref.Name], name)
		}
	}
	return found
}

// accounts returns the ServiceAccounts that bear on the subject. Links are often made by hand, so an
// account of the pods that is not among the files is taken to have the given Secrets, but for those
// that the files link elsewhere.
func (it *subject) accounts(assumed []string) map[string]*corev1.ServiceAccount {
	n, accounts := it.namespace, map[string]*corev1.ServiceAccount{}
	names := plan.Accounts(it.Set, it.Database)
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
			names, accounts[name] = append(names, name), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}, ImagePullSecrets: links}
		}
	}
	for _, name := range names {
		if account := n.Accounts[name]; account != nil {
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
	n, logins := it.namespace, it.namespace.pulls
	var findings []report.Finding
	tell := func(severity report.Severity, reason, secret string, fault *finding.Finding) {
		if fault != nil && it.listedAt(secret) < 0 {
			s := n.supplies[secret][0]
			findings = append(findings, report.New(severity, reason, "Secret %s/%s: %s", n.name, secret, fault).At(s.File, s.Line("")))
		}
	}
	candidates := slices.Sorted(maps.Keys(logins.bySecret))
	var accounts []corev1.ServiceAccount
	for _, account := range it.accounts(candidates) {
		accounts = append(accounts, *account)
	}

	for _, pod := range it.Database.Pods {
		given, hidden := pull.SecretsOf(pod, accounts), false
		for _, name := range given {
			if secret := n.Secrets[name]; secret == nil {
				hidden = true
			} else if logins.bySecret[name].Empty() {
				_, fault := pull.Parse(secret.Type, secret.Data)
				tell(report.Error, v1alpha1.ReasonInvalidSecret, name, fault)
			}
		}
		pod.Images = slices.DeleteFunc(slices.Clone(pod.Images), func(image profile.Image) bool {
			// A Secret whose logins cannot be seen may cover any image.
			return hidden || slices.ContainsFunc(given, func(name string) bool { return logins.bySecret[name].Matches(image.Name) })
		})
		guessed := len(pod.PullSecrets) == 0 && n.Accounts[cmp.Or(pod.ServiceAccount, "default")] == nil
		for _, name := range candidates {
			severity := report.Warning
			if guessed && logins.linked[name] == "" {
				severity = report.Note
			}
			if fault := it.missedImage(name, pod, given, accounts); fault != nil {
				tell(severity, v1alpha1.ReasonPullSecretMismatch, name, fault)
			}
			if len(findings) >= maxPullFindings {
				return findings
			}
		}
	}
	return findings
}

// missedImage says why a Secret that seems meant for one of the pod's images does not serve it.
// The pod has only the images that get no login.
func (it *subject) missedImage(secret string, pod profile.Pod, given []string, accounts []corev1.ServiceAccount) *finding.Finding {
	credentials := it.namespace.pulls.bySecret[secret]
	for _, image := range pod.Images {
		switch has := slices.Contains(given, secret); {
		case credentials.Matches(image.Name):
			return pull.Unused(secret, pod, accounts)
		case has && (pull.Unqualified(image.Name) || !it.matchesAny(credentials)):
			return credentials.Mismatch(image)
		}
	}
	return nil
}

func (it *subject) matchesAny(credentials pull.Credentials) bool {
	return slices.ContainsFunc(it.Database.Pods, func(pod profile.Pod) bool {
		return slices.ContainsFunc(pod.Images, func(image profile.Image) bool { return credentials.Matches(image.Name) })
	})
}
