package testpki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"time"

	"github.com/certlatch/certlatch/internal/testing/must"
)

func keySamples() []Sample {
	root, rsaKey, weakKey := Root("root"), must.Get(rsa.GenerateKey(rand.Reader, 2048)), must.Get(rsa.GenerateKey(rand.Reader, 1024))
	_, edwards, _ := ed25519.GenerateKey(rand.Reader)
	on := func(curve elliptic.Curve) crypto.Signer { return must.Get(ecdsa.GenerateKey(curve, rand.Reader)) }
	keyed := func(key crypto.Signer, options ...Option) data { return root.memberFor(key, options...).Data(root) }
	under := func(key crypto.Signer, options ...Option) data {
		ca := (*Pair)(nil).LeafFor(key, "root", asCA)
		return ca.member(options...).Data(ca)
	}
	sha1 := func(c *x509.Certificate) { c.SignatureAlgorithm = x509.ECDSAWithSHA1 }
	sha1Root, weakCA := Root("root", sha1), root.LeafFor(weakKey, "weak", asCA)

	return []Sample{
		{Name: "P-256", Data: root.member().Data(root)},
		{Name: "P-384", Data: keyed(on(elliptic.P384()))},
		{Name: "P-521", Data: keyed(on(elliptic.P521()))},
		{Name: "Ed25519", Data: keyed(edwards)},
		{Name: "RSA in PKCS#1", Data: with(keyed(rsaKey), "tls.key", block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)))},
		{Name: "CA with Ed25519", Data: under(edwards)},
		{Name: "CA with P-224", Data: under(on(elliptic.P224()))},
		{Name: "signed with RSA-PSS", Data: under(rsaKey, func(c *x509.Certificate) { c.SignatureAlgorithm = x509.SHA256WithRSAPSS })},
		{Name: "root signed with SHA-1", Data: sha1Root.member().presenting(sha1Root, sha1Root)},
		{Name: "unused weak CA in ca.crt", Data: root.member().Data(weakCA, root)},

		{Name: "P-224", Data: keyed(on(elliptic.P224())), Fault: "224 bits, but at least 256"},
		{Name: "RSA of 1024 bits", Data: keyed(weakKey), Fault: "1024 bits, but at least 2048"},
		{Name: "root of 1024 bits", Data: under(weakKey), Fault: `"CN=root", on which tls.crt depends, has an RSA key of 1024 bits`},
		{Name: "intermediate of 1024 bits", Data: weakCA.member().Data(weakCA, root), Fault: `"CN=weak", on which tls.crt depends, has an RSA key of 1024 bits`},
		{Name: "unused weak CA in tls.crt", Data: root.member().presenting(root, weakCA), Fault: "certificate 2 of tls.crt has an RSA key of 1024 bits"},
		{Name: "signed with SHA-1", Data: root.member(sha1).Data(root), Fault: "tls.crt is signed with ECDSA-SHA1"},
		{Name: "intermediate signed with SHA-1", Data: through(root, sha1), Fault: "depends, is signed with ECDSA-SHA1"},
		{Name: "RSA only for encryption", Data: keyed(rsaKey, keyUsage(x509.KeyUsageKeyEncipherment)), Fault: "lacks the key usage digitalSignature"},
		{Name: "another's key", Data: with(keyed(edwards), "tls.key", root.Data()["tls.key"]), Fault: "tls.key does not match"},
	}
}

