package content

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/certificate"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// caRole is a CA that other sets sign with. When it is succeeded, each of them goes through a rotation.
func caRole() role {
	return role{name: v1alpha1.RoleCA, check: checkSharedCA, provide: provideSharedCA}
}

func checkSharedCA(p Provider, s *state.Secret, data state.Data) Verdict {
	ca, fault := pki.OpenAuthority(data, p.Now)
	if fault != nil {
		return Verdict{Outcome: p.Weigh(&s.Entry, fault)}
	}
	return Verdict{Outcome: state.Outcome{Expiry: ca.Expiry()}, NextChange: ca.Expiry().Add(time.Second)}
}

func provideSharedCA(p Provider, s *state.Secret) state.Outcome {
	record := s.Record
	if !s.HasStoredData() {
		if lost := custody.GuardGeneration(p.Draft, s, "its CA"); lost.Objects() {
			return lost
		}
	} else if !record.Due {
		present, err := pki.ParseAuthority(record.Data[pki.CertificateKey], record.Data[pki.PrivateKeyKey])
		// An adopted CA may be an intermediate, which only its own issuer can succeed.
		if err != nil || record.History != ownership.Written {
			return state.Outcome{}
		}
		if due := certificate.SuccessionTime(present.Certificate); p.Now.Before(due) {
			s.RecheckAt(due)
			return state.Outcome{}
		}
	}
	ca, unmade := p.Certificates.GenerateCA(s)
	if !unmade.Ready() {
		return unmade
	}
	if s.HasStoredData() {
		custody.KeepFormer(p.Draft, s)
	}
	record.Type = corev1.SecretTypeTLS
	record.Due = false
	data := state.Data{pki.CertificateKey: ca.Certificate, pki.PrivateKeyKey: ca.Key, pki.TrustKey: ca.Certificate}
	custody.RecordGenerated(p.Draft, s, data)
	return state.Outcome{}
}
