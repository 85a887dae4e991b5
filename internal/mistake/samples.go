package mistake

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/pkg/finding"
)

// sampleKind says where a published value is a mistake. samples.txt explains each.
type sampleKind string

const (
	sampleValue sampleKind = "value"
	sampleWord  sampleKind = "word"
	sampleKey   sampleKind = "key"
)

//go:embed samples.txt
var sampleList string

// samples has the kind of each published value, by its digest.
var samples = readSamples(sampleList)

func readSamples(list string) map[string]sampleKind {
	kinds := map[string]sampleKind{}
	for row := range strings.Lines(list) {
		if fields := strings.Fields(row); len(fields) == 2 && fields[0] != "#" {
			kinds[fields[0]] = sampleKind(fields[1])
		}
	}
	return kinds
}

func digest(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:8])
}

const passwordWords = `pass(word|wd|phrase)?|pwd|token|cookie|secret[_.-]?access[_.-]?key|key[_.-]?secret`

var (
	// passwordKey matches the keys of a Secret that hold a password.
	passwordKey = regexp.MustCompile(`(?i)(` + passwordWords + `|(secret|account|api)[_.-]?key|secret)\d*$`)
	// passwordSetting is narrower, since in a document secret and secretKey often name a Secret or its key.
	passwordSetting = regexp.MustCompile(`(?im)^[ \t]*([\w.-]*(?:` + passwordWords + `))[ \t]*[=:][ \t]*(.+)$`)
	// storePassword matches those of Java's stores. They lie beside what they seal, and so guard nothing.
	storePassword = regexp.MustCompile(`(?i)(key|trust)[_.-]?store`)
)

// IsSample reports whether a key has a password or a private key that an operator or a chart has
// published, or a document with one in it. isPassword is for a key whose name may not tell.
func IsSample(key string, value []byte, isPassword bool) bool {
	value = trim(value[:min(len(value), searched)])
	switch {
	case storePassword.MatchString(key):
		return false
	case isPublished(value, isPassword || passwordKey.MatchString(key)):
		return true
	}
	return hasPublishedSetting(value) || hasPublishedKey(value)
}

func isPublished(value []byte, isPassword bool) bool {
	// A sample's data may have been pasted under stringData, and a key file may be wrapped at any width.
	decoded, _ := base64.StdEncoding.AppendDecode(nil, value)
	joined := bytes.Join(bytes.Fields(value), nil)
	if kind := samples[digest(value)]; kind == sampleValue || kind == sampleWord && isPassword {
		return true
	}
	return samples[digest(decoded)] == sampleValue || samples[digest(joined)] == sampleValue
}

// hasPublishedSetting reads lines of INI, YAML and env files.
func hasPublishedSetting(document []byte) bool {
	return slices.ContainsFunc(passwordSetting.FindAllSubmatch(document, -1), func(match [][]byte) bool {
		name, value := match[1], bytes.Trim(trim(match[len(match)-1]), `"'`)
		return !storePassword.Match(name) && isPublished(value, true)
	})
}

func hasPublishedKey(text []byte) bool {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if samples[digest(block.Bytes)] == sampleKey {
			return true
		}
	}
	return false
}

// HasSampleKey reports whether an operator or a chart has published a certificate's private key.
func HasSampleKey(certificate *x509.Certificate) bool {
	return samples[digest(certificate.RawSubjectPublicKeyInfo)] == sampleKey
}

// SampleValues is the finding about keys for which IsSample holds. It does not say whose sample,
// since that would tell the password to anyone who may read status.
func SampleValues(keys []string, encryptsData bool) *finding.Finding {
	fix := "replace it with a value of your own"
	if encryptsData {
		fix += " before the database first starts, but never replace the key of existing data"
	}
	if len(keys) > 1 {
		return sampleFinding("each of "+finding.List(keys)+" has a value", fix)
	}
	return sampleFinding(finding.List(keys)+" has a value", fix)
}

// SampleCertificate is the finding about a key with a certificate for which HasSampleKey holds.
func SampleCertificate(key string) *finding.Finding {
	return sampleFinding("a certificate in "+key+" has a key", "have a CA of your own issue one for a new key")
}

func sampleFinding(what, fix string) *finding.Finding {
	return &finding.Finding{
		Cause:  what + " from the published samples of an operator or a chart, so anyone can know it",
		Fix:    fix,
		Waiver: "Sample",
	}
}
