package content

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
)

func pullSecretRole() role {
	return role{
		name:          v1alpha1.RolePullSecret,
		check:         checkPullSecret,
		secretType:    pullSecretType,
		readsAccounts: true,
	}
}

func checkPullSecret(p Provider, s *state.Secret, data state.Data) Verdict {
	return Verdict{Outcome: p.Weigh(&s.Entry, credentials.Check(data, s.Keys)...).And(checkLogins(p, s, data))}
}

// checkLogins holds a database only for a Secret that no kubelet could use, or for a mangled login
// that its images depend on. One that does not fit the pods is a warning, since nodes may have
// credentials of their own.
func checkLogins(p Provider, s *state.Secret, data state.Data) state.Outcome {
	logins, fault := pull.Parse(TypeOf(s, data), data)
	if fault != nil {
		return p.Weigh(&s.Entry, fault)
	}
	var pods []profile.Pod
	if p.Database != nil && p.Database.Exists() {
		pods = p.Database.Pods
	}
	var images []profile.Image
	for _, pod := range pods {
		images = append(images, pod.Images...)
	}
	if mangled := p.Weigh(&s.Entry, logins.Mistakes(images)...); mangled.Objects() {
		return mangled
	}
	if doubt := logins.Doubt(images); doubt != nil {
		return state.Warning(v1alpha1.ReasonInvalidSecret, "%s", doubt)
	}
	var accounts []corev1.ServiceAccount
	for _, account := range p.ServiceAccounts {
		if account != nil {
			accounts = append(accounts, *account)
		}
	}
	if mismatch := logins.Judge(s.Name, pods, accounts); mismatch != nil {
		return state.Warning(v1alpha1.ReasonPullSecretMismatch, "%s", mismatch)
	}
	return state.Outcome{}
}

func pullSecretType(data state.Data) corev1.SecretType {
	switch {
	case len(data[corev1.DockerConfigJsonKey]) > 0:
		return corev1.SecretTypeDockerConfigJson
	case len(data[corev1.DockerConfigKey]) > 0:
		return corev1.SecretTypeDockercfg
	}
	return ""
}
