package keystore

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/pkg/finding"
)

// refusal is something that OpenSSL or Go takes in a keystore, and Java does not.
type refusal struct {
	// cause follows the name of the keystore.
	cause, fix string
}

func (r refusal) Error() string { return r.cause }

const (
	shortestSalt = 8
	oidAltNames  = "2.5.29.17"
	withDefaults = "export it with the defaults of keytool or of OpenSSL 3"
)

var (
	errPBMAC1 = refusal{"is sealed with PBMAC1, which Java 25 and older cannot open",
		"export it with the classic MAC, which is the default of keytool and OpenSSL"}
	errShortSalt = refusal{"has a salt of fewer than 8 bytes, which Java refuses", withDefaults}
	errNotPKCS8  = refusal{"has a key that is not in the form PKCS#8, which is the only one that Java reads",
		"convert the key (openssl pkcs8 -topk8), and build the store again"}
	errControlCharacter = refusal{"has a password with a newline or a control character, which Java 17 refuses",
		"seal it with a password of printable ASCII"}
	errNoIssuer = refusal{"has a certificate whose issuer has no name, so Java refuses the whole store",
		"give that CA, or that self-signed certificate, a subject such as a common name"}
	errNoSubject = refusal{"has a certificate with no subject and no critical alternative names, " +
		"so Java refuses the whole store", "give that certificate a subject such as a common name"}
	errEd25519 = refusal{"depends on an Ed25519 key, which Java 11 and older cannot use", "use RSA or ECDSA"}
)

func lackedByJava(algorithm pkix.AlgorithmIdentifier) error {
	return refusal{fmt.Sprintf("is sealed with the algorithm %.100s, which Java 17 cannot open", algorithm.Algorithm),
		withDefaults}
}

// finding can be waived, since another Java or another provider may take it.
func (r refusal) finding(key string) *finding.Finding {
	return &finding.Finding{Cause: key + " " + r.cause, Fix: r.fix, Waiver: waiver}
}

func checkNames(certificates ...*x509.Certificate) error {
	isCriticalNames := func(e pkix.Extension) bool { return e.Critical && e.Id.String() == oidAltNames }
	for _, certificate := range certificates {
		switch {
		case len(certificate.Issuer.Names) == 0:
			return errNoIssuer
		case len(certificate.Subject.Names) == 0 && !slices.ContainsFunc(certificate.Extensions, isCriticalNames):
			return errNoSubject
		}
	}
	return nil
}

// checkPassword is for a password of ASCII. JKS takes any such.
func checkPassword(format Format, password string) error {
	if format != JKS && slices.ContainsFunc([]byte(password), func(b byte) bool { return b < ' ' || b > '~' }) {
		return errControlCharacter
	}
	return nil
}

// Check says why the keystore's reader could not use these certificates, or returns nil.
func (s File) Check(certificates []*x509.Certificate) *finding.Finding {
	if refused, is := errors.AsType[refusal](checkNames(certificates...)); is {
		// No waiver helps, since Build would not make it.
		return finding.New(s.Key+" "+refused.cause, refused.fix)
	}
	usesEd25519 := func(c *x509.Certificate) bool {
		return c.PublicKeyAlgorithm == x509.Ed25519 || c.SignatureAlgorithm == x509.PureEd25519
	}
	if s.ForJava11 && !s.Trust && slices.ContainsFunc(certificates, usesEd25519) {
		return errEd25519.finding(s.Key)
	}
	return nil
}

// Screen finds what Java refuses in a PKCS#12, as far as that shows without the password. It
// returns nil for any other value.
func Screen(key string, value []byte) *finding.Finding {
	if FormatOf(value) != PKCS12 {
		return nil
	}
	mac, body, err := parsePKCS12(value)
	if err != nil {
		return nil
	}
	// With no rounds to spend, each step ends once it has read its parameters.
	d := decrypter{work: &budget{}}
	faults := []error{d.verify(mac, body)}
	parts, _ := parseParts(body)
	for _, part := range parts {
		bags, err := d.bagsOf(part)
		faults = append(faults, err)
		for _, bag := range bags {
			if bag.Type.String() == oidShroudedKeyBag {
				_, err := d.keyIn(bag)
				faults = append(faults, err)
			}
		}
	}
	if refused, is := errors.AsType[refusal](errors.Join(faults...)); is {
		return refused.finding(key)
	}
	return nil
}
