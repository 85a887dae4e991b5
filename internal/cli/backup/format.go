// Package backup exports stores to a file that age encrypts, and imports them again.
package backup

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"filippo.io/age"
	"filippo.io/age/armor"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	formatName = "certlatch-export"
	// formatVersion must rise with any change that an older release would misread, and every earlier
	// version must go on opening. testdata has an export of each. Stores have versions of their own.
	formatVersion = 1

	maxStores = 10_000
	// maxSize limits the decrypted text. Armor adds a third to it, and UTF-16 doubles that.
	maxSize     = 256 << 20
	maxFileSize = 3 * maxSize

	// storeKey is where a store's Secret has its document.
	storeKey = "store.json"
)

// Export is the content of an export. Its JSON form is the format: see formatVersion.
type Export struct {
	header
	Time   time.Time `json:"time"`
	Stores []Entry   `json:"stores"`

	// damage has the stores that Gather could not open, which are not among Stores.
	damage []damaged
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Entry is the store of one set.
type Entry struct {
	Namespace string `json:"namespace"`
	Set       string `json:"set"`
	// Document is the store in its own format, as the cluster had it.
	Document json.RawMessage `json:"store"`

	opened *store.Store
	// version is the resourceVersion at which Gather read it.
	version string
	// origin is the namespace that Relocate took it from, if any, and leftOut the Secrets that stayed there.
	origin  string
	leftOut []string
}

func (e Entry) key() client.ObjectKey { return client.ObjectKey{Namespace: e.Namespace, Name: e.Set} }

// Write encrypts the export, as text that a terminal or git can take.
func (e *Export) Write(out io.Writer, recipients ...age.Recipient) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if len(text) > maxSize {
		return errTooLarge
	}
	armored := armor.NewWriter(out)
	encrypted, err := age.Encrypt(armored, recipients...)
	if err != nil {
		return err
	}
	_, err = encrypted.Write(text)
	return errors.Join(err, encrypted.Close(), armored.Close())
}

var (
	errTooLarge = fmt.Errorf("an export holds at most %d stores and %d MiB; export one namespace at a time",
		maxStores, maxSize>>20)
	errDamaged = errors.New("it is damaged or cut short, or is not an export; " +
		"use another copy of what certlatch export wrote")
)

// Read decrypts an export and checks all of it. Its errors quote nothing from the input.
func Read(in io.Reader, identities ...age.Identity) (*Export, error) {
	text, err := decrypt(io.LimitReader(in, maxFileSize), identities)
	if err != nil {
		return nil, err
	}
	export := &Export{}
	switch err := json.Unmarshal(text, &export.header); {
	case err != nil || export.Format != formatName || export.Version < 1:
		return nil, errors.New("it decrypts, but is not an export; use what certlatch export wrote")
	case export.Version > formatVersion:
		return nil, fmt.Errorf("it has format version %d and this certlatch reads up to %d; upgrade certlatch",
			export.Version, formatVersion)
	case json.Unmarshal(text, export) != nil || export.Time.IsZero():
		return nil, errDamaged
	case len(export.Stores) > maxStores:
		return nil, errTooLarge
	}
	return export, export.open()
}

// decrypt drops age's errors, which may quote a line of whatever file was given by mistake.
func decrypt(in io.Reader, identities []age.Identity) ([]byte, error) {
	// The age command writes its binary form by default, as when it encrypts an export to a new key.
	const binaryStart = "age-encryption.org/"
	buffered := bufio.NewReader(in)
	encrypted := armor.NewReader(asText(buffered))
	if start, _ := buffered.Peek(len(binaryStart)); string(start) == binaryStart {
		encrypted = buffered
	}

	decrypted, err := age.Decrypt(encrypted, identities...)
	if _, is := errors.AsType[*age.NoIdentityMatchError](err); is {
		return nil, errors.New("it was not encrypted to that identity or passphrase; " +
			"give the one that belongs to the export")
	}
	if err != nil {
		return nil, errDamaged
	}
	text, err := io.ReadAll(io.LimitReader(decrypted, maxSize+1))
	switch {
	case err != nil:
		return nil, errDamaged
	case len(text) > maxSize:
		return nil, errTooLarge
	}
	return text, nil
}

func (e *Export) open() (err error) {
	seen := sets.New[client.ObjectKey]()
	for i := range e.Stores {
		entry := &e.Stores[i]
		badNamespace := len(validation.IsDNS1123Label(entry.Namespace)) > 0
		if badNamespace || len(validation.IsDNS1123Subdomain(store.Name(entry.Set))) > 0 || seen.Has(entry.key()) {
			return errDamaged
		}
		seen.Insert(entry.key())
		entry.opened, err = openStore(&corev1.Secret{Data: map[string][]byte{storeKey: entry.Document}})
		if err != nil {
			return fmt.Errorf("its store of %s cannot be opened: %w", entry.key(), err)
		}
	}
	return nil
}

// openStore refuses whatever the controller would refuse.
func openStore(secret *corev1.Secret) (*store.Store, error) {
	opened, err := store.Decode(secret)
	if err != nil {
		return nil, err
	}
	for _, authority := range authorities(opened) {
		if _, err := pki.ParseAuthority(authority.Certificate, authority.Key); err != nil {
			return nil, err
		}
	}
	return opened, nil
}

func authorities(s *store.Store) []*store.Authority {
	both := []*store.Authority{s.Authority, s.Previous}
	return slices.DeleteFunc(both, func(a *store.Authority) bool { return a == nil })
}
