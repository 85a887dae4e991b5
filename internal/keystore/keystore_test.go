package keystore_test

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/testpki"
)

// Java's own view of these stores is tested in test/consumers.

const password = "hunter2hunter2"

var (
	root, twin = testpki.Root("root"), testpki.Root("root")
	leaf       = root.Leaf("leaf")
	keys       = keystore.Content{Key: leaf.Key, Certificates: []*x509.Certificate{leaf.Certificate, root.Certificate}}
	cas        = keystore.Content{Certificates: []*x509.Certificate{root.Certificate, twin.Certificate}}
)

func build(t testing.TB, format keystore.Format, content keystore.Content) []byte {
	encoded, err := keystore.File{Format: format, Trust: content.Key == nil}.Build(content, password, time.Now())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return encoded
}

func TestHoldsComparesContentAndNotBytes(t *testing.T) {
	g := NewWithT(t)
	var opener keystore.Opener
	for _, format := range []keystore.Format{keystore.JKS, keystore.PKCS12} {
		keyStore, trustStore := keystore.File{}, keystore.File{Trust: true}
		g.Expect(keystore.FormatOf(build(t, format, keys))).To(Equal(format))
		g.Expect(opener.Holds(keyStore, build(t, format, keys), keys, password)).To(BeTrue())
		g.Expect(opener.Holds(keyStore, build(t, format, keys), keys, "another")).To(BeFalse())
		g.Expect(opener.Holds(keyStore, build(t, format, keys), keystore.Content{Key: root.Key, Certificates: keys.Certificates}, password)).To(BeFalse())

		reordered := keystore.Content{Certificates: []*x509.Certificate{twin.Certificate, root.Certificate, twin.Certificate}}
		g.Expect(opener.Holds(trustStore, build(t, format, cas), reordered, password)).To(BeTrue())
		g.Expect(opener.Holds(trustStore, build(t, format, cas), keystore.Content{Certificates: cas.Certificates[:1]}, password)).To(BeFalse())
	}
}

func TestEachFaultHasItsMessage(t *testing.T) {
	jks, p12 := build(t, keystore.JKS, keys), build(t, keystore.PKCS12, keys)
	slow, err := pkcs12.Modern2023.WithIterations(0x010203).Encode(leaf.Key, leaf.Certificate, nil, password)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	endlessChain := bytes.Replace(jks, []byte("\x00\x00\x00\x02\x00\x05X.509"), []byte("\xff\xff\xff\xff\x00\x05X.509"), 1)

	for name, c := range map[string]struct {
		encoded        []byte
		password, want string
	}{
		"JKS, wrong password":     {jks, "hunter2", "does not open with the password in pw"},
		"PKCS#12, wrong password": {p12, password + "\n", "does not open with the password in pw"},
		"JKS of CAs":              {build(t, keystore.JKS, cas), password, "has no private key"},
		"PKCS#12 of CAs":          {build(t, keystore.PKCS12, cas), password, "has no private key"},
		"PEM":                     {testpki.PEM(leaf), password, "is PEM"},
		"JKS in base64":           {base64.StdEncoding.AppendEncode(nil, jks), password, "is the base64 text"},
		"PKCS#12 in base64":       {base64.StdEncoding.AppendEncode(nil, p12), password, "is the base64 text"},
		"JKS as text":             {bytes.ToValidUTF8(jks, []byte("\uFFFD")), password, "handled as text"},
		"PKCS#12 as text":         {bytes.ToValidUTF8(p12, []byte("\uFFFD")), password, "handled as text"},
		"JKS cut short":           {jks[:len(jks)/2], password, "cut short"},
		"PKCS#12 cut short":       {p12[:len(p12)/2], password, "cannot be read"},
		"a length of 4 GiB":       {endlessChain, password, "cut short or damaged"},
		"endless stretching":      {bytes.ReplaceAll(slow, []byte{2, 3, 1, 2, 3}, []byte{2, 3, 0x7f, 0, 0}), password, "rounds of key stretching"},
		"JCEKS":                   {[]byte{0xCE, 0xCE, 0xCE, 0xCE, 0, 0, 0, 2}, password, "neither JKS nor PKCS#12"},
	} {
		_, fault := new(keystore.Opener).Open(keystore.File{Key: "keystore", Password: keystore.Password{Key: "pw"}}, c.encoded, c.password)
		NewWithT(t).Expect(fault).To(HaveField("String()", And(HavePrefix("keystore "), ContainSubstring(c.want), Not(ContainSubstring("hunter2")))), name)
	}
}

