package testpki

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"slices"
	"sync"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// EndlessRounds would take many minutes. What a store seals with that many does not decrypt.
const EndlessRounds = 2_000_000_000

// Rounds is the key stretching that a PKCS#12 asks for.
type Rounds struct {
	MAC int
	// Parts has that of each encrypted part. The key is inside the last.
	Parts []int
	Key   int
}

// NestedStore returns a PKCS#12 whose sealed key is inside an encrypted part, where its rounds do
// not show without the password. It uses PBES2.
func (p *Pair) NestedStore(password string, rounds Rounds) []byte {
	return p.nestedStore(password, rounds, sha256.BlockSize)
}

// SaltedStore returns a PKCS#12 whose MAC has a salt of this size.
func (p *Pair) SaltedStore(password string, saltSize int) []byte {
	return p.nestedStore(password, Rounds{MAC: 1, Parts: []int{1}, Key: 1}, saltSize)
}

func (p *Pair) nestedStore(password string, rounds Rounds, saltSize int) []byte {
	data := pkcs(7, 1)
	key := must.Get(x509.MarshalPKCS8PrivateKey(p.Key))
	algorithm, sealedKey := seal(key, password, rounds.Key)
	sameID := der(asn1.RawValue{Tag: asn1.TagSet, IsCompound: true, Bytes: der([]byte("pair"))})
	attributes := der(asn1.RawValue{Tag: asn1.TagSet, IsCompound: true, Bytes: sequence(pkcs(9, 21), sameID)})
	bags := sequence(
		sequence(pkcs(12, 10, 1, 3), explicit(sequence(pkcs(9, 22, 1), explicit(der(p.Certificate.Raw)))), attributes),
		sequence(pkcs(12, 10, 1, 2), explicit(sequence(algorithm, der(sealedKey))), attributes))

	var parts [][]byte
	for i, count := range rounds.Parts {
		content := sequence()
		if i == len(rounds.Parts)-1 {
			content = bags
		}
		algorithm, sealed := seal(content, password, count)
		implicit := der(asn1.RawValue{Class: asn1.ClassContextSpecific, Bytes: sealed})
		parts = append(parts, sequence(pkcs(7, 6), explicit(sequence(der(0), sequence(data, algorithm, implicit)))))
	}
	body := sequence(parts...)

	mac := hmac.New(sha256.New, macKey(password, rounds.MAC))
	mac.Write(body)
	digest := sequence(sequence(plainSHA256, asn1.NullBytes), der(mac.Sum(nil)))
	return sequence(der(3), sequence(data, explicit(der(body))), sequence(digest, der(macSalt[:saltSize]), der(rounds.MAC)))
}

// macKey is the derivation of RFC 7292, for a key as long as the hash and an ASCII password that fits in a block.
func macKey(password string, rounds int) []byte {
	const block, forMAC = sha256.BlockSize, 3
	var text []byte
	for _, character := range []byte(password + "\x00") {
		text = append(text, 0, character)
	}
	key := slices.Concat(bytes.Repeat([]byte{forMAC}, block), macSalt, bytes.Repeat(text, block)[:block])
	for range rounds % EndlessRounds {
		sum := sha256.Sum256(key)
		key = sum[:]
	}
	return key
}

var (
	hmacSHA256  = sequence(der(asn1.ObjectIdentifier{1, 2, 840, 113549, 2, 9}), asn1.NullBytes)
	plainSHA256 = der(asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1})
	// macSalt is all zeros, so any part of it fills a block alike.
	macSalt   = make([]byte, sha256.BlockSize)
	aes256CBC = der(asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 42})
	// derivedKeys spares the tests from doing the same rounds twice.
	derivedKeys sync.Map
)

func stretch(password string, rounds int) (derivation, key []byte) {
	const keySize = 32
	salt := []byte("the same salt")
	derivation = sequence(pkcs(5, 12), sequence(der(salt), der(rounds), der(keySize), hmacSHA256))
	if rounds == EndlessRounds {
		return derivation, make([]byte, keySize)
	}
	derive, _ := derivedKeys.LoadOrStore(fmt.Sprintln(password, rounds), sync.OnceValue(func() []byte {
		return must.Get(pbkdf2.Key(sha256.New, password, salt, rounds, keySize))
	}))
	return derivation, derive.(func() []byte)()
}

func seal(plain []byte, password string, rounds int) (algorithm, sealed []byte) {
	derivation, key := stretch(password, rounds)
	iv := make([]byte, aes.BlockSize)
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	sealed = slices.Concat(plain, bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(must.Get(aes.NewCipher(key)), iv).CryptBlocks(sealed, sealed)
	return sequence(pkcs(5, 13), sequence(derivation, sequence(aes256CBC, der(iv)))), sealed
}

func der(value any) []byte { return must.Get(asn1.Marshal(value)) }

// pkcs returns an object identifier under that of the PKCS standards.
func pkcs(arcs ...int) []byte {
	return der(append(asn1.ObjectIdentifier{1, 2, 840, 113549, 1}, arcs...))
}

func sequence(elements ...[]byte) []byte {
	return der(asn1.RawValue{Tag: asn1.TagSequence, IsCompound: true, Bytes: slices.Concat(elements...)})
}

func explicit(element []byte) []byte {
	return der(asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: element})
}