func authoritySamples() []Sample {
	root := Root("root")
	ca := root.CA("intermediate")
	direct := func(options ...Option) data {
		root := Root("root", options...)
		return root.member().Data(root)
	}
	unconstrained := func(c *x509.Certificate) { c.BasicConstraintsValid, c.IsCA = false, false }
	permit := func(domain string) Option {
		return func(c *x509.Certificate) { c.PermittedDNSDomains = []string{domain} }
	}
	leaf := ca.member()
	lapsed := root.LeafFor(ca.Key, "intermediate", asCA, lastYear())
	lapsedRoot := (*Pair)(nil).LeafFor(root.Key, "root", asCA, lastYear())
	oldRoot := Root("old root", lastYear())
	crossSigned := oldRoot.LeafFor(root.Key, "root", asCA)
	renewed := func(options ...Option) *Pair {
		return (*Pair)(nil).LeafFor(root.Key, "root", append([]Option{asCA}, options...)...)
	}
	first, namesake := Root("root").version1(), Root("root").version1()

	return []Sample{
		{Name: "intermediate in tls.crt", Data: leaf.presenting(root, ca)},
		{Name: "intermediate in ca.crt", Data: leaf.Data(ca, root)},
		{Name: "root of version 1", Data: first.member().Data(first)},
		{Name: "CA without key usage", Data: through(root, keyUsage(0))},
		{Name: "within name constraints", Data: through(root, permit(Host))},
		{Name: "root renewed with its key", Data: root.member().Data(lapsedRoot, renewed())},
		{Name: "root renewed with a new key", Data: root.member().Data(Root("root"), root)},
		{Name: "cross-signed by an expired root", Data: with(root.member().presenting(root, crossSigned), "ca.crt", PEM(oldRoot, root))},
		{Name: "expired intermediate in tls.crt, renewed in ca.crt", Data: with(leaf.presenting(root, lapsed), "ca.crt", PEM(ca, root))},

		{Name: "another CA", Data: root.member().Data(Root("root")), Fault: "not signed by any CA in ca.crt"},
		{Name: "intermediate missing", Data: leaf.Data(root), Fault: `ends at the issuer "CN=intermediate"`},
		{Name: "root missing", Data: leaf.Data(ca), Fault: `not the root "CN=root"`},
		{Name: "root expired", Data: root.member().Data(lapsedRoot), Fault: `"CN=root", on which tls.crt depends, expired`},
		{Name: "expired intermediate in ca.crt, renewed in tls.crt", Data: with(leaf.presenting(root, ca), "ca.crt", PEM(lapsed, root)), Fault: "ca.crt has an expired copy"},
		{Name: "root without basic constraints", Data: direct(unconstrained, keyUsage(0)), Fault: "is not marked as a CA"},
		{Name: "root with keyCertSign but no basic constraints", Data: direct(unconstrained), Fault: "is not marked as a CA"},
		{Name: "intermediate without basic constraints", Data: through(root, unconstrained), Fault: "is not marked as a CA"},
		{Name: "CA without keyCertSign", Data: direct(keyUsage(x509.KeyUsageDigitalSignature)), Fault: "lacks the key usage keyCertSign"},
		{Name: "path too long", Data: through(Root("root", func(c *x509.Certificate) { c.MaxPathLenZero = true })), Fault: "allows 0 intermediates"},
		{Name: "outside name constraints", Data: through(root, permit("example.com")), Fault: "name constraints"},
		{Name: "intermediate for servers only", Data: through(root, Usages(x509.ExtKeyUsageServerAuth)), Fault: "may not issue for clientAuth"},
		{Name: "root for servers only", Data: direct(Usages(x509.ExtKeyUsageServerAuth)), Fault: "may not issue for clientAuth"},
		{Name: "intermediate for any usage", Data: through(root, Usages(x509.ExtKeyUsageAny)), Fault: "may not issue for serverAuth"},
		{Name: "root renewed with another key identifier", Data: root.member().Data(renewed(func(c *x509.Certificate) { c.SubjectKeyId = []byte{1} })), Fault: "another edition of the CA"},
		{Name: "root renewed with another serial number", Data: root.member(pinTo(root)).Data(renewed()), Fault: "another edition of the CA"},
		{Name: "issuer named by serial number", Data: root.member(pinTo(root)).Data(renewed(), root)},
		{Name: "namesake first, and no key identifiers", Data: first.member().Data(namesake, first), Fault: "cannot tell"},
		{Name: "namesake last, and no key identifiers", Data: first.member().Data(first, namesake)},
	}
}

