package oldplan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Accounts names the ServiceAccounts that a set reads. db may be nil.
func Accounts(set *v1alpha1.SecretSet, db *profile.Database) []string {
	var names []string
	if name := vaultAccount(set); name != "" {
		names = append(names, name)
	}
	if hasPullSecret(set) && db != nil {
		// A pull secret is often linked to default, whatever the pods run as.
		names = append(names, "default")
		for _, pod := range db.Pods {
			names = append(names, cmp.Or(pod.ServiceAccount, "default"))
		}
	}
	return names
}

// ReadsAccounts reports whether Accounts may name any for the set.
func ReadsAccounts(set *v1alpha1.SecretSet) bool {
	return vaultAccount(set) != "" || hasPullSecret(set)
}

func hasPullSecret(set *v1alpha1.SecretSet) bool {
	return slices.ContainsFunc(set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool { return e.Role == v1alpha1.RolePullSecret })
}

// checkPullSecret holds a database only for a Secret that no kubelet could use. One that does not
// fit the pods is a warning, since nodes may have credentials of their own.
func (d *decision) checkPullSecret(it *item, data map[string][]byte) result {
	logins, fault := pull.Parse(d.typeOf(it, data), data)
	if fault != nil {
		return d.weigh(it, []*finding.Finding{fault})
	}
	if d.Database == nil || !d.Database.Exists() {
		return result{}
	}
	var accounts []corev1.ServiceAccount
	for _, account := range d.ServiceAccounts {
		if account != nil {
			accounts = append(accounts, *account)
		}
	}
	if mismatch := logins.Judge(it.Name, d.Database.Pods, accounts); mismatch != nil {
		return warning(v1alpha1.ReasonPullSecretMismatch, "%s", mismatch)
	}
	return result{}
}

// typeOf returns the type that the item's Secret has, or would be created with to hold data.
func (d *decision) typeOf(it *item, data map[string][]byte) corev1.SecretType {
	pulls := it.role == v1alpha1.RolePullSecret
	switch {
	case it.live != nil:
		return it.live.Type
	case pulls && len(data[corev1.DockerConfigJsonKey]) > 0:
		return corev1.SecretTypeDockerConfigJson
	case pulls && len(data[corev1.DockerConfigKey]) > 0:
		return corev1.SecretTypeDockercfg
	}
	return cmp.Or(it.secretType, it.record.Type, corev1.SecretTypeOpaque)
}
