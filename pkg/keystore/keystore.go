// Package keystore builds and opens Java key stores and trust stores.
package keystore

// Format is the encoding of a store.
type Format string

// The values of Format, by Java's names for them.
const (
	JKS    Format = "JKS"
	PKCS12 Format = "PKCS12"
)

// Store describes one store in a Secret.
type Store struct {
	// Key is the Secret's key that holds the store.
	Key string
	// Trust is set for a store of CAs, and unset for that of a private key and its chain.
	Trust    bool
	Format   Format
	Password Password
}

// Password says where the password of a store is.
type Password struct {
	// Secret is "" if that is the store's own Secret.
	Secret, Key string
	// Fixed is the password itself, for a reader that has it built in.
	Fixed string
}
