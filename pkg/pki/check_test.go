package pki_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

type data = map[string][]byte

var (
	now          = time.Now()
	root         = testpki.Root("root")
	intermediate = root.CA("intermediate")
	good         = root.Leaf("db", testpki.Names("*.db.shop.svc"), testpki.Organization("Example"))
	bothUsages   = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
)

func with(base data, key string, value []byte) data {
	changed := maps.Clone(base)
	changed[key] = value
	return changed
}

func verdict(secret data, want pki.Requirement) string {
	bundle, fault := pki.Parse(secret)
	if fault != nil {
		return fault.String()
	}
	if faults := bundle.Check(want, now); len(faults) > 0 {
		return faults[0].String()
	}
	return ""
}

func TestCheck(t *testing.T) {
	clean := good.Data(root)
	deep := intermediate.Leaf("db")
	lastYear := testpki.Valid(now.AddDate(-2, 0, 0), now.AddDate(-1, 0, 0))
	expiredCA := root.CA("expired", lastYear)
	serverCA := root.CA("servers only", testpki.Usages(x509.ExtKeyUsageServerAuth))
	weakKey, _ := rsa.GenerateKey(rand.Reader, 1024)
	sec1, _ := x509.MarshalECPrivateKey(good.Key.(*ecdsa.PrivateKey))
	temporary := testpki.Root("cert-manager.local").Leaf("db")

	for name, tc := range map[string]struct {
		secret data
		want   pki.Requirement
		fault  string
	}{
		"everything required": {secret: clean, want: pki.Requirement{
			DNSNames: []string{"*.db.shop.svc"}, Hosts: []string{"db-0.db.shop.svc"}, Usages: bothUsages, Member: true, Joined: true,
			Subject: pki.Subject{CommonName: "db", Organizations: []string{"Example"}}, Key: pki.KeySpec{Algorithm: x509.ECDSA},
		}},
		"intermediate in tls.crt": {secret: with(deep.Data(root), "tls.crt", testpki.PEM(deep, intermediate))},
		"intermediate in ca.crt":  {secret: deep.Data(intermediate, root)},
		"expired root beside it":  {secret: good.Data(testpki.Root("root", lastYear), root)},
		"self-signed":             {secret: root.Data(root)},
		"no extended usage":       {secret: root.Leaf("db", testpki.Usages()).Data(root), want: pki.Requirement{Usages: bothUsages}},
		"SEC 1 after parameters":  {secret: with(clean, "tls.key", slices.Concat(block("EC PARAMETERS", []byte{6, 0}), block("EC PRIVATE KEY", sec1)))},

		"no key":          {secret: with(clean, "tls.key", nil), fault: "no value for tls.key (keys found: ca.crt, tls.crt)"},
		"no CA":           {secret: good.Data(), fault: "waiting will not help"},
		"temporary":       {secret: temporary.Data(), fault: "temporary certificate"},
		"base64 twice":    {secret: with(clean, "tls.crt", base64.StdEncoding.AppendEncode(nil, clean["tls.crt"])), fault: "tls.crt has no PEM block"},
		"second root cut": {secret: with(clean, "ca.crt", slices.Concat(clean["ca.crt"], clean["ca.crt"][:99])), fault: "ca.crt has a PEM block that is cut short"},
		"key among CAs":   {secret: with(clean, "ca.crt", slices.Concat(clean["ca.crt"], clean["tls.key"])), fault: "block 2 of ca.crt is not a certificate"},
		"not DER inside":  {secret: with(clean, "tls.crt", block("CERTIFICATE", []byte("x"))), fault: "certificate 1 of tls.crt cannot be read"},
		"too many":        {secret: with(clean, "ca.crt", bytes.Repeat(clean["ca.crt"], 513)), fault: "the limit is 512"},
		"encrypted key":   {secret: with(clean, "tls.key", block("ENCRYPTED PRIVATE KEY", sec1)), fault: "passphrase"},
		"no key in key":   {secret: with(clean, "tls.key", clean["tls.crt"]), fault: "holds no private key"},
		"another's key":   {secret: with(clean, "tls.key", root.Data()["tls.key"]), fault: "tls.key does not match"},
		"chain reversed":  {secret: with(deep.Data(root), "tls.crt", testpki.PEM(intermediate, deep)), fault: "put the leaf first"},
		"weak key":        {secret: root.LeafFor(weakKey, "db").Data(root), fault: "1024 bits, but at least 2048"},

		"same name, other key": {secret: good.Data(testpki.Root("root")), fault: "not signed by any CA in ca.crt"},
		"intermediate missing": {secret: deep.Data(root), fault: `ends at the issuer "CN=intermediate"`},
		"root missing":         {secret: deep.Data(intermediate), fault: `not the root "CN=root"`},
		"signed by a leaf":     {secret: good.Leaf("db").Data(good, root), fault: "chain of tls.crt is not valid"},
		"expired":              {secret: root.Leaf("db", lastYear).Data(root), fault: "tls.crt expired at"},
		"not yet valid":        {secret: root.Leaf("db", testpki.Valid(now.Add(time.Hour), now.Add(2*time.Hour))).Data(root), fault: "not valid before"},
		"CA expired":           {secret: expiredCA.Leaf("db").Data(expiredCA, root), fault: `the CA "CN=expired", on which tls.crt depends, expired`},

		"server only":     {root.Leaf("db", testpki.Usages(x509.ExtKeyUsageServerAuth)).Data(root), pki.Requirement{Usages: bothUsages}, "lacks the usage clientAuth"},
		"CA server only":  {serverCA.Leaf("db").Data(serverCA, root), pki.Requirement{Usages: bothUsages}, "may not issue for clientAuth"},
		"cannot sign":     {root.Leaf("db", func(c *x509.Certificate) { c.KeyUsage = x509.KeyUsageKeyAgreement }).Data(root), pki.Requirement{Usages: bothUsages}, "digitalSignature"},
		"wrong algorithm": {clean, pki.Requirement{Key: pki.KeySpec{Algorithm: x509.RSA}}, "is ECDSA, but RSA is required"},
		"wrong subject":   {clean, pki.Requirement{Subject: pki.Subject{OrganizationalUnits: []string{"db"}}}, `lacks OU="db"`},
		"no membership":   {root.Leaf("db").Data(root), pki.Requirement{Member: true}, "no O, OU or DC"},
		"two labels":      {clean, pki.Requirement{Hosts: []string{"a.b.db.shop.svc"}}, "does not cover a.b.db.shop.svc; reissue it with those names (a wildcard covers one label), or set waive"},
		"no address":      {clean, pki.Requirement{IPAddresses: []net.IP{net.IPv6loopback}}, "does not cover ::1"},
		"no last newline": {with(clean, "tls.key", bytes.TrimSpace(clean["tls.key"])), pki.Requirement{Joined: true}, "end tls.key with a newline"},
		"mark in between": {with(clean, "tls.crt", append([]byte("\uFEFF"), clean["tls.crt"]...)), pki.Requirement{Joined: true}, "byte order mark"},
	} {
		t.Run(name, func(t *testing.T) {
			got := verdict(tc.secret, tc.want)
			if (got == "") != (tc.fault == "") || !strings.Contains(got, tc.fault) {
				t.Errorf("got %q, want %q", got, tc.fault)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte order mark": func(s string) string { return strings.ReplaceAll(s, "-----BEGIN", "\uFEFF-----BEGIN") },
		"text around":     func(s string) string { return "Bag Attributes\n    localKeyID: 01\n" + s + "# the end\n" },
		"no last newline": strings.TrimSpace,
		"trailing spaces": func(s string) string { return strings.ReplaceAll(s, "\n", " \n") },
	} {
		t.Run(name, func(t *testing.T) {
			secret := intermediate.Leaf("db").Data(intermediate, root)
			for key, value := range secret {
				secret[key] = []byte(save(string(value)))
			}
			NewWithT(t).Expect(verdict(secret, pki.Requirement{})).To(BeEmpty())
		})
	}
}

func TestExpiryIsTheEarliestInTheChain(t *testing.T) {
	g := NewWithT(t)
	start := now.Add(-time.Hour).Truncate(time.Second)
	short := root.CA("short", testpki.Valid(start, start.Add(30*time.Hour)))
	unrelated := testpki.Root("unrelated", testpki.Valid(start, start.Add(2*time.Hour)))
	bundle, _ := pki.Parse(short.Leaf("db", testpki.Valid(start, start.Add(900*time.Hour))).Data(unrelated, short, root))
	g.Expect(bundle.Expiry()).To(BeTemporally("==", start.Add(30*time.Hour)))
	g.Expect(bundle.NextChange(now)).To(BeTemporally("~", bundle.Expiry(), time.Second))
	g.Expect(bundle.NextChange(start.Add(31 * time.Hour))).To(BeZero())
}

func TestExpiryIsThatOfTheCopyWhichOpenSSLUses(t *testing.T) {
	end := now.Add(time.Hour).Truncate(time.Second)
	old := root.LeafFor(intermediate.Key, "intermediate", testpki.Valid(now, end), func(c *x509.Certificate) { c.IsCA, c.KeyUsage = true, 0 })
	leaf := intermediate.Leaf("db")
	bundle, _ := pki.Parse(with(leaf.Data(old, root), "tls.crt", testpki.PEM(leaf, intermediate)))
	NewWithT(t).Expect(bundle.Expiry()).To(BeTemporally("==", end))
}
