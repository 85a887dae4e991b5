package keystore_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/testpki"
)

func TestEveryCommonProfileOpens(t *testing.T) {
	for name, encoder := range map[string]*pkcs12.Encoder{
		"RC2": pkcs12.LegacyRC2, "3DES": pkcs12.LegacyDES, "AES": pkcs12.Modern2023,
	} {
		for _, password := range []string{"p", password, strings.Repeat("long", 50)} {
			g := NewWithT(t)
			var opener keystore.Opener
			encoded, err := encoder.Encode(leaf.Key, leaf.Certificate, keys.Certificates[1:], password)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(opener.Holds(keystore.File{}, encoded, keys, password)).To(BeTrue(), name)
			g.Expect(opener.Holds(keystore.File{}, encoded, keys, password+"x")).To(BeFalse(), name)
			g.Expect(opener.Holds(keystore.File{Trust: true}, encoded, keystore.Content{Certificates: keys.Certificates[:1]}, password)).To(BeTrue(), name)

			// This gives both roots their subject as alias, so the second replaces the first.
			encoded, err = encoder.EncodeTrustStore(cas.Certificates, password)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(opener.Holds(keystore.File{Trust: true}, encoded, keystore.Content{Certificates: cas.Certificates[1:]}, password)).To(BeTrue(), name)
		}
	}
}

func TestRoundsCountWhereverTheyAre(t *testing.T) {
	const endless = testpki.EndlessRounds
	for name, rounds := range map[string]testpki.Rounds{
		"the MAC":                        {MAC: endless, Parts: []int{1}, Key: 1},
		"an encrypted part":              {MAC: 1, Parts: []int{endless}, Key: 1},
		"a key inside an encrypted part": {MAC: 1, Parts: []int{1}, Key: endless},
		"a later part":                   {MAC: 1, Parts: []int{1, 1, endless}, Key: 1},
		"only the sum":                   {MAC: 1000, Parts: []int{1000, 1000}, Key: 2_997_001},
	} {
		for _, trust := range []bool{false, true} {
			_, fault := new(keystore.Opener).Open(keystore.File{Key: "store", Trust: trust}, leaf.NestedStore(password, rounds), password)
			if trust && rounds.Key > 1 {
				NewWithT(t).Expect(fault).To(BeNil(), "a truststore's key is not decrypted")
				continue
			}
			NewWithT(t).Expect(fault).To(HaveField("String()", ContainSubstring("it asks for more than 3000000 rounds of key stretching")), name)
		}
	}
}

func TestAKeyInsideAnEncryptedPartOpens(t *testing.T) {
	content, fault := new(keystore.Opener).Open(keystore.File{}, leaf.NestedStore(password, testpki.Rounds{MAC: 2048, Parts: []int{2048}, Key: 2048}), password)
	NewWithT(t).Expect(fault).To(BeNil())
	NewWithT(t).Expect(content).To(Equal(keystore.Content{Key: leaf.Key, Certificates: keys.Certificates[:1]}))
}

func TestOtherWorkIsBounded(t *testing.T) {
	g := NewWithT(t)
	var hugeKey bytes.Buffer
	store := jks.New()
	g.Expect(store.SetPrivateKeyEntry("key", jks.PrivateKeyEntry{PrivateKey: make([]byte, 20_000)}, []byte(password))).To(Succeed())
	g.Expect(store.Store(&hugeKey, []byte(password))).To(Succeed())
	longPassword := strings.Repeat("p", 1025)

	for want, c := range map[string]struct {
		encoded  []byte
		password string
	}{
		"more than 64 parts":                    {leaf.NestedStore(password, testpki.Rounds{MAC: 1, Parts: slices.Repeat([]int{1}, 65), Key: 1}), password},
		"damaged":                               {leaf.NestedStore(password, testpki.Rounds{MAC: 1, Parts: []int{1}, Key: -1}), password},
		"a key in it has more than 16384 bytes": {hugeKey.Bytes(), password},
		"its password has more than 1024 bytes": {build(t, keystore.JKS, keys), longPassword},
	} {
		_, fault := new(keystore.Opener).Open(keystore.File{Key: "store"}, c.encoded, c.password)
		g.Expect(fault).To(HaveField("String()", ContainSubstring(want)))
	}
	_, err := keystore.File{Format: keystore.JKS}.Build(keys, longPassword, time.Now())
	g.Expect(err).To(MatchError(ContainSubstring("more than 1024 bytes")))
}

func TestASetsStoresShareOneLimit(t *testing.T) {
	g := NewWithT(t)
	var opener keystore.Opener
	open := func(encoded []byte) string {
		if _, fault := opener.Open(keystore.File{}, encoded, password); fault != nil {
			return fault.String()
		}
		return ""
	}
	// These have the same salt, so that the test does their work only once.
	costly := func(rounds int) []byte {
		return leaf.NestedStore(password, testpki.Rounds{MAC: rounds, Parts: []int{1}, Key: 2_999_000})
	}
	first, second, third := costly(1), costly(2), costly(3)
	for range 3 {
		g.Expect(open(first)).To(BeEmpty())
		g.Expect(open(second)).To(BeEmpty())
		g.Expect(open(third)).To(ContainSubstring("the set's stores together ask for more than 6000000 rounds"))
		g.Expect(open(build(t, keystore.PKCS12, keys))).To(BeEmpty(), "an ordinary store")
	}
}

func BenchmarkOpen(b *testing.B) {
	for name, rounds := range map[string]int{"refused": testpki.EndlessRounds, "again, at the limit": 2_999_000} {
		encoded := leaf.NestedStore(password, testpki.Rounds{MAC: 1, Parts: []int{1}, Key: rounds})
		_, _ = new(keystore.Opener).Open(keystore.File{}, encoded, password)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = new(keystore.Opener).Open(keystore.File{}, encoded, password)
			}
		})
	}
}
