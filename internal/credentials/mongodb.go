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

	decodedOnce = "as when the key is put under data and so is decoded"
	encodeOnce  = "encode it once under data, or not at all under stringData"
	encodeText  = "put its base64 text under stringData, or encode that text again for data"
)

var (
	base64Text = regexp.MustCompile(`^[A-Za-z0-9+/=]*$`)
	keySpace   = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "\v", "", "\f", "")
)

func checkKeyFile(name string, value []byte) *finding.Finding {
	fault := func(problem, fix string) *finding.Finding {
		return finding.New(name+" is not a MongoDB key file: "+problem, fix)
	}
	problem := keyFileProblem(value)
	switch {
	case problem == "":
		return nil
	case keyFileProblem(decode(value)) == "":
		return fault("it has a second layer of base64", encodeOnce)
	case !utf8.Valid(value):
		return fault("it is binary, "+decodedOnce, encodeText)
	}
	return fault(problem, "make one with: openssl rand -base64 756")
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
	const supply = "supply the key that encrypted the data or, for a new database, " +
		"make one with: openssl rand -base64 32"
	cause := name + " is not the base64 text of 32 bytes"
	fromHex, notHex := hex.AppendDecode(nil, bytes.TrimSpace(value))
	switch raw := decode(value); {
	case len(raw) == encryptionKeyBytes:
		return nil
	case len(decode(raw)) == encryptionKeyBytes:
		return finding.New(cause+": it has a second layer of base64", encodeOnce)
	case len(value) == encryptionKeyBytes && !utf8.Valid(value):
		return finding.New(cause+": it is the bytes themselves, "+decodedOnce, encodeText)
	case notHex == nil && len(fromHex) == encryptionKeyBytes:
		return finding.New(cause+": it is hexadecimal", "convert it (xxd -r -p | base64)")
	case bytes.HasPrefix(value, []byte("\uFEFF")):
		return finding.New(cause+": it begins with a byte order mark", "save it without the mark")
	case len(raw) > 0:
		return finding.New(cause+": it is that of a key of another size", supply)
	}
	return finding.New(cause, supply)
}

// decode returns nil for anything but base64.
func decode(text []byte) []byte {
	raw, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil {
		return nil
	}
	return raw
}
