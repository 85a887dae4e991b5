package state

import (
	"crypto/x509"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// parser parses each piece of material once, however many stages ask about it. It goes by the
// bytes, so it cannot be out of date. What it returns is the caller's to change.
type parser struct {
	lists     map[string][]*x509.Certificate
	bundles   map[[3]string]pki.Bundle
	keystores map[sealed]keystore.Content
	// Opener bounds the work of opening the set's keystores.
	Opener keystore.Opener
}

type sealed struct {
	isTruststore      bool
	encoded, password string
}

// ParseList returns the certificates in PEM, or nil if it has anything else.
func (p *parser) ParseList(pem []byte) []*x509.Certificate {
	list, _ := memoize(&p.lists, string(pem), func() ([]*x509.Certificate, *finding.Finding) {
		return pki.ParseCertificates(pki.TrustKey, pem)
	})
	return slices.Clone(list)
}

// Parse is pki.Parse.
func (p *parser) Parse(data Data) (*pki.Bundle, *finding.Finding) {
	key := [3]string{string(data[pki.CertificateKey]), string(data[pki.PrivateKeyKey]), string(data[pki.TrustKey])}
	bundle, fault := memoize(&p.bundles, key, func() (pki.Bundle, *finding.Finding) {
		parsed, fault := pki.Parse(data)
		return ptr.Deref(parsed, pki.Bundle{}), fault
	})
	if fault != nil {
		return nil, fault
	}
	bundle.Trust = slices.Clone(bundle.Trust)
	return &bundle, nil
}

// ParseWithTrust is Parse with another list of CAs in place of ca.crt.
func (p *parser) ParseWithTrust(data Data, trust []byte) (*pki.Bundle, *finding.Finding) {
	joined := Data{}
	maps.Copy(joined, data)
	joined[pki.TrustKey] = trust
	return p.Parse(joined)
}

func (p *parser) open(file keystore.File, encoded []byte, password string) (keystore.Content, *finding.Finding) {
	key := sealed{file.Trust, string(encoded), password}
	return memoize(&p.keystores, key, func() (keystore.Content, *finding.Finding) {
		return p.Opener.Open(file, encoded, password)
	})
}

// memoize keeps no finding, because its words depend on more than the key.
func memoize[K comparable, V any](known *map[K]V, key K, parse func() (V, *finding.Finding)) (V, *finding.Finding) {
	if value, ok := (*known)[key]; ok {
		return value, nil
	}
	value, fault := parse()
	if fault != nil {
		return value, fault
	}
	if *known == nil {
		*known = map[K]V{}
	}
	(*known)[key] = value
	return value, nil
}
