// Package content knows what belongs in each Secret. It works out a set's entries, checks data
// against them, and provides what the set generates or copies. Each generic role is one file.
package content

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/certificate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/pki"
)

// role is what a generic role does differently from the others. Any function may be nil. Without
// check or provide, a Secret is treated by what it has: PEM as in role_tls.go, and anything else as
// in role_password.go. So are those with a role of their profile.
type role struct {
	name v1alpha1.Role
	// suits reports whether the role can stand for one of the profile's own, given what that asks.
	suits func(*state.Entry) bool
	// define adds what the role asks of a listed entry, to what the database's needs ask.
	define func(*state.Entry, []profile.Need)
	// check judges data, and provide puts in the record whatever it is missing.
	check   func(Provider, *state.Secret, state.Data) Verdict
	provide func(Provider, *state.Secret) state.Outcome
	// secretType returns the type of a new Secret with this data, or "" to leave that open.
	secretType func(state.Data) corev1.SecretType
	// readsAccounts is set if check needs the ServiceAccounts of the database's pods.
	readsAccounts bool
}

func genericRoles() []role {
	return []role{tlsRole(), passwordRole(), opaqueRole(), keystoreRole(), pullSecretRole(), caRole()}
}

// findRole returns the zero role for any name but those of genericRoles.
func findRole(name v1alpha1.Role) (role, bool) {
	for _, generic := range genericRoles() {
		if generic.name == name {
			return generic, true
		}
	}
	return role{}, false
}

// ReadsAccounts reports whether any of a set's Secrets is checked against ServiceAccounts.
func ReadsAccounts(set *v1alpha1.SecretSet) bool {
	return slices.ContainsFunc(set.Spec.Secrets, func(entry v1alpha1.SecretEntry) bool {
		r, _ := findRole(entry.Role)
		return r.readsAccounts
	})
}

// Provider checks and provides the Secrets of one draft.
type Provider struct {
	*state.Draft
	Certificates *certificate.Manager
}

// Verdict is the result of a check.
type Verdict struct {
	state.Outcome
	// Bundle is nil unless the data has a certificate.
	Bundle *pki.Bundle
	// NextChange is when time alone changes the verdict, or zero.
	NextChange time.Time
	// Doubted is that of state.Decision.
	Doubted bool
}

// Check judges data against a Secret's entry.
func (p Provider) Check(s *state.Secret, data state.Data) Verdict {
	return p.checkAppearance(s, data, p.checkByRole(s, data))
}

func (p Provider) checkByRole(s *state.Secret, data state.Data) Verdict {
	switch r, _ := findRole(s.Role); {
	case s.Inferred != nil:
		return p.checkInferred(s, data)
	case r.check != nil:
		return r.check(p, s, data)
	case s.HasPEM():
		return p.checkPEM(s, data)
	}
	return p.checkValues(s, data)
}

// Provide puts in the record of a Secret that the set writes whatever it is missing.
func (p Provider) Provide(s *state.Secret) state.Outcome {
	provided := p.provideByRole(s)
	derived := p.derive(s)
	s.Record.FromSpec.Keys = templatedKeys(s)
	if !provided.Objects() || (provided.Ready() && provided.Token == "" && !derived.Ready()) {
		return cmp.Or(derived, provided)
	}
	return provided
}

func (p Provider) provideByRole(s *state.Secret) state.Outcome {
	switch r, _ := findRole(s.Role); {
	case s.From != "":
		return p.provideCopy(s)
	case r.provide != nil:
		return r.provide(p, s)
	case s.HasPEM():
		return p.addKeystores(s, p.providePEM(s))
	case s.Generate:
		return p.provideValues(s)
	case s.Record.Due:
		return p.rotatePasswords(s)
	}
	return state.Outcome{}
}

// TypeOf returns the type that a Secret has, or would be created with for this data.
func TypeOf(s *state.Secret, data state.Data) corev1.SecretType {
	if s.Live != nil {
		return s.Live.Type
	}
	var byRole corev1.SecretType
	if r, _ := findRole(s.Role); r.secretType != nil {
		byRole = r.secretType(data)
	}
	return cmp.Or(byRole, s.Type, s.Record.Type, corev1.SecretTypeOpaque)
}
