package keystore

import (
	"bytes"
	"crypto"
	"crypto/pbkdf2"
	_ "crypto/sha1" // These register the hashes that a keystore may name.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"

	"k8s.io/utils/lru"
)

// stretching is one derivation of a key from a password.
type stretching struct {
	purpose      purpose
	hash         crypto.Hash
	salt         []byte
	rounds, size int
}

// purpose is the ID byte of PKCS#12's own derivation, or else stands for PBKDF2.
type purpose byte

const (
	byPBKDF2 purpose = iota
	forKey
	forIV
	forMAC
)

// stretched keeps the latest derived keys, because every reconcile opens the same keystores again.
// It saves time and changes no outcome: rounds count whether or not they are done again.
var stretched = lru.New(8192)

func (s stretching) derive(password string) ([]byte, error) {
	id := digestOf(fmt.Appendln(nil, s.purpose, s.hash, s.rounds, s.size), s.salt, []byte(password))
	if key, known := stretched.Get(id); known {
		return key.([]byte), nil
	}
	var key []byte
	var err error
	if s.purpose == byPBKDF2 {
		key, err = pbkdf2.Key(s.hash.New, password, s.salt, s.rounds, s.size)
	} else {
		key = s.derivePKCS12(password)
	}
	if err == nil {
		stretched.Add(id, key)
	}
	return key, err
}

// derivePKCS12 follows RFC 7292, appendix B.2.
func (s stretching) derivePKCS12(password string) []byte {
	var text []byte
	for _, unit := range append(utf16.Encode([]rune(password)), 0) {
		text = binary.BigEndian.AppendUint16(text, unit)
	}
	hash := s.hash.New()
	block := hash.BlockSize()
	input := slices.Concat(fillBlocks(s.salt, block), fillBlocks(text, block))

	var key []byte
	for len(key) < s.size {
		sum := slices.Concat(fillBlocks([]byte{byte(s.purpose)}, block), input)
		for range s.rounds {
			hash.Reset()
			hash.Write(sum)
			sum = hash.Sum(sum[:0])
		}
		key = append(key, sum...)
		addend := fillBlocks(sum, block)
		for chunk := range slices.Chunk(input, block) {
			carry := 1
			for i := block - 1; i >= 0; i-- {
				carry += int(chunk[i]) + int(addend[i])
				chunk[i] = byte(carry)
				carry >>= 8
			}
		}
	}
	return key[:s.size]
}

// fillBlocks repeats a pattern up to the end of its last block.
func fillBlocks(pattern []byte, block int) []byte {
	if len(pattern) == 0 {
		return nil
	}
	size := (len(pattern) + block - 1) / block * block
	return bytes.Repeat(pattern, size/len(pattern)+1)[:size]
}
