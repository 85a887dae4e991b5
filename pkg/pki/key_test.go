package pki_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/pkg/pki"
)

func TestAnRSAKeyMustHaveItsCRTValues(t *testing.T) {
	g := NewWithT(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pki.DecodeKey(x509.MarshalPKCS1PrivateKey(key))).NotTo(BeNil())

	bare, err := asn1.Marshal([]*big.Int{new(big.Int), key.N, big.NewInt(int64(key.E)), key.D, key.Primes[0], key.Primes[1]})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pki.DecodeKey(bare) == nil).To(BeTrue(), "as PKCS#1")

	rsaEncryption := pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 1}}
	wrapped, err := asn1.Marshal([]any{0, rsaEncryption, bare})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pki.DecodeKey(wrapped) == nil).To(BeTrue(), "as PKCS#8")
}
