// Package keystore builds and opens Java keystores and truststores.
package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.step.sm/crypto/keyutil"

	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Format is the encoding of a keystore.
type Format string

// The values of Format, by Java's names for them.
const (
	JKS    Format = "JKS"
	PKCS12 Format = "PKCS12"
)

// File describes one keystore or truststore in a Secret.
type File struct {
	// Key is the Secret's key that holds the keystore.
	Key string
	// Trust is set for a truststore, which has CAs in place of a private key and its chain.
	Trust bool
	// Format is what Build makes. Opener takes either, as Java does.
	Format   Format
	Password Password
	// ForJava11 is set if its reader may run on a Java as old as that.
	ForJava11 bool
}

// Password says where the password of a keystore is.
type Password struct {
	// Secret is "" if that is the keystore's own Secret.
	Secret, Key string
	// Fixed is the password itself, for a reader that has it built in.
	Fixed string
}

// Content is what a keystore holds: a key with its chain, or CAs and no key.
type Content struct {
	Key          crypto.Signer
	Certificates []*x509.Certificate
}

var (
	errPassword  = errors.New("wrong password")
	errDamaged   = errors.New("it is damaged")
	errNoKey     = errors.New("no private key")
	errPlainKey  = errors.New("the key is not encrypted")
	errUnpaired  = errors.New("the key has no certificate")
	errUntrusted = errors.New("not marked as trusted")
)

// Build encodes a keystore. Its bytes differ each time, so use Opener.Holds to tell whether one is current.
func (s File) Build(content Content, password string, now time.Time) ([]byte, error) {
	if !isASCII(password) {
		return nil, fmt.Errorf("the password of %s has characters other than ASCII, "+
			"which Java refuses for a store", s.Key)
	}
	if len(password) > maxPasswordBytes {
		return nil, fmt.Errorf("the password of %s has more than %d bytes; use a shorter one", s.Key, maxPasswordBytes)
	}
	if err := cmp.Or(checkPassword(s.Format, password), checkNames(content.Certificates...)); err != nil {
		return nil, fmt.Errorf("%s is not built, because it %w", s.Key, err)
	}
	if s.Trust {
		content.Certificates = distinct(content.Certificates)
	}
	if s.Format == JKS {
		return buildJKS(content, password, now)
	}
	return buildPKCS12(content, password)
}

// Holds reports whether a keystore opens with the password and has exactly this content.
func (o *Opener) Holds(s File, encoded []byte, content Content, password string) bool {
	have, fault := o.Open(s, encoded, password)
	if fault != nil {
		return false
	}
	if s.Trust {
		return slices.EqualFunc(distinct(have.Certificates), distinct(content.Certificates), (*x509.Certificate).Equal)
	}
	chain := content.Certificates
	if FormatOf(encoded) == PKCS12 && len(chain) > 0 {
		// That format keeps no order, so this is all that any file with these certificates could give.
		chain = chainFrom(chain[0], chain)
	}
	return keyutil.Equal(have.Key.Public(), content.Key.Public()) &&
		slices.EqualFunc(have.Certificates, chain, (*x509.Certificate).Equal)
}

// FormatOf tells a keystore's format by its first bytes. It is "" for anything else.
func FormatOf(encoded []byte) Format {
	switch {
	case bytes.HasPrefix(encoded, jksMagic):
		return JKS
	case len(encoded) > 1 && encoded[0] == 0x30 && encoded[1]&0xFC == 0x80: // A long ASN.1 sequence.
		return PKCS12
	}
	return ""
}

