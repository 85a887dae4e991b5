package keystore

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"

	"software.sslmate.com/src/go-pkcs12"
)

// The library only writes keystores. Its reader does whatever key stretching a keystore asks for, even
// from inside an encrypted part, and can be neither limited nor stopped.

const (
	oidData           = "1.2.840.113549.1.7.1"
	oidEncryptedData  = "1.2.840.113549.1.7.6"
	oidKeyBag         = "1.2.840.113549.1.12.10.1.1"
	oidShroudedKeyBag = "1.2.840.113549.1.12.10.1.2"
	oidCertBag        = "1.2.840.113549.1.12.10.1.3"
	oidFriendlyName   = "1.2.840.113549.1.9.20"
	oidLocalKeyID     = "1.2.840.113549.1.9.21"
	oidJavaTrusts     = "2.16.840.1.113894.746875.1.1"
)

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

// element is the shape of both a ContentInfo and a SafeBag in RFC 7292. Only a bag has attributes.
type element struct {
	Type       asn1.ObjectIdentifier
	Value      asn1.RawValue `asn1:"tag:0,explicit"`
	Attributes []attribute   `asn1:"set,optional"`
}

type attribute struct {
	Type   asn1.ObjectIdentifier
	Values asn1.RawValue `asn1:"set"`
}

// attribute returns the encoded values of one attribute, and whether the bag has it.
func (e element) attribute(oid string) (values []byte, present bool) {
	for _, a := range e.Attributes {
		if a.Type.String() == oid {
			return a.Values.Bytes, true
		}
	}
	return nil, false
}

func (d decrypter) openPKCS12(encoded []byte, trust bool) (Content, error) {
	parts, err := d.parts(encoded)
	if err != nil {
		return Content{}, err
	}
	found, err := readEntries(parts)
	if err != nil {
		return Content{}, err
	}
	if err := cmp.Or(checkPassword(PKCS12, d.password), checkNames(found.certificates...)); err != nil {
		return Content{}, err
	}
	if trust {
		trusted := found.trusted()
		if len(trusted) == 0 && len(found.certificates) > 0 {
			return Content{}, errUntrusted
		}
		return Content{Certificates: trusted}, nil
	}
	switch keys := found.keys(); {
	case len(keys) == 0 && found.hasPlainKey:
		return Content{}, errPlainKey
	case len(keys) == 0:
		return Content{}, errNoKey
	case len(keys) > 1:
		return Content{}, errors.New("it has several keys")
	default:
		key, err := d.keyIn(keys[0].bag)
		if err != nil {
			return Content{}, err
		}
		leaf := found.certificateOf(keys[0])
		if leaf == nil {
			return Content{}, errUnpaired
		}
		return Content{Key: key, Certificates: chainFrom(leaf, found.certificates)}, nil
	}
}

// parts verifies a keystore, and returns the bags of each of its parts.
func (d decrypter) parts(encoded []byte) ([][]element, error) {
	mac, body, err := parsePKCS12(encoded)
	if err != nil {
		return nil, err
	}
	if err := d.verify(mac, body); err != nil {
		return nil, err
	}
	parts, err := parseParts(body)
	if err != nil {
		return nil, err
	}
	all := make([][]element, len(parts))
	for i, part := range parts {
		if all[i], err = d.bagsOf(part); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// parsePKCS12 returns a keystore's MAC, which may be absent, and the body that it covers.
func parsePKCS12(encoded []byte) (mac macData, body []byte, err error) {
	var file struct {
		Version int
		Body    element
		MAC     macData `asn1:"optional"`
	}
	if err := unmarshal(encoded, &file); err != nil {
		return mac, nil, err
	}
	if file.Version != 3 || file.Body.Type.String() != oidData {
		return mac, nil, errors.New("it is not a PKCS#12 that a password protects")
	}
	err = unmarshal(file.Body.Value.Bytes, &body)
	return file.MAC, body, err
}

func parseParts(body []byte) (parts []element, err error) {
	if err := unmarshal(body, &parts); err != nil {
		return nil, err
	}
	if len(parts) > maxParts {
		return nil, fmt.Errorf("it has more than %d parts", maxParts)
	}
	return parts, nil
}

func (d decrypter) bagsOf(part element) (bags []element, err error) {
	plain, err := d.contentOf(part)
	if err != nil {
		return nil, err
	}
	err = unmarshal(plain, &bags)
	return bags, err
}

func (d decrypter) contentOf(part element) (plain []byte, err error) {
	if part.Type.String() == oidData {
		err = unmarshal(part.Value.Bytes, &plain)
		return plain, err
	}
	if part.Type.String() != oidEncryptedData {
		return nil, errors.New("a part of it is not sealed with a password")
	}
	var encrypted struct {
		Version int
		Content struct {
			Type       asn1.ObjectIdentifier
			Algorithm  pkix.AlgorithmIdentifier
			Ciphertext []byte `asn1:"tag:0"`
		}
	}
	if err := unmarshal(part.Value.Bytes, &encrypted); err != nil {
		return nil, err
	}
	return d.decrypt(encrypted.Content.Algorithm, encrypted.Content.Ciphertext)
}

func (d decrypter) keyIn(bag element) (crypto.Signer, error) {
	var encrypted struct {
		Algorithm  pkix.AlgorithmIdentifier
		Ciphertext []byte
	}
	if err := unmarshal(bag.Value.Bytes, &encrypted); err != nil {
		return nil, err
	}
	der, err := d.decrypt(encrypted.Algorithm, encrypted.Ciphertext)
	if err != nil {
		return nil, err
	}
	return parseKey(der)
}

func certificateIn(bag element) (*x509.Certificate, error) {
	var certificate struct {
		Type asn1.ObjectIdentifier
		DER  []byte `asn1:"tag:0,explicit"`
	}
	if err := unmarshal(bag.Value.Bytes, &certificate); err != nil {
		return nil, err
	}
	return x509.ParseCertificate(certificate.DER)
}
