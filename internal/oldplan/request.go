package oldplan

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	defaultDuration = 90 * 24 * time.Hour
	maxCommonName   = 64
)

// request says what the item's next certificate should be. current may be nil.
func (d *decision) request(it *item, current *pki.Bundle) pki.Request {
	request := pki.Request{
		IPAddresses: slices.Clone(it.tls.IPAddresses),
		Usages:      it.tls.Usages,
		Key:         it.tls.Key,
	}
	if !d.signer.remote {
		request.Duration = defaultDuration
	}
	if len(request.Usages) == 0 {
		request.Usages = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	}
	if it.spec != nil && it.spec.TLS != nil && it.spec.TLS.Duration != nil {
		request.Duration = it.spec.TLS.Duration.Duration
	}

	names := slices.Concat(it.tls.DNSNames, it.tls.IssueNames)
	if current != nil && it.record.Inherited {
		// Clients may depend on names, and on a kind of key, that no spec records.
		leaf := current.Leaf()
		names = append(names, leaf.DNSNames...)
		request.Key.Algorithm = cmp.Or(request.Key.Algorithm, leaf.PublicKeyAlgorithm)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
	}
	for _, name := range names {
		switch ip := net.ParseIP(name); {
		case ip == nil && !slices.Contains(request.DNSNames, name):
			request.DNSNames = append(request.DNSNames, name)
		case ip != nil && !slices.ContainsFunc(request.IPAddresses, ip.Equal):
			request.IPAddresses = append(request.IPAddresses, ip)
		}
	}
	request.Subject = d.subject(it, current, request.DNSNames)
	return request
}

// subject takes O, OU and DC from the first source that has any.
func (d *decision) subject(it *item, current *pki.Bundle, names []string) pki.Subject {
	var present, peer, inherited pki.Subject
	if current != nil && it.isMember() && d.Presence.Runs {
		// Members restart one by one, and would not recognise the first with a new subject.
		present = current.Subject()
	}
	if it.isMember() && d.anchor.bundle != nil {
		peer = d.anchor.bundle.Subject()
	}
	if current != nil && (it.record.Inherited || it.isMember()) {
		inherited = current.Subject()
	}

	var subject pki.Subject
	for _, subject = range []pki.Subject{present, it.tls.Subject, peer, inherited, it.tls.IssueSubject} {
		if subject.Membership() != "" {
			break
		}
	}
	if !it.record.Inherited && it.record.Issuer != d.signer.id {
		inherited.CommonName = ""
	}
	subject.CommonName = cmp.Or(it.tls.Subject.CommonName, inherited.CommonName, d.hostAsName(it, names), it.tls.IssueSubject.CommonName, commonName(it.Name))
	return subject
}

// hostAsName picks a CN for a remote issuer, which may hold it to the same rules as the DNS names.
func (d *decision) hostAsName(it *item, names []string) string {
	if !d.signer.remote || slices.Contains(names, it.tls.IssueSubject.CommonName) {
		return ""
	}
	for _, name := range names {
		if len(name) <= maxCommonName && name != "localhost" && !strings.HasPrefix(name, "*") {
			return name
		}
	}
	return ""
}

func commonName(name string) string { return name[:min(len(name), maxCommonName)] }

// requirement is what a certificate must satisfy to count as the answer to a request.
func (d *decision) requirement(it *item, request pki.Request) pki.Requirement {
	want := it.tls.Requirement
	// A remote issuer may have a subject of its own, which will do unless the entry asks for one.
	if !d.signer.remote {
		want.Subject = request.Subject
	}
	// Until the database arrives its names are a guess, which is no reason to reissue.
	if d.Database == nil || d.Database.Exists() {
		want.DNSNames, want.IPAddresses = request.DNSNames, request.IPAddresses
	}
	return want
}

// requestDigest changes when the entry's tls field does, and is "" without one.
func (it *item) requestDigest() string {
	if it.spec == nil || it.spec.TLS == nil {
		return ""
	}
	text, _ := json.Marshal(it.spec.TLS) //nolint:errchkjson // It was decoded from JSON.
	return store.Fingerprint(text)
}