func TestWhatOnlyANewJavaOpensCanBeWaived(t *testing.T) {
	for want, c := range map[string]struct {
		encoder  *pkcs12.Encoder
		password string
	}{"sealed with PBMAC1": {pkcs12.Modern2026, password}, "other than ASCII": {pkcs12.Modern2023, "pässword"}, "control character": {pkcs12.Modern2023, "pass\tword"}} {
		encoded, err := c.encoder.Encode(leaf.Key, leaf.Certificate, nil, c.password)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		_, fault := new(keystore.Opener).Open(keystore.File{}, encoded, c.password)
		NewWithT(t).Expect(fault).To(And(HaveField("Cause", ContainSubstring(want)), HaveField("Waiver", "Keystore")))
	}
}

func TestNothingIsBuiltThatJavaRefuses(t *testing.T) {
	g := NewWithT(t)
	build := func(format keystore.Format, password string, ca *testpki.Pair) error {
		_, err := keystore.File{Format: format, Trust: true}.Build(keystore.Content{Certificates: []*x509.Certificate{ca.Certificate}}, password, time.Now())
		return err
	}
	g.Expect(build(keystore.PKCS12, password+"\n", root)).To(MatchError(ContainSubstring("control character")))
	g.Expect(build(keystore.JKS, password+"\n", root)).To(Succeed())
	g.Expect(build(keystore.JKS, password, testpki.Root(""))).To(MatchError(ContainSubstring("issuer has no name")))
}

func TestScreenNeedsNoPassword(t *testing.T) {
	g, p12 := NewWithT(t), build(t, keystore.PKCS12, keys)
	aes256, aes192 := []byte{0x65, 3, 4, 1, 42}, []byte{0x65, 3, 4, 1, 22}
	ofKey := bytes.LastIndex(p12, aes256)
	pbmac1, err := pkcs12.Modern2026.Encode(leaf.Key, leaf.Certificate, nil, password)
	g.Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		want    string
		encoded []byte
	}{
		{"sealed with PBMAC1", pbmac1},
		{"fewer than 8 bytes", leaf.SaltedStore(password, 4)},
		{"algorithm 2.16.840.1.101.3.4.1.22", bytes.Replace(p12, aes256, aes192, 1)},
		{"algorithm 2.16.840.1.101.3.4.1.22", slices.Concat(p12[:ofKey], aes192, p12[ofKey+len(aes192):])},
	} {
		g.Expect(keystore.Screen("store", c.encoded)).To(And(HaveField("Cause", ContainSubstring(c.want)), HaveField("Waiver", "Keystore")))
	}
	endless := leaf.NestedStore(password, testpki.Rounds{MAC: testpki.EndlessRounds, Parts: []int{testpki.EndlessRounds}, Key: 1})
	for _, other := range [][]byte{p12, p12[:100], endless, build(t, keystore.JKS, keys), leaf.Certificate.Raw, nil} {
		g.Expect(keystore.Screen("store", other)).To(BeNil())
	}
}

// Otherwise each reconcile would build it again.
func TestAStoreHoldsWhatItWasBuiltFromEvenIfJavaDropsSome(t *testing.T) {
	content := keystore.Content{Key: leaf.Key, Certificates: []*x509.Certificate{leaf.Certificate, twin.Certificate, root.Certificate}}
	for _, format := range []keystore.Format{keystore.JKS, keystore.PKCS12} {
		NewWithT(t).Expect(new(keystore.Opener).Holds(keystore.File{}, build(t, format, content), content, password)).To(BeTrue())
	}
}

func FuzzOpen(f *testing.F) {
	for _, format := range []keystore.Format{keystore.JKS, keystore.PKCS12} {
		f.Add(build(f, format, keys), false)
		f.Add(build(f, format, cas), true)
	}
	f.Fuzz(func(t *testing.T, encoded []byte, trust bool) {
		keystore.Screen("store", encoded)
		content, fault := new(keystore.Opener).Open(keystore.File{Key: "store", Trust: trust}, encoded, password)
		if fault == nil && (len(content.Certificates) == 0 || (content.Key == nil) != trust) {
			t.Error("it opened, and lacks what its kind of store has")
		}
		if fault != nil && bytes.Contains([]byte(fault.String()), []byte(password)) {
			t.Error("the message has the password")
		}
	})
}
