package pki_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

var strictest = pki.Requirement{Hosts: []string{testpki.Host}, Usages: bothUsages, Member: true, Joined: true, Unmarked: true}

func block(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func sec1(pair *testpki.Pair) []byte {
	der, _ := x509.MarshalECPrivateKey(pair.Key.(*ecdsa.PrivateKey))
	return block("EC PRIVATE KEY", der)
}

func TestSamples(t *testing.T) {
	for _, sample := range testpki.Samples() {
		t.Run(sample.Name, func(t *testing.T) {
			g := NewWithT(t)
			if got := verdict(sample.Data, strictest); (got == "") != (sample.Fault == "") || !strings.Contains(got, sample.Fault) {
				t.Errorf("got %q, want %q", got, sample.Fault)
			}
			repaired, repairs := checkedRepair(t, sample.Data, strictest)
			if sample.Repair == "" {
				g.Expect(repairs).To(BeEmpty())
				return
			}
			g.Expect(repairs).To(ContainElement(ContainSubstring(sample.Repair)))
			g.Expect(verdict(repaired, strictest)).To(BeEmpty())
			g.Expect(repaired["tls.crt"]).NotTo(ContainSubstring("PRIVATE"))
			g.Expect(repaired["ca.crt"]).NotTo(ContainSubstring("PRIVATE"))
		})
	}
}

func TestPlainRemovesWhatConsumersTolerate(t *testing.T) {
	clean := good.Data(root)
	for repair, saved := range map[string][]byte{
		"turned CRLF into LF":            bytes.ReplaceAll(clean["tls.crt"], []byte("\n"), []byte("\r\n")),
		"put the certificates in order":  bytes.Repeat(clean["tls.crt"], 2),
		"added the last newline":         bytes.TrimSpace(clean["tls.crt"]),
		"removed all but the PEM blocks": append([]byte("Bag Attributes\n"), clean["tls.crt"]...),
	} {
		g, secret := NewWithT(t), with(clean, "tls.crt", saved)
		repaired, repairs := checkedRepair(t, secret, pki.Requirement{Plain: true})
		g.Expect(repaired).To(Equal(clean))
		g.Expect(repairs).To(ConsistOf("tls.crt: " + repair))
		repaired, _ = checkedRepair(t, secret, strictest)
		g.Expect(repaired).To(Equal(secret))
	}
}

func TestPKCS8(t *testing.T) {
	g, want := NewWithT(t), pki.Requirement{PKCS8: true}
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	for pair, old := range map[*testpki.Pair][]byte{good: sec1(good), root.LeafFor(key, "db"): block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))} {
		secret := with(pair.Data(root), "tls.key", old)
		g.Expect(verdict(secret, want)).To(ContainSubstring("encoding: PKCS8"))
		repaired, _ := checkedRepair(t, secret, want)
		g.Expect(repaired).To(Equal(pair.Data(root)))
		g.Expect(verdict(repaired, want)).To(BeEmpty())
	}
}

func TestPartialChain(t *testing.T) {
	g, want, leaf := NewWithT(t), pki.Requirement{PartialChain: true}, intermediate.Leaf("db")
	g.Expect(verdict(leaf.Data(intermediate), want)).To(BeEmpty())
	g.Expect(verdict(leaf.Data(leaf), want)).To(BeEmpty())
	g.Expect(verdict(leaf.Data(root), want)).To(ContainSubstring("not signed by any CA"))
	_, repairs := checkedRepair(t, with(leaf.Data(intermediate), "tls.crt", testpki.PEM(leaf, intermediate, root)), want)
	g.Expect(repairs).To(BeEmpty())
}

func TestRepairDoesNotGuess(t *testing.T) {
	clean, leaf := good.Data(root), intermediate.Leaf("db")
	oneLine := bytes.ReplaceAll(clean["ca.crt"], []byte("\n"), []byte(`\n`))
	for name, secret := range map[string]data{
		"a root with the name of the missing one": with(leaf.Data(intermediate), "tls.crt", testpki.PEM(leaf, intermediate, testpki.Root("root"))),
		"a root above a pinned leaf":              with(good.Data(good), "tls.crt", testpki.PEM(good, root)),
		"a field of a document":                   with(clean, "ca.crt", slices.Concat([]byte(`{"revoked": "`), oneLine, []byte(`"}`))),
		"a whole block beside a cut one":          with(clean, "ca.crt", slices.Concat(oneLine, oneLine[:99])),
		"a key that is in place of ca.crt":        with(clean, "ca.crt", clean["tls.key"]),
		"five layers":                             with(clean, "ca.crt", layers(clean["ca.crt"], 5)),
		"a CA's key beside a leaf":                with(clean, "ca.key", root.Data()["tls.key"]),
	} {
		if _, repairs := checkedRepair(t, secret, strictest); len(repairs) > 0 {
			t.Errorf("%s: %q", name, repairs)
		}
	}
}