// open reads a keystore, or says why Java would not.
func (s File) open(encoded []byte, password string, work *budget) (content Content, fault *finding.Finding) {
	// The JKS library panics on some malformed input.
	defer func() {
		if recover() != nil {
			content, fault = Content{}, s.explain(errDamaged)
		}
	}()
	var err error
	switch format := FormatOf(encoded); {
	case format == "":
		return Content{}, s.explainFormat(encoded)
	case len(password) > maxPasswordBytes:
		err = fmt.Errorf("its password has more than %d bytes", maxPasswordBytes)
	case !isASCII(password):
		err = errors.New("its password has characters other than ASCII, which not every Java takes")
	case format == JKS:
		content, err = openJKS(encoded, password, s.Trust)
	default:
		content, err = decrypter{password, work}.openPKCS12(encoded, s.Trust)
	}
	switch {
	case err != nil:
		return Content{}, s.explain(err)
	case len(content.Certificates) == 0:
		return Content{}, finding.New(s.Key+" has no certificate", "import the CAs with keytool -importcert")
	}
	return content, nil
}

func parseKey(der []byte) (crypto.Signer, error) {
	key := pki.DecodeKey(der)
	if key == nil {
		return nil, errors.New("its key is not ECDSA, Ed25519, or RSA within the size limit")
	}
	var pkcs8 struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
	}
	if _, err := asn1.Unmarshal(der, &pkcs8); err != nil {
		return nil, errNotPKCS8
	}
	return key, nil
}

func (s File) explain(err error) *finding.Finding {
	if refused, is := errors.AsType[refusal](err); is {
		return refused.finding(s.Key)
	}
	switch {
	case errors.Is(err, errPassword):
		return finding.New(s.Key+" does not open with "+s.Password.String(),
			"store the password that it was sealed with, with no newline after it, and give its key the same one")
	case errors.Is(err, errNoKey):
		return finding.New(s.Key+" has no private key", "check that the key store and the trust store are not swapped")
	case errors.Is(err, errPlainKey):
		return finding.New(s.Key+" has a key that is not encrypted, which Java ignores",
			"export it without -keypbe NONE")
	case errors.Is(err, errUnpaired):
		return finding.New(s.Key+" has no certificate that Java takes for that of its key",
			"export the key and its certificate together, with openssl pkcs12 -export")
	case errors.Is(err, errUntrusted):
		return finding.New(s.Key+" has certificates that are not marked as trusted, so Java finds it empty",
			"build it with keytool -importcert")
	}
	return &finding.Finding{
		Cause:  fmt.Sprintf("%s cannot be read (%.200v)", s.Key, err),
		Fix:    "build it again with keytool, with one key and an ASCII password",
		Waiver: waiver,
	}
}

// waiver is for a keystore that Java may read although certlatch cannot.
const waiver = "Keystore"

func (s File) explainFormat(encoded []byte) *finding.Finding {
	switch {
	case bytes.Contains(encoded, []byte("-----BEGIN")):
		return finding.New(s.Key+" is PEM, not a Java store",
			"deliver tls.crt, tls.key and ca.crt with from, and certlatch builds the store")
	case bytes.HasPrefix(encoded, []byte("/u3+7Q")), bytes.HasPrefix(encoded, []byte("MII")):
		return finding.New(s.Key+" is the base64 text of a store",
			"encode it once: put that text under data, not stringData")
	case bytes.Contains(encoded[:min(len(encoded), 16)], []byte("\uFFFD")):
		return finding.New(s.Key+" was damaged by being handled as text",
			"copy the original file again, as binary or base64")
	}
	return &finding.Finding{
		Cause: s.Key + " is neither JKS nor PKCS#12", Fix: "convert it with keytool -importkeystore", Waiver: waiver,
	}
}

// String says where the password is, and never what it is.
func (p Password) String() string {
	switch {
	case p.Fixed != "":
		return "the password that its reader has built in"
	case p.Secret != "":
		return "the password in " + p.Key + " of Secret " + p.Secret
	}
	return "the password in " + p.Key
}

// alias is unique to a certificate. An old and a new root often share their subject, and Java
// keeps only one entry for each alias.
func alias(ca *x509.Certificate) string { return fmt.Sprintf("ca-%.8x", sha256.Sum256(ca.Raw)) }

func distinct(certificates []*x509.Certificate) []*x509.Certificate {
	byBytes := func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) }
	return slices.CompactFunc(slices.SortedFunc(slices.Values(certificates), byBytes), (*x509.Certificate).Equal)
}

func isASCII(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return b >= 0x80 })
}
