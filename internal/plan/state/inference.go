package state

import (
	"encoding/pem"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Inference is what has been worked out of a Secret that neither the set nor a profile describes.
type Inference struct {
	// Passwords are keys that are checked and guarded as such, whether or not the entry's Keys have them.
	Passwords []string
	// Files has the key that stands for each of PEMKeys, as far as the database reads one.
	Files map[string]string
}

// IsCertificateKey reports whether a key has been worked out to hold a certificate, its key or CAs.
func (e *Entry) IsCertificateKey(key string) bool {
	isStore := func(file keystore.File) bool { return file.Key == key }
	if e.Inferred == nil {
		return false
	}
	files := slices.Collect(maps.Values(e.Inferred.Files))
	return slices.Contains(files, key) || slices.ContainsFunc(e.Keystores, isStore)
}

// IsForPEM reports whether the Secret is known to be for certificates. One whose role was worked out may have
// credentials beside those.
func (e *Entry) IsForPEM() bool { return e.HasPEM() && e.Inferred == nil }

// pem returns what the database reads of data, under the keys of a TLS Secret.
func (i *Inference) pem(data Data) Data {
	renamed := Data{}
	for usual, key := range i.Files {
		renamed[usual] = data[key]
	}
	if key := i.Files[pki.PrivateKeyKey]; key == "" || key != i.Files[pki.CertificateKey] {
		return renamed
	}
	// One file has both.
	block, rest := pem.Decode(renamed[pki.CertificateKey])
	renamed[pki.CertificateKey], renamed[pki.PrivateKeyKey] = nil, nil
	for ; block != nil; block, rest = pem.Decode(rest) {
		part := pki.PrivateKeyKey
		if strings.HasSuffix(block.Type, "CERTIFICATE") {
			part = pki.CertificateKey
		}
		renamed[part] = append(renamed[part], pem.EncodeToMemory(block)...)
	}
	return renamed
}
