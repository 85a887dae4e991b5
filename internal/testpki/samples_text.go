package testpki

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/smallstep/pkcs7"
	"go.step.sm/crypto/pemutil"
	"golang.org/x/text/encoding/unicode"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/certlatch/certlatch/internal/testing/must"
)

type data = map[string][]byte

// textSamples are a good Secret whose files were all saved in one way.
func textSamples() []Sample {
	good := through(Root("root"))
	saved := func(save func(string) string) data {
		changed := data{}
		for key, value := range good {
			changed[key] = []byte(save(string(value)))
		}
		return changed
	}
	replaced := func(pattern, replacement string) data {
		return saved(func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, replacement) })
	}
	encoded := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	utf16 := func(s string) string {
		return must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n")))
	}
	der := func(s string) (der string) {
		for block, rest := pem.Decode([]byte(s)); block != nil; block, rest = pem.Decode(rest) {
			der += string(block.Bytes)
		}
		return der
	}
	const bodyLine = `([A-Za-z0-9+/]{64})\n`

	return []Sample{
		{Name: "CRLF", Data: replaced(`\n`, "\r\n")},
		{Name: "Bag Attributes", Data: replaced(`-----BEGIN`, "Bag Attributes\n    localKeyID: 01 00\nsubject=CN = db\n$0")},
		{Name: "comments", Data: replaced(`-----END.*\n`, "$0\n# Zürich\n")},
		{Name: "trailing spaces", Data: replaced(`\n`, " \n")},
		{Name: "base64 on one line", Data: replaced(bodyLine+`\b`, "$1")},
		{Name: "base64 indented", Data: replaced(`(?m)^[^-\n]`, "  $0")},
		{Name: "empty line after BEGIN", Data: replaced(`-----BEGIN.*\n`, "$0\n")},
		{Name: "no last newline in tls.crt", Data: with(good, "tls.crt", bytes.TrimSpace(good["tls.crt"]))},

		{"no last newline", saved(strings.TrimSpace), "tls.key does not end in a newline", "tls.key: added the last newline"},
		{"byte order mark", replaced(`^`, "\uFEFF"), "tls.crt begins with a byte order mark", "tls.crt: removed a byte order mark"},
		{"byte order mark in ca.crt", with(good, "ca.crt", append([]byte("\uFEFF"), good["ca.crt"]...)), "ca.crt has a byte order mark", "ca.crt: removed a byte order mark"},
		{"UTF-16", saved(utf16), "tls.crt is UTF-16", "converted from UTF-16"},
		{"base64 twice", saved(encoded), "a second layer of base64", "removed a layer of base64"},
		{"UTF-16 in base64", saved(func(s string) string { return encoded(utf16(s)) }), "a second layer of base64", "converted from UTF-16"},
		{"DER", saved(der), "tls.crt is binary DER", "tls.key: converted from DER"},
		{"no BEGIN and END", saved(func(s string) string { return encoded(der(s)) }), "no BEGIN and END lines", "added the BEGIN and END lines"},
		{"escaped line breaks", replaced(`\n`, `\n`), `the characters \n in place of line breaks`, "into line breaks"},
		{"JSON string", saved(func(s string) string { return string(must.Get(json.Marshal(s))) }), `the characters \n`, "into line breaks"},
		{"quoted", replaced(`(?s)^(.*)\n$`, `"$1"`), "tls.crt is wrapped in quotes", "removed quotes"},
		{"spaces for line breaks", replaced(`\n`, " "), "has lost its line breaks", "restored line breaks"},
		{"no line breaks", replaced(`\n`, ""), "has lost its line breaks", "restored line breaks"},
		{"CR alone", replaced(`\n`, "\r"), "ends its lines with CR alone", "turned CR into LF"},
		{"files joined without a newline", replaced(`-\n-`, "--"), "two PEM blocks that share a line", "separated PEM blocks"},
		{"indented", replaced(`(?m)^.`, "    $0"), "tls.crt is indented", "removed indentation"},
		{"double spaced", replaced(`\n`, "\n\n"), "empty or broken lines", "mended lines"},
		{"two empty lines after BEGIN", replaced(`-----BEGIN.*\n`, "$0\n\n"), "empty or broken lines", "mended lines"},
		{"empty line before END", replaced(`-----END`, "\n$0"), "empty or broken lines", "mended lines"},
		{"no-break spaces", replaced(`\n`, "\u00A0\n"), "invisible characters", "removed invisible characters"},
		{"zero-width spaces", replaced(bodyLine, "$1\u200B\n"), "invisible characters", "removed invisible characters"},
		{"mark within base64", replaced(bodyLine, "$1\uFEFF\n"), "byte order mark", "removed a byte order mark"},

		{Name: "dashes from a word processor", Data: replaced(`--`, "—"), Fault: "dashes changed by a word processor"},
		{Name: "header in a block", Data: replaced(`-----BEGIN CERT.*\n`, "${0}Comment: ours\n\n"), Fault: "cut short or damaged"},
		{Name: "text before BEGIN", Data: replaced(`^`, "Bag Attributes "), Fault: "other text before a BEGIN line"},
		{Name: "cut short", Data: replaced(`(?s)^(.{120}).*`, "$1"), Fault: "cut short"},
		{Name: "JSON document", Data: saved(func(s string) string { return string(must.Get(json.Marshal(map[string]string{"value": s}))) }), Fault: "tls.crt is a JSON document"},
		{Name: "env file", Data: replaced(`^`, "TLS_CERT="), Fault: "like a line of an env or YAML file"},
		{Name: "path", Data: with(good, "tls.key", []byte("./certs/db.key")), Fault: "tls.key is the path of a file"},
		{Name: "SOPS", Data: with(good, "tls.key", []byte("ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]")), Fault: "tls.key is still encrypted by SOPS"},
		{Name: "template", Data: with(good, "ca.crt", []byte("{{ .ca }}")), Fault: "ca.crt has a template expression"},
	}
}

