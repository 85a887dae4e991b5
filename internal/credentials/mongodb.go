package credentials

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	shortestKey = 6
	longestKey  = 1024
	// maxKeyFile leaves room for two keys and many comments.
	maxKeyFile = 64 << 10

	encodeOnce = "encode it once under data, or not at all under stringData"
	encodeText = "put its base64 text under stringData, or encode that text again for data"
)

var (
	base64Text = regexp.MustCompile(`^[A-Za-z0-9+/=]*$`)
	keySpace   = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "\v", "", "\f", "")
)

func checkKeyFile(name string, value []byte) *finding.Finding {
	problem := keyFileProblem(value)
	if problem == "" {
		return nil
	}
	fix := "make one with: openssl rand -base64 756"
	if inner := decode(value); len(inner) > 0 && keyFileProblem(inner) == "" {
		problem, fix = "it has a second layer of base64", encodeOnce
	} else if !utf8.Valid(value) {
		problem, fix = "it is binary, as when the key is put under data and so is decoded", encodeText
	}
	return finding.New(name+" is not a MongoDB key file: "+problem, fix)
}

// keyFileProblem reads the file as mongod does, as YAML: one key, or two in a list during a rollover.
func keyFileProblem(value []byte) string {
	if len(value) > maxKeyFile {
		return "it is larger than 64 KiB"
	}
	var document yaml.Node
	if yaml.Unmarshal(value, &document) != nil {
		return "it is neither base64 text nor a YAML list of such"
	}
	keys := document.Content
	if len(keys) == 1 && keys[0].Kind == yaml.SequenceNode {
		keys = keys[0].Content
	}
	if len(keys) == 0 {
		return "it has no key"
	}
	if len(keys) > 2 {
		return "it lists more than two keys"
	}
	for _, key := range keys {
		if key.Alias != nil {
			key = key.Alias
		}
		switch text := keySpace.Replace(key.Value); {
		case key.Kind != yaml.ScalarNode:
			return "it is neither base64 text nor a YAML list of such"
		case !base64Text.MatchString(text):
			return "it has a character other than letters, digits, +, / and ="
		case len(text) < shortestKey:
			return "a key has fewer than 6 characters"
		case len(text) > longestKey:
			return "a key has more than 1024 characters"
		}
	}
	return ""
}

func checkEncryptionKey(name string, value []byte) *finding.Finding {
	raw := decode(value)
	if len(raw) == encryptionKeyBytes {
		return nil
	}
	problem, fix := "", "supply the key that encrypted the data or, for a new database, make one with: openssl rand -base64 32"
	fromHex, notHex := hex.AppendDecode(nil, bytes.TrimSpace(value))
	switch {
	case len(decode(raw)) == encryptionKeyBytes:
		problem, fix = ": it has a second layer of base64", encodeOnce
	case len(value) == encryptionKeyBytes && !utf8.Valid(value):
		problem, fix = ": it is the bytes themselves, as when the key is put under data and so is decoded", encodeText
	case notHex == nil && len(fromHex) == encryptionKeyBytes:
		problem, fix = ": it is hexadecimal", "convert it (xxd -r -p | base64)"
	case bytes.HasPrefix(value, []byte("\uFEFF")):
		problem, fix = ": it begins with a byte order mark", "save it without the mark"
	case len(raw) > 0:
		problem = ": it is that of a key of another size"
	}
	return finding.New(name+" is not the base64 text of 32 bytes"+problem, fix)
}

// decode returns nil for anything but base64.
func decode(text []byte) []byte {
	raw, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil {
		return nil
	}
	return raw
}
