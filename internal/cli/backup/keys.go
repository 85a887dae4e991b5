package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxKeyFileSize = 1 << 20

// Recipients returns whom to encrypt to. No error quotes a key, since a private one may have been
// given by mistake.
func Recipients(keys, files []string, passphraseFile string) ([]age.Recipient, error) {
	if passphraseFile != "" {
		passphrase, err := readPassphrase(passphraseFile)
		if err != nil {
			return nil, err
		}
		recipient, err := age.NewScryptRecipient(passphrase)
		return []age.Recipient{recipient}, err
	}
	const want = "an age public key, which begins with age1; age-keygen -y prints that of an identity"
	var recipients []age.Recipient
	for _, key := range keys {
		parsed, err := age.ParseRecipients(strings.NewReader(key))
		if err != nil {
			return nil, errors.New("a recipient is not " + want)
		}
		recipients = append(recipients, parsed...)
	}
	inFiles, err := parseKeyFiles(files, age.ParseRecipients, want)
	return append(recipients, inFiles...), err
}

// Identities returns what to decrypt with.
func Identities(files []string, passphraseFile string) ([]age.Identity, error) {
	if passphraseFile != "" {
		passphrase, err := readPassphrase(passphraseFile)
		if err != nil {
			return nil, err
		}
		identity, err := age.NewScryptIdentity(passphrase)
		return []age.Identity{identity}, err
	}
	const want = "an age identity, which begins with AGE-SECRET-KEY-; give the file that age-keygen wrote"
	return parseKeyFiles(files, age.ParseIdentities, want)
}

func parseKeyFiles[Key any](files []string, parse func(io.Reader) ([]Key, error), want string) ([]Key, error) {
	var keys []Key
	for _, file := range files {
		text, err := readKeyFile(file)
		if err != nil {
			return nil, err
		}
		parsed, err := parse(strings.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("%s: each line but a comment must be %s", file, want)
		}
		keys = append(keys, parsed...)
	}
	return keys, nil
}

func readPassphrase(file string) (string, error) {
	text, err := readKeyFile(file)
	if err != nil {
		return "", err
	}
	passphrase := strings.TrimRight(text, "\r\n")
	if passphrase == "" || strings.ContainsAny(passphrase, "\r\n") {
		return "", fmt.Errorf("%s must have one line, the passphrase", file)
	}
	return passphrase, nil
}

func readKeyFile(name string) (string, error) {
	if strings.HasPrefix(name, "AGE-SECRET-KEY-") {
		return "", errors.New("an identity was given in place of a file's name; put it in a file, and name that")
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(asText(file), maxKeyFileSize+1))
	if len(text) > maxKeyFileSize {
		return "", fmt.Errorf("%s is larger than %d MiB, so it is not a file of keys", name, maxKeyFileSize>>20)
	}
	return string(text), err
}

func asText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}
