package keystore

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
)

// The password-based schemes of RFC 7292, RFC 8018 and RFC 9579, by their object identifiers.
const (
	oidPBKDF2 = "1.2.840.113549.1.5.12"
	oidPBES2  = "1.2.840.113549.1.5.13"
	oidPBMAC1 = "1.2.840.113549.1.5.14"
	// oidTwoKeyDES is the one scheme of RFC 7292 that Java lacks.
	oidTwoKeyDES = "1.2.840.113549.1.12.1.4"
)

var (
	digests = map[string]crypto.Hash{
		"1.3.14.3.2.26":          crypto.SHA1,
		"2.16.840.1.101.3.4.2.4": crypto.SHA224,
		"2.16.840.1.101.3.4.2.1": crypto.SHA256,
		"2.16.840.1.101.3.4.2.2": crypto.SHA384,
		"2.16.840.1.101.3.4.2.3": crypto.SHA512,
		"2.16.840.1.101.3.4.2.5": crypto.SHA512_224,
		"2.16.840.1.101.3.4.2.6": crypto.SHA512_256,
	}
	hmacs = map[string]crypto.Hash{
		"":                    crypto.SHA1, // The default.
		"1.2.840.113549.2.7":  crypto.SHA1,
		"1.2.840.113549.2.8":  crypto.SHA224,
		"1.2.840.113549.2.9":  crypto.SHA256,
		"1.2.840.113549.2.10": crypto.SHA384,
		"1.2.840.113549.2.11": crypto.SHA512,
	}
	// Java has no AES-192 for PBES2.
	pbes2Ciphers = map[string]blockCipher{
		"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
		"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
	}
	legacyCiphers = map[string]blockCipher{
		"1.2.840.113549.1.12.1.3": {24, des.NewTripleDESCipher},
		"1.2.840.113549.1.12.1.5": {16, newRC2},
		"1.2.840.113549.1.12.1.6": {5, newRC2},
	}
)

type blockCipher struct {
	keySize int
	create  func(key []byte) (cipher.Block, error)
}

type macData struct {
	MAC struct {
		Algorithm pkix.AlgorithmIdentifier
		Digest    []byte
	}
	Salt   []byte
	Rounds int `asn1:"optional,default:1"`
}

// decrypter uses a password on the parts of one keystore. All key stretching goes through stretch.
type decrypter struct {
	password string
	work     *budget
}

func (d decrypter) stretch(s stretching) ([]byte, error) {
	if len(s.salt) < shortestSalt {
		return nil, errShortSalt
	}
	if err := d.work.spend(s.rounds); err != nil {
		return nil, err
	}
	return s.derive(d.password)
}

func (d decrypter) verify(mac macData, message []byte) error {
	algorithm := mac.MAC.Algorithm
	hash, known := digests[algorithm.Algorithm.String()]
	switch {
	case algorithm.Algorithm == nil:
		// The MAC is optional, to Java too.
		return nil
	case algorithm.Algorithm.String() == oidPBMAC1:
		return errPBMAC1
	case !known:
		return lackedByJava(algorithm)
	}
	key, err := d.stretch(stretching{forMAC, hash, mac.Salt, mac.Rounds, hash.Size()})
	if err != nil {
		return err
	}
	expected := hmac.New(hash.New, key)
	expected.Write(message)
	if !hmac.Equal(expected.Sum(nil), mac.MAC.Digest) {
		return errPassword
	}
	return nil
}

func (d decrypter) decrypt(algorithm pkix.AlgorithmIdentifier, ciphertext []byte) ([]byte, error) {
	prepare := d.legacyCipher
	if algorithm.Algorithm.String() == oidPBES2 {
		prepare = d.pbes2Cipher
	}
	block, iv, err := prepare(algorithm)
	if err != nil {
		return nil, err
	}
	if len(iv) != block.BlockSize() || len(ciphertext) == 0 || len(ciphertext)%len(iv) != 0 {
		return nil, errDamaged
	}
	padded := make([]byte, len(ciphertext))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(padded, ciphertext)
	padding := int(padded[len(padded)-1])
	if padding == 0 || padding > len(iv) || !bytes.HasSuffix(padded, bytes.Repeat([]byte{byte(padding)}, padding)) {
		return nil, errPassword
	}
	return padded[:len(padded)-padding], nil
}

func (d decrypter) pbes2Cipher(algorithm pkix.AlgorithmIdentifier) (block cipher.Block, iv []byte, err error) {
	how, use, err := parseTwoStep(algorithm)
	if err != nil {
		return nil, nil, err
	}
	chosen, known := pbes2Ciphers[use.Algorithm.String()]
	if !known {
		return nil, nil, lackedByJava(use)
	}
	how.size = chosen.keySize
	key, err := d.stretch(how)
	if err != nil {
		return nil, nil, err
	}
	block, err = chosen.create(key)
	return block, use.Parameters.Bytes, err
}

func (d decrypter) legacyCipher(algorithm pkix.AlgorithmIdentifier) (block cipher.Block, iv []byte, err error) {
	chosen, known := legacyCiphers[algorithm.Algorithm.String()]
	if algorithm.Algorithm.String() == oidTwoKeyDES {
		return nil, nil, lackedByJava(algorithm)
	}
	if !known {
		return nil, nil, unsupported(algorithm)
	}
	var parameters struct {
		Salt   []byte
		Rounds int
	}
	if err := unmarshal(algorithm.Parameters.FullBytes, &parameters); err != nil {
		return nil, nil, err
	}
	key, err := d.stretch(stretching{forKey, crypto.SHA1, parameters.Salt, parameters.Rounds, chosen.keySize})
	if err != nil {
		return nil, nil, err
	}
	if block, err = chosen.create(key); err != nil {
		return nil, nil, err
	}
	// The keystore asks for these rounds once, and they have been counted for the key.
	iv, err = stretching{forIV, crypto.SHA1, parameters.Salt, parameters.Rounds, block.BlockSize()}.derive(d.password)
	return block, iv, err
}

// parseTwoStep reads the parameters of PBES2: how the key is derived, and what it is for.
func parseTwoStep(algorithm pkix.AlgorithmIdentifier) (how stretching, use pkix.AlgorithmIdentifier, err error) {
	var steps struct{ Derivation, Use pkix.AlgorithmIdentifier }
	if err := unmarshal(algorithm.Parameters.FullBytes, &steps); err != nil {
		return how, use, err
	}
	if steps.Derivation.Algorithm.String() != oidPBKDF2 {
		return how, use, lackedByJava(steps.Derivation)
	}
	var parameters struct {
		Salt   []byte
		Rounds int
		Size   int                      `asn1:"optional"`
		HMAC   pkix.AlgorithmIdentifier `asn1:"optional"`
	}
	if err := unmarshal(steps.Derivation.Parameters.FullBytes, &parameters); err != nil {
		return how, use, err
	}
	hash, known := hmacs[parameters.HMAC.Algorithm.String()]
	if !known {
		return how, use, unsupported(parameters.HMAC)
	}
	return stretching{byPBKDF2, hash, parameters.Salt, parameters.Rounds, parameters.Size}, steps.Use, nil
}

// unsupported is for what certlatch lacks, and Java may have.
func unsupported(algorithm pkix.AlgorithmIdentifier) error {
	return fmt.Errorf("its algorithm %s is not supported", algorithm.Algorithm)
}

// unmarshal does not pass the parser's error on, which may describe decrypted bytes.
func unmarshal(der []byte, value any) error {
	if rest, err := asn1.Unmarshal(der, value); err != nil || len(rest) > 0 {
		return errors.New("it is damaged, or is BER and not DER")
	}
	return nil
}
