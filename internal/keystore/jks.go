package keystore

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/crypto/cryptobyte"
)

var jksMagic = []byte{0xFE, 0xED, 0xFE, 0xED}

func buildJKS(content Content, password string, now time.Time) ([]byte, error) {
	file := jks.New(jks.WithOrderedAliases())
	var chain []jks.Certificate
	for _, certificate := range content.Certificates {
		chain = append(chain, jks.Certificate{Type: "X.509", Content: certificate.Raw})
	}
	var err error
	if content.Key == nil {
		for i, ca := range content.Certificates {
			entry := jks.TrustedCertificateEntry{CreationTime: now, Certificate: chain[i]}
			err = errors.Join(err, file.SetTrustedCertificateEntry(alias(ca), entry))
		}
	} else {
		key, encodeErr := x509.MarshalPKCS8PrivateKey(content.Key)
		entry := jks.PrivateKeyEntry{CreationTime: now, PrivateKey: key, CertificateChain: chain}
		err = errors.Join(encodeErr, file.SetPrivateKeyEntry("certificate", entry, []byte(password)))
	}
	var encoded bytes.Buffer
	err = errors.Join(err, file.Store(&encoded, []byte(password)))
	return encoded.Bytes(), err
}

func openJKS(encoded []byte, password string, trust bool) (Content, error) {
	if err := checkLengths(encoded); err != nil {
		return Content{}, err
	}
	file := jks.New(jks.WithOrderedAliases())
	if err := file.Load(bytes.NewReader(encoded), []byte(password)); err != nil {
		return Content{}, jksError(err)
	}
	if err := checkNames(readable(file)...); err != nil {
		return Content{}, err
	}
	if !trust {
		return firstKey(file, password)
	}
	var cas []jks.Certificate
	for _, name := range file.Aliases() {
		if entry, err := file.GetTrustedCertificateEntry(name); err == nil {
			cas = append(cas, entry.Certificate)
		} else if chain, _ := file.GetPrivateKeyEntryCertificateChain(name); len(chain) > 0 {
			// Java also trusts the certificate of a key in the keystore.
			cas = append(cas, chain[0])
		}
	}
	certificates, err := parseAll(cas)
	return Content{Certificates: certificates}, err
}

// readable returns the certificates of every entry, as far as Go can parse them.
func readable(file jks.KeyStore) (certificates []*x509.Certificate) {
	for _, name := range file.Aliases() {
		entries, _ := file.GetPrivateKeyEntryCertificateChain(name)
		if entry, err := file.GetTrustedCertificateEntry(name); err == nil {
			entries = append(entries, entry.Certificate)
		}
		parsed, _ := parseAll(entries)
		certificates = append(certificates, parsed...)
	}
	return certificates
}

// firstKey decrypts every key, because Java does, and uses none of them if one has another password.
func firstKey(file jks.KeyStore, password string) (Content, error) {
	var keys []jks.PrivateKeyEntry
	for _, name := range file.Aliases() {
		if !file.IsPrivateKeyEntry(name) {
			continue
		}
		entry, err := file.GetPrivateKeyEntry(name, []byte(password))
		if err != nil {
			return Content{}, jksError(err)
		}
		keys = append(keys, entry)
	}
	if len(keys) == 0 {
		return Content{}, errNoKey
	}
	key, err := parseKey(keys[0].PrivateKey)
	if err != nil {
		return Content{}, err
	}
	chain, err := parseAll(keys[0].CertificateChain)
	return Content{Key: key, Certificates: chain}, err
}

func parseAll(entries []jks.Certificate) (certificates []*x509.Certificate, err error) {
	certificates = make([]*x509.Certificate, len(entries))
	for i, entry := range entries {
		if certificates[i], err = x509.ParseCertificate(entry.Content); err != nil {
			return nil, err
		}
	}
	return certificates, nil
}

func jksError(err error) error {
	if strings.Contains(err.Error(), "invalid digest") {
		return errPassword
	}
	return err
}

// checkLengths checks the length fields of a keystore. The library allocates whatever a length claims, so
// four wrong bytes could exhaust the memory.
func checkLengths(encoded cryptobyte.String) error {
	const keyEntry, timestampSize, digestSize = 1, 8, 20
	var version, entries, tag, chain, length uint32
	var text cryptobyte.String
	skipBytes := func() bool { return encoded.ReadUint32(&length) && encoded.Skip(int(length)) }

	ok := encoded.Skip(len(jksMagic)) && encoded.ReadUint32(&version) && encoded.ReadUint32(&entries)
	for ; ok && entries > 0; entries-- {
		ok = encoded.ReadUint32(&tag) && encoded.ReadUint16LengthPrefixed(&text) && encoded.Skip(timestampSize)
		chain = 1
		if tag == keyEntry {
			ok = ok && skipBytes() && encoded.ReadUint32(&chain)
			if ok && length > maxEncryptedKeyBytes {
				return fmt.Errorf("a key in it has more than %d bytes", maxEncryptedKeyBytes)
			}
		}
		for ; ok && chain > 0; chain-- {
			ok = (version == 1 || encoded.ReadUint16LengthPrefixed(&text)) && skipBytes()
		}
	}
	if !ok || !encoded.Skip(digestSize) {
		return errors.New("it is cut short or damaged")
	}
	return nil
}