func leafSamples() []Sample {
	root := Root("root")
	leaf := func(options ...Option) data { return root.member(options...).Data(root) }
	own := func(options ...Option) data {
		pair := (*Pair)(nil).member(options...)
		return pair.Data(pair)
	}
	extension := func(critical bool, value []byte, oid ...int) Option {
		return func(c *x509.Certificate) {
			c.ExtraExtensions = []pkix.Extension{{Id: oid, Critical: critical, Value: value}}
		}
	}
	netscape := func(kinds byte) Option { return extension(false, []byte{3, 2, 6, kinds}, 2, 16, 840, 1, 113730, 1, 1) }
	pinned, twin := root.member(), Root(Host, Organization("Example"))

	return []Sample{
		{Name: "no usages at all", Data: leaf(Usages(), keyUsage(0))},
		{Name: "self-signed", Data: own()},
		{Name: "self-signed CA", Data: own(asCA, keyUsage(0))},
		{Name: "Netscape type for both", Data: leaf(netscape(0xC0))},
		{Name: "subject of its CA, with a key identifier", Data: twin.member(func(c *x509.Certificate) {
			c.AuthorityKeyId, c.SubjectKeyId = twin.Certificate.SubjectKeyId, []byte{1}
		}).Data(twin)},

		{Name: "expired", Data: leaf(lastYear()), Fault: "tls.crt expired at"},
		{Name: "not yet valid", Data: leaf(Valid(time.Now().AddDate(0, 0, 1), time.Now().AddDate(0, 0, 2))), Fault: "not valid before"},
		{Name: "server only", Data: leaf(Usages(x509.ExtKeyUsageServerAuth)), Fault: "lacks the usage clientAuth"},
		{Name: "client only", Data: leaf(Usages(x509.ExtKeyUsageClientAuth)), Fault: "lacks the usage serverAuth"},
		{Name: "any usage", Data: leaf(Usages(x509.ExtKeyUsageAny)), Fault: "lacks the usage serverAuth"},
		{Name: "only for key agreement", Data: leaf(keyUsage(x509.KeyUsageKeyAgreement)), Fault: "lacks the key usage digitalSignature"},
		{Name: "Netscape type for servers", Data: leaf(netscape(0x40)), Fault: "nsCertType"},
		{Name: "unknown critical extension", Data: leaf(extension(true, asn1.NullBytes, 1, 3, 6, 1, 4, 1, 32473, 1)), Fault: "critical extension 1.3.6.1.4.1.32473.1"},
		{Name: "another name", Data: leaf(Names("db.example.com")), Fault: "does not cover localhost"},
		{Name: "name only in the CN", Data: leaf(Names()), Fault: "no subject alternative names"},
		{Name: "no organization", Data: leaf(Organization()), Fault: "no O, OU or DC"},
		{Name: "trusts only itself", Data: pinned.Data(pinned), Fault: "ca.crt has the certificate itself"},
		{Name: "subject of its CA", Data: twin.member().Data(twin), Fault: "same subject as its CA"},
	}
}

// member makes a leaf that is good for every consumer, until options change it.
func (p *Pair) member(options ...Option) *Pair {
	return p.memberFor(must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), options...)
}

func (p *Pair) memberFor(key crypto.Signer, options ...Option) *Pair {
	return p.LeafFor(key, Host, append([]Option{Names(Host), Organization("Example")}, options...)...)
}

// presenting is Data with more certificates in tls.crt.
func (p *Pair) presenting(root *Pair, chain ...*Pair) data {
	return with(p.Data(root), "tls.crt", PEM(append([]*Pair{p}, chain...)...))
}

// through issues by way of an intermediate with the options.
func through(root *Pair, options ...Option) data {
	ca := root.CA("intermediate", options...)
	return ca.member().presenting(root, ca)
}

func lastYear() Option { return Valid(time.Now().AddDate(-2, 0, 0), time.Now().AddDate(-1, 0, 0)) }

func keyUsage(usage x509.KeyUsage) Option { return func(c *x509.Certificate) { c.KeyUsage = usage } }

// pinTo names the issuer's certificate as OpenSSL's authorityKeyIdentifier=keyid,issuer:always does.
func pinTo(ca *Pair) Option {
	name := must.Get(asn1.Marshal(asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: 4, IsCompound: true, Bytes: ca.Certificate.RawIssuer}))
	value := must.Get(asn1.Marshal([]asn1.RawValue{
		{Class: asn1.ClassContextSpecific, Tag: 0, Bytes: ca.Certificate.SubjectKeyId},
		{Class: asn1.ClassContextSpecific, Tag: 1, IsCompound: true, Bytes: name},
		{Class: asn1.ClassContextSpecific, Tag: 2, Bytes: must.Get(asn1.Marshal(ca.Certificate.SerialNumber))[2:]},
	}))
	return func(c *x509.Certificate) {
		c.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 35}, Value: value}}
	}
}

// version1 strips a P-256 root of its version and extensions, as openssl x509 -signkey makes them.
func (p *Pair) version1() *Pair {
	var whole, fields []asn1.RawValue
	must.Get(asn1.Unmarshal(p.Certificate.Raw, &whole))
	must.Get(asn1.Unmarshal(whole[0].FullBytes, &fields))
	body := must.Get(asn1.Marshal(fields[1 : len(fields)-1]))
	digest := sha256.Sum256(body)
	signature := must.Get(p.Key.Sign(rand.Reader, digest[:], crypto.SHA256))
	whole[0], whole[2] = asn1.RawValue{FullBytes: body}, asn1.RawValue{Tag: asn1.TagBitString, Bytes: append([]byte{0}, signature...)}
	return &Pair{must.Get(x509.ParseCertificate(must.Get(asn1.Marshal(whole)))), p.Key}
}
