package keystore

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
	"software.sslmate.com/src/go-pkcs12"
)

// maxRounds bounds the key stretching that a store may ask for. keytool asks for 30,000 in all.
const maxRounds = 3_000_000

var errUntrusted = errors.New("not marked as trusted")

// Java reads this profile from 8u301 and 11.0.12 on.
var encoder = pkcs12.Modern2023

func buildPKCS12(content Content, password string) ([]byte, error) {
	if content.Key != nil {
		return encoder.Encode(content.Key, content.Certificates[0], content.Certificates[1:], password)
	}
	var entries []pkcs12.TrustStoreEntry
	for _, ca := range content.Certificates {
		entries = append(entries, pkcs12.TrustStoreEntry{Cert: ca, FriendlyName: alias(ca)})
	}
	return encoder.EncodeTrustStoreEntries(entries, password)
}

func openPKCS12(encoded []byte, password string, trust bool) (Content, error) {
	if rounds(encoded, 0) > maxRounds {
		return Content{}, fmt.Errorf("it asks for more than %d rounds of key stretching", maxRounds)
	}
	if trust {
		cas, err := pkcs12.DecodeTrustStore(encoded, password)
		if err = pkcs12Error(err); err == nil || errors.Is(err, errPassword) || errors.Is(err, errUntrusted) {
			return Content{Certificates: cas}, err
		}
		// One file may serve as both stores.
	}
	parsed, leaf, issuers, err := pkcs12.DecodeChain(encoded, password)
	if err != nil {
		return Content{}, pkcs12Error(err)
	}
	content := Content{Certificates: append([]*x509.Certificate{leaf}, issuers...)}
	if key, signs := parsed.(crypto.Signer); !signs {
		return Content{}, errNoKey
	} else if !trust {
		content.Key = key
	}
	return content, nil
}

func pkcs12Error(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return errPassword
	case strings.Contains(err.Error(), "private key missing"):
		return errNoKey
	case strings.Contains(err.Error(), errUntrusted.Error()):
		return errUntrusted
	}
	return err
}

// rounds adds up the iteration counts that show in DER: each is an integer that follows a salt.
func rounds(der cryptobyte.String, depth int) (total uint64) {
	const deepest = 24
	var element cryptobyte.String
	var tag, previous asn1.Tag
	for depth < deepest && total <= maxRounds && !der.Empty() {
		var count uint64
		switch {
		case previous == asn1.OCTET_STRING && der.PeekASN1Tag(asn1.INTEGER):
			if tag = asn1.INTEGER; !der.ReadASN1Integer(&count) {
				return total
			}
		case !der.ReadAnyASN1(&element, &tag):
			return total
		case tag == asn1.OCTET_STRING || tag == tag.Constructed():
			count = rounds(element, depth+1)
		}
		total, previous = total+min(count, maxRounds+1), tag
	}
	return total
}
