package certificate

import (
	"cmp"
	"crypto/x509"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	defaultDuration = 90 * 24 * time.Hour
	maxCommonName   = 64
)

// request says what a Secret's next certificate should be. current may be nil.
func (m *Manager) request(s *state.Secret, current *pki.Bundle) pki.Request {
	request := pki.Request{IPAddresses: slices.Clone(s.TLS.IPAddresses), Usages: s.TLS.Usages, Key: s.TLS.Key}
	if len(request.Usages) == 0 {
		request.Usages = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	}
	if s.Spec != nil && s.Spec.TLS != nil && s.Spec.TLS.Duration != nil {
		request.Duration = s.Spec.TLS.Duration.Duration
	} else if !m.signer.remote {
		request.Duration = defaultDuration
	}
	names := slices.Concat(s.TLS.DNSNames, s.TLS.IssueNames)
	if current != nil && s.Record.Inherited {
		// Clients may depend on names, and on a kind of key, that no spec records.
		leaf := current.Leaf()
		request.Key.Algorithm = cmp.Or(request.Key.Algorithm, leaf.PublicKeyAlgorithm)
		names = append(names, leaf.DNSNames...)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
	}
	if s.TLS.IssueRSA {
		request.Key.Algorithm = cmp.Or(request.Key.Algorithm, x509.RSA)
	}
	for _, name := range names {
		switch ip := net.ParseIP(name); {
		case ip == nil && !slices.Contains(request.DNSNames, name):
			request.DNSNames = append(request.DNSNames, name)
		case ip != nil && !slices.ContainsFunc(request.IPAddresses, ip.Equal):
			request.IPAddresses = append(request.IPAddresses, ip)
		}
	}
	request.Subject = m.subject(s, current, request)
	return request
}

// subject takes O, OU and DC from the first source that has any.
func (m *Manager) subject(s *state.Secret, current *pki.Bundle, request pki.Request) pki.Subject {
	var running, peer, inherited pki.Subject
	if current != nil && s.IsMember() && m.Presence.Runs {
		// Members restart one by one, and would not recognise the first with a new subject.
		running = current.Subject()
	}
	if s.IsMember() && m.members() != nil {
		peer = m.members().Subject()
	}
	if current != nil && (s.Record.Inherited || s.IsMember()) {
		inherited = current.Subject()
	}
	var subject pki.Subject
	for _, subject = range []pki.Subject{running, s.TLS.Subject, peer, inherited, s.TLS.IssueSubject} {
		if subject.Membership() != "" {
			break
		}
	}
	if !s.Record.Inherited && s.Record.Issuer != m.signer.id {
		inherited.CommonName = ""
	}
	subject.CommonName = cmp.Or(s.TLS.Subject.CommonName, inherited.CommonName, m.hostAsName(s, request.DNSNames),
		s.TLS.IssueSubject.CommonName, m.fallbackName(s, current, request))
	return subject
}

// hostAsName picks a CN for a remote issuer, which may apply the same rules to it as to the DNS names.
func (m *Manager) hostAsName(s *state.Secret, names []string) string {
	if !m.signer.remote || slices.Contains(names, s.TLS.IssueSubject.CommonName) {
		return ""
	}
	for _, name := range names {
		if len(name) <= maxCommonName && name != "localhost" && !strings.HasPrefix(name, "*") {
			return name
		}
	}
	return ""
}

// fallbackName is the CN of a certificate that has no plain host name to go by. A remote issuer may refuse
// any CN that is not among the DNS names, so it gets the Secret's name only if nothing else will do.
func (m *Manager) fallbackName(s *state.Secret, current *pki.Bundle, request pki.Request) string {
	own := commonName(s.Name)
	// A server may know its client by a CN that this issuer has granted.
	wasGranted := current != nil && s.Record.Issuer == m.signer.id && current.Subject().CommonName == own
	if !m.signer.remote || wasGranted || len(request.DNSNames)+len(request.IPAddresses) == 0 {
		return own
	}
	for _, name := range request.DNSNames {
		if len(name) <= maxCommonName {
			return name
		}
	}
	if m.Issuer.NeedsCommonName {
		return own
	}
	return ""
}

func commonName(name string) string { return name[:min(len(name), maxCommonName)] }

// requirement is what a certificate must satisfy to count as the answer to a request.
func (m *Manager) requirement(s *state.Secret, request pki.Request) pki.Requirement {
	want := s.TLS.Requirement
	// A remote issuer may have a subject of its own, which will do unless the entry asks for one.
	if !m.signer.remote {
		want.Subject = request.Subject
	}
	// Until the database arrives its names are a guess, which is no reason to reissue.
	if m.Database == nil || m.Database.Exists() {
		want.DNSNames, want.IPAddresses = request.DNSNames, request.IPAddresses
	}
	return want
}