func layers(text []byte, count int) []byte {
	for range count {
		text = base64.StdEncoding.AppendEncode(nil, text)
	}
	return text
}

func TestTrustByItself(t *testing.T) {
	g, bundle := NewWithT(t), testpki.PEM(root, intermediate)
	_, fault := pki.ParseCertificates("roots.pem", layers(bundle, 4))
	g.Expect(fault.String()).To(HavePrefix("roots.pem has no PEM block but a second layer of base64"))
	repaired, _ := checkedRepair(t, data{"ca.crt": layers(bundle, 4)}, pki.Requirement{})
	g.Expect(repaired).To(Equal(data{"ca.crt": bundle}))
	g.Expect(pki.ParseCertificates("roots.pem", bundle)).To(HaveLen(2))
	g.Expect(pki.CheckTrust(repaired)).To(BeNil())
	g.Expect(pki.CheckTrust(data{"ca.crt": append([]byte("\uFEFF"), bundle...)})).To(HaveField("Cause", ContainSubstring("byte order mark")))
	g.Expect(pki.CheckTrust(data{"ca.pem": bundle})).To(HaveField("Cause", ContainSubstring("no value for ca.crt")))
}

func TestCheckSigner(t *testing.T) {
	signer := func(key []byte, certificates ...*testpki.Pair) data {
		return data{"ca.crt": testpki.PEM(certificates...), "ca.key": key}
	}
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	rsaCA := root.LeafFor(key, "rsa", func(c *x509.Certificate) { c.IsCA, c.KeyUsage = true, 0 })
	expired := testpki.Root("expired", testpki.Valid(now.AddDate(-2, 0, 0), now.AddDate(-1, 0, 0)))

	for name, tc := range map[string]struct {
		secret     data
		fault      string
		repairable bool
	}{
		"good":             {secret: signer(sec1(intermediate), intermediate, root)},
		"PKCS#8":           {signer(root.Data()["tls.key"], root), "SEC 1", true},
		"parameters first": {signer(append(block("EC PARAMETERS", []byte{6, 0}), sec1(root)...), root), "does not begin with", true},
		"byte order mark":  {signer(append([]byte("\uFEFF"), sec1(root)...), root), "ca.key has a byte order mark", true},
		"root first":       {signer(sec1(intermediate), root, intermediate), "does not match the first", true},
		"no key":           {signer(nil, root), "no value for ca.key", false},
		"another's key":    {signer(sec1(good), root), "does not match", false},
		"a leaf":           {signer(sec1(good), good), "may not sign", false},
		"RSA":              {signer(rsaCA.Data()["tls.key"], rsaCA), "only with ECDSA", false},
		"expired":          {signer(sec1(expired), expired), "ca.crt expired at", false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if fault := pki.CheckSigner(tc.secret, now); tc.fault == "" {
				g.Expect(fault).To(BeNil())
			} else {
				g.Expect(fault).To(HaveField("Cause", ContainSubstring(tc.fault)))
			}
			repaired, repairs := checkedRepair(t, tc.secret, pki.Requirement{})
			g.Expect(len(repairs) > 0).To(Equal(tc.repairable))
			if tc.repairable {
				g.Expect(pki.CheckSigner(repaired, now)).To(BeNil())
				first, _ := pem.Decode(repaired["ca.key"])
				g.Expect(x509.ParseECPrivateKey(first.Bytes)).NotTo(BeNil())
			}
		})
	}
}

func TestWhatIsNotPEM(t *testing.T) {
	huge := &rsa.PublicKey{N: new(big.Int).Lsh(big.NewInt(1), 16384), E: 65537}
	oversized, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, root.Certificate, huge, root.Key)
	for text, fault := range map[string]string{
		"\xFE\xED\xFE\xED\x00\x00\x00\x02":                "a Java key store",
		"PuTTY-User-Key-File-3: ssh-rsa\n":                "a PuTTY key",
		"ssh-ed25519 AAAAC3Nza me@host":                   "an SSH key",
		"Certificate:\n    Data:\n":                       "without -noout",
		" \r\n":                                           "nothing but white space",
		"\x8f\x01\xff":                                    "is binary",
		"<html><body>404":                                 "a web page",
		"some words":                                      "has no PEM block",
		strings.Repeat("#", 1<<20+1):                      "the limit is 1048576",
		string(block("AGE ENCRYPTED FILE", []byte{1})):    "still encrypted by age",
		string(block("X509 CRL", []byte{1})):              "a revocation list",
		string(block("DH PARAMETERS", []byte{1})):         "key parameters",
		string(block("A SECRET OF SOME KIND", []byte{1})): "but something else;",
		string(block("CERTIFICATE", oversized)):           "more than 16384 bits",
	} {
		NewWithT(t).Expect(verdict(with(good.Data(root), "ca.crt", []byte(text)), pki.Requirement{})).To(ContainSubstring(fault))
	}
}
