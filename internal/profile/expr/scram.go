package expr

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strconv"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"golang.org/x/text/unicode/norm"
)

// scramVerifier has the iterations, the salt, the stored key and the server's key. Five digits bound the work.
var scramVerifier = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,5}):([^$]+)\$[^:]+:(.+)$`)

// scramAccepts reports whether a verifier was made from a password, as in RFC 5803.
func scramAccepts(args ...ref.Val) ref.Val {
	parts := scramVerifier.FindStringSubmatch(string(args[0].(types.Bytes)))
	if parts == nil {
		return types.False
	}
	iterations, _ := strconv.Atoi(parts[1])
	salt, _ := base64.StdEncoding.DecodeString(parts[2])
	password := string(args[1].(types.Bytes))
	// SASLprep normalises a password, unless that has a character which it prohibits.
	for _, prepared := range []string{password, norm.NFKC.String(password)} {
		salted, err := pbkdf2.Key(sha256.New, prepared, salt, iterations, sha256.Size)
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte("Server Key"))
		if err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == parts[3] {
			return types.True
		}
	}
	return types.False
}
