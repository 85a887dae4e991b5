// Package credentials generates and checks passwords, key files and encryption keys.
package credentials

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"go.step.sm/crypto/randutil"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Format says what a value must look like.
type Format int

const (
	// Opaque is any value that is not empty.
	Opaque Format = iota
	// Text is a password or a user name.
	Text
	// KeyFile is the key that the members of a MongoDB cluster share.
	KeyFile
	// EncryptionKey is the key to data at rest. It must never change once there is data.
	EncryptionKey
)

const (
	defaultLength      = 32
	keyFileBytes       = 768 // 1024 characters of base64, the most that mongod takes
	encryptionKeyBytes = 32
)

// Key describes one key of a Secret.
type Key struct {
	Name   string
	Format Format
	// Value, if set, is generated in place of a random value.
	Value string
	// Optional is set if the value's reader can do without it.
	Optional bool
	// Length is that of a random Text or Opaque value. Zero means 32.
	Length int
	// Count, if set, makes a Text value a list of so many passwords, with commas between them.
	Count int
	// Wrapper, if set, is a format for fmt with one verb, which takes the random value.
	Wrapper string
	// Forbidden holds characters that the value's reader cannot handle.
	Forbidden string
	// ForbiddenFirst holds those that it refuses only at the start.
	ForbiddenFirst string
	// Syntax, if set, is a further rule that the value's reader has.
	Syntax Syntax
}

// Syntax is what one reader demands of a value, such as a document that has a token in it.
type Syntax interface {
	// Check returns the fault of a value that is not empty, or nil.
	Check(key string, value []byte) *finding.Finding
}

// Generate makes a value for the key. Passwords have letters and digits only, because operators
// paste them into shell commands and URIs.
func (k Key) Generate() ([]byte, error) {
	switch {
	case k.Value != "":
		return []byte(k.Value), nil
	case k.Format == KeyFile:
		return randomBase64(keyFileBytes)
	case k.Format == EncryptionKey:
		return randomBase64(encryptionKeyBytes)
	case k.Count > 1:
		return k.generateList()
	}
	for {
		password, err := randutil.Alphanumeric(cmp.Or(k.Length, defaultLength))
		// Try again in the rare case that Check would take the password for a mistake.
		if err != nil || len(mistake.InText("", []byte(password))) == 0 {
			return fmt.Appendf(nil, cmp.Or(k.Wrapper, "%s"), password), err
		}
	}
}

func randomBase64(size int) ([]byte, error) {
	raw, err := randutil.Bytes(size)
	return base64.StdEncoding.AppendEncode(nil, raw), err
}
