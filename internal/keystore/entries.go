package keystore

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A PKCS#12 is only a list of bags. What counts is the entries that Java makes of them, and it passes
// over much without a word.

// defaultKeyID is what Java assumes for a file's first key, and for a certificate that begins a later part.
const defaultKeyID = "01"

// entry is a key or a certificate, with what ties the one to the other.
type entry struct {
	bag element
	// certificate is nil for a key.
	certificate  *x509.Certificate
	alias, keyID string
}

// entries is a PKCS#12 as Java sees it.
type entries struct {
	// byAlias has the keys and the trusted certificates. A later one replaces an earlier one of its alias.
	byAlias map[string]entry
	// unmarked has the other certificates, among which each key finds its own.
	unmarked     []entry
	certificates []*x509.Certificate
	// hasPlainKey is set for a key that is not encrypted, which Java ignores.
	hasPlainKey bool

	keyCount, unnamedCount int
}

func readEntries(parts [][]element) (*entries, error) {
	all := &entries{byAlias: map[string]entry{}}
	for _, bags := range parts {
		for i, bag := range bags {
			switch bag.Type.String() {
			case oidKeyBag:
				all.hasPlainKey = true
			case oidShroudedKeyBag:
				all.addKey(entryOf(bag))
			case oidCertBag:
				if err := all.addCertificate(entryOf(bag), i == 0); err != nil {
					return nil, err
				}
			}
		}
	}
	return all, nil
}

// entryOf leaves out an attribute that is absent or malformed.
func entryOf(bag element) entry {
	var alias string
	var keyID []byte
	encoded, _ := bag.attribute(oidFriendlyName)
	_, _ = asn1.Unmarshal(encoded, &alias)
	encoded, _ = bag.attribute(oidLocalKeyID)
	_, _ = asn1.Unmarshal(encoded, &keyID)
	return entry{bag: bag, alias: strings.ToLower(alias), keyID: string(keyID)}
}

func (all *entries) addKey(key entry) {
	all.keyCount++
	if key.keyID == "" && all.keyCount == 1 {
		key.keyID = defaultKeyID
	}
	if key.keyID != "" {
		all.addByAlias(key)
	}
}

func (all *entries) addCertificate(e entry, beginsPart bool) (err error) {
	if e.certificate, err = certificateIn(e.bag); err != nil {
		return err
	}
	all.certificates = append(all.certificates, e.certificate)
	if e.keyID == "" && all.keyCount == 1 && beginsPart {
		e.keyID = defaultKeyID
	}
	if _, isTrusted := e.bag.attribute(oidJavaTrusts); isTrusted {
		all.addByAlias(e)
	} else {
		all.unmarked = append(all.unmarked, e)
	}
	return nil
}

// addByAlias numbers an entry that has no alias.
func (all *entries) addByAlias(e entry) {
	if e.alias == "" {
		all.unnamedCount++
		e.alias = strconv.Itoa(all.unnamedCount)
	}
	all.byAlias[e.alias] = e
}

func (all *entries) keys() []entry {
	isCertificate := func(e entry) bool { return e.certificate != nil }
	return slices.DeleteFunc(slices.Collect(maps.Values(all.byAlias)), isCertificate)
}

// trusted returns the marked certificates, and each key's own without the rest of its chain.
func (all *entries) trusted() (trusted []*x509.Certificate) {
	for _, alias := range slices.Sorted(maps.Keys(all.byAlias)) {
		e := all.byAlias[alias]
		if e.certificate == nil {
			e.certificate = all.certificateOf(e)
		}
		if e.certificate != nil {
			trusted = append(trusted, e.certificate)
		}
	}
	return trusted
}

// certificateOf prefers one that has both the key's ID and its alias, and then one with the ID. It
// is nil if none has either.
func (all *entries) certificateOf(key entry) *x509.Certificate {
	var byID, byAlias *x509.Certificate
	for _, e := range all.unmarked {
		switch {
		case e.keyID == key.keyID && e.alias == key.alias:
			return e.certificate
		case e.keyID == key.keyID:
			byID = e.certificate
		case e.alias == key.alias:
			byAlias = e.certificate
		}
	}
	if byID != nil {
		return byID
	}
	return byAlias
}

// chainFrom follows the issuers of a certificate, whatever order they are in, and leaves out the rest.
func chainFrom(leaf *x509.Certificate, all []*x509.Certificate) (chain []*x509.Certificate) {
	for next := leaf; next != nil && !slices.ContainsFunc(chain, next.Equal); next = issuerOf(next, all) {
		chain = append(chain, next)
		if isSelfIssued(next) {
			break
		}
	}
	return chain
}

// issuerOf goes by names and key IDs, and checks no signature.
func issuerOf(certificate *x509.Certificate, all []*x509.Certificate) (fallback *x509.Certificate) {
	for _, other := range all {
		switch {
		case !bytes.Equal(other.RawSubject, certificate.RawIssuer):
		case len(certificate.AuthorityKeyId) == 0 || bytes.Equal(other.SubjectKeyId, certificate.AuthorityKeyId):
			return other
		case len(other.SubjectKeyId) == 0:
			fallback = other
		}
	}
	return fallback
}

func isSelfIssued(certificate *x509.Certificate) bool {
	return issuerOf(certificate, []*x509.Certificate{certificate}) != nil
}
