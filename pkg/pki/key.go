package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"fmt"

	"go.step.sm/crypto/keyutil"
)

const minRSABits = 2048

// KeySpec is a kind of private key. The zero value generates ECDSA P-256 and accepts any key.
type KeySpec struct {
	Algorithm x509.PublicKeyAlgorithm
	// Bits is the size to generate and the least to accept. Zero means the smallest safe size.
	Bits int
}

// Generate makes a private key.
func (s KeySpec) Generate() (crypto.Signer, error) {
	if s.Algorithm == x509.RSA {
		return keyutil.GenerateSigner("RSA", "", cmp.Or(s.Bits, minRSABits))
	}
	return keyutil.GenerateSigner("EC", fmt.Sprintf("P-%d", cmp.Or(s.Bits, 256)), 0)
}

func keyBits(certificate *x509.Certificate) int {
	switch key := certificate.PublicKey.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen()
	case *ecdsa.PublicKey:
		return key.Params().BitSize
	default:
		return 256 // Ed25519
	}
}

// PrivateKey returns tls.key.
func (b *Bundle) PrivateKey() crypto.Signer { return b.key }

// KeySpec returns the kind of the CA's key.
func (a *Authority) KeySpec() KeySpec {
	return KeySpec{Algorithm: a.Certificate.PublicKeyAlgorithm, Bits: keyBits(a.Certificate)}
}