func arrangementSamples() []Sample {
	root, other := Root("root"), Root("other")
	upper := root.CA("upper")
	lower := upper.CA("lower")
	later := root.LeafFor(upper.Key, "upper", asCA, Valid(upper.Certificate.NotBefore, upper.Certificate.NotAfter.AddDate(1, 0, 0)))
	leaf := lower.member()
	good := leaf.presenting(root, lower, upper)
	chain, key := good["tls.crt"], good["tls.key"]
	sec1 := must.Get(x509.MarshalECPrivateKey(leaf.Key.(*ecdsa.PrivateKey)))
	curve := block("EC PARAMETERS", []byte("\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"))
	serialized := func(options ...pemutil.Options) []byte {
		return pem.EncodeToMemory(must.Get(pemutil.Serialize(leaf.Key, options...)))
	}
	passphrase := pemutil.WithPassword([]byte("a passphrase"))
	p7b := must.Get(pkcs7.DegenerateCertificate(slices.Concat(upper.Certificate.Raw, lower.Certificate.Raw, leaf.Certificate.Raw)))
	pfx := must.Get(pkcs12.Modern2023.Encode(leaf.Key, leaf.Certificate, nil, ""))
	csr := must.Get(x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, leaf.Key))
	crt := func(parts ...[]byte) data { return with(good, "tls.crt", slices.Concat(parts...)) }
	ca := func(parts ...[]byte) data { return with(good, "ca.crt", slices.Concat(parts...)) }
	keyed := func(parts ...[]byte) data { return with(good, "tls.key", slices.Concat(parts...)) }

	return []Sample{
		{Name: "intermediates out of order", Data: crt(PEM(leaf, root, upper, lower))},
		{Name: "duplicates", Data: with(crt(PEM(leaf, leaf, lower, upper, lower)), "ca.crt", PEM(root, root))},
		{Name: "a later intermediate in tls.crt", Data: with(crt(PEM(leaf, lower, later)), "ca.crt", PEM(lower, upper, root))},
		{Name: "unrelated certificates", Data: with(crt(chain, PEM(other)), "ca.crt", PEM(Root("gone", lastYear()), root))},
		{Name: "SEC 1 after parameters", Data: keyed(curve, block("EC PRIVATE KEY", sec1))},
		{Name: "chain also in tls.key", Data: keyed(chain, key)},
		{Name: "PKCS#8 labelled as SEC 1", Data: keyed(bytes.ReplaceAll(key, []byte("PRIVATE"), []byte("EC PRIVATE")))},

		{"SEC 1 labelled as PKCS#8", keyed(block("PRIVATE KEY", sec1)), "does not fit its content", "corrected the BEGIN and END lines"},
		{"ECDSA labelled as RSA", keyed(bytes.ReplaceAll(key, []byte("PRIVATE"), []byte("RSA PRIVATE"))), "does not fit its content", "corrected the BEGIN and END lines"},
		{"gap in ca.crt", ca(PEM(lower, root)), `an intermediate but not its issuer "CN=upper"`, "ca.crt: added an intermediate from tls.crt"},
		{"chain reversed", crt(PEM(root, upper, lower, lower, leaf)), "put the leaf first", "tls.crt: put the certificates in order"},
		{"CA first in tls.key", keyed(PEM(root), key), "tls.key also holds a certificate", "tls.key: removed certificates"},
		{"all in tls.crt", with(crt(key, chain), "tls.key", nil), "no value for tls.key", "tls.key: took the key from tls.crt"},
		{"all in tls.key", with(keyed(key, chain), "tls.crt", nil), "no value for tls.crt", "tls.crt: took the certificates from tls.key"},
		{"swapped", with(crt(key), "tls.key", chain), "not a certificate but a private key", "tls.key: took the key from tls.crt"},
		{"private key in tls.crt", crt(chain, key), "block 4 of tls.crt is not a certificate but a private key", "tls.crt: removed a private key"},
		{"private key in ca.crt", ca(root.Data()["tls.key"], PEM(root)), "block 1 of ca.crt is not a certificate but a private key", "ca.crt: removed a private key"},
		{"root only in tls.crt", with(crt(chain, PEM(root)), "ca.crt", PEM(lower)), "the root is only in tls.crt", "ca.crt: added the root from tls.crt"},
		{"PKCS#7", crt(block("PKCS7", p7b)), "a PKCS#7 bundle", "unpacked a PKCS#7 bundle"},
		{"PKCS#7 labelled as a certificate", crt(block("CERTIFICATE", p7b)), "a PKCS#7 bundle", "unpacked a PKCS#7 bundle"},
		{"PKCS#7 in DER", crt(p7b), "is binary DER", "converted from DER"},

		{Name: "root in tls.crt, and another in ca.crt", Data: with(crt(chain, PEM(root)), "ca.crt", PEM(other)), Fault: "not signed by any CA in ca.crt"},
		{Name: "root in tls.crt, and no ca.crt", Data: with(crt(chain, PEM(root)), "ca.crt", nil), Fault: "from.trust"},
		{Name: "CA commented out", Data: ca(PEM(root), []byte("# "), bytes.ReplaceAll(PEM(other), []byte("\n"), []byte(" "))), Fault: "commented out"},
		{Name: "signing request beside the CA", Data: ca(PEM(root), block("CERTIFICATE REQUEST", csr)), Fault: "a signing request"},
		{Name: "trust settings", Data: ca(block("TRUSTED CERTIFICATE", root.Certificate.Raw)), Fault: "trust settings"},
		{Name: "signing request", Data: crt(block("CERTIFICATE REQUEST", csr)), Fault: "have the CA sign it"},
		{Name: "PFX", Data: crt(pfx), Fault: "tls.crt is a PKCS#12 (PFX) file"},
		{Name: "PFX in base64", Data: keyed(base64.StdEncoding.AppendEncode(nil, pfx)), Fault: "tls.key is a PKCS#12 (PFX) file"},
		{Name: "passphrase", Data: keyed(serialized(passphrase)), Fault: "passphrase"},
		{Name: "passphrase on PKCS#8", Data: keyed(serialized(passphrase, pemutil.WithPKCS8(true))), Fault: "passphrase"},
		{Name: "OpenSSH key", Data: keyed(serialized(pemutil.WithOpenSSH(true))), Fault: "tls.key is an OpenSSH key"},
		{Name: "public key", Data: keyed(block("PUBLIC KEY", leaf.Certificate.RawSubjectPublicKeyInfo)), Fault: "no private key but a public key"},
	}
}

func with(base data, key string, value []byte) data {
	changed := maps.Clone(base)
	changed[key] = value
	return changed
}

func block(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
