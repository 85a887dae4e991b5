package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"
	"unicode"

	"github.com/smallstep/pkcs7"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLayers is how many encodings may lie on top of each other, as UTF-16 under base64 does.
const maxLayers = 4

// A disguise is something that happens to PEM on its way into a Secret, and loses nothing.
type disguise struct {
	// cause follows the name of the key, and repair says what remove did.
	cause, fix, repair string
	// remove returns nil if the text is not in this disguise.
	remove func(text []byte) []byte
}

var disguises = []disguise{
	{"is UTF-16, as Windows PowerShell's > writes it", "save it as ASCII (Set-Content -Encoding ascii)", "converted from UTF-16", fromUTF16},
	{"is binary DER", "convert it to PEM (openssl x509, pkey or pkcs7, with -inform DER)", "converted from DER", fromDER},
	{"has no BEGIN and END lines, or is the base64 text of DER", "store the whole PEM file", "added the BEGIN and END lines",
		func(text []byte) []byte { return fromDER(fromBase64(text)) }},
	{"has no PEM block but a second layer of base64", "encode it once under data, or not at all under stringData", "removed a layer of base64", fromBase64},
	{`has the characters \n in place of line breaks`, "unescape it (jq -r), or load it from the file", `turned \n into line breaks`, rewrapIf(`\\[nr]`)},
	{"has invisible characters, as a web page or a chat leaves them", "load it from the original file", "removed invisible characters",
		rewrapIf(`[\x{A0}\x{AD}\x{200B}-\x{200F}\x{2028}\x{2029}\x{2060}\x00]`)},
	{"is wrapped in quotes", "store it without them", "removed quotes", rewrapIf(`["'“‘]-----BEGIN`)},
	{"ends its lines with CR alone", "save it with LF or CRLF", "turned CR into LF", rewrapIf(`-----\r[A-Za-z0-9+/]`)},
	{"has lost its line breaks, as in an unquoted $VARIABLE, a one-line field or YAML's >", "quote the variable, use | in YAML, or load it from the file",
		"restored line breaks", rewrapIf(`-----BEGIN [A-Z0-9 ]+-----[ \t\r]*[A-Za-z0-9+/]`)},
	{"has two PEM blocks that share a line", "end each file with a newline before joining them", "separated PEM blocks", rewrapIf(`----------BEGIN`)},
	{"is indented", "start each line at the margin, and check indent and nindent in a template", "removed indentation", rewrapIf(`(?m)^[ \t]+-----`)},
	{"has empty or broken lines within a PEM block", "load it from the original file", "mended lines", rewrapIf(``)},
}

// unmask takes disguises off the text until it is well-formed PEM, and returns them, the outermost
// first. If it never is, there are no blocks.
func unmask(text []byte) (blocks []*pem.Block, worn []disguise) {
	for {
		if checkSize("", text, maxTrust) != nil {
			return nil, nil
		}
		if blocks = decodeBlocks(text); blocks != nil {
			return blocks, worn
		}
		if len(worn) == maxLayers {
			return nil, nil
		}
		var bare []byte
		for _, d := range disguises {
			if bare = d.remove(text); len(bare) > 0 {
				worn = append(worn, d)
				break
			}
		}
		if len(bare) == 0 {
			return nil, nil
		}
		text = bare
	}
}

func fromUTF16(text []byte) []byte {
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), text)
	if err != nil || bytes.HasSuffix(text, decoded) {
		return nil
	}
	return decoded
}

func fromDER(der []byte) []byte {
	if certificates, err := x509.ParseCertificates(der); err == nil {
		return EncodeCertificates(certificates)
	}
	if key, form := decodeKey(der); key != nil {
		return encodeBlock(form, der)
	}
	return EncodeCertificates(fromPKCS7(der))
}

// isPKCS7 looks inside, because Windows saves a bundle under the label of a certificate.
func isPKCS7(block *pem.Block) bool {
	return block.Type == pkcs7Block || block.Type == certificateBlock && len(fromPKCS7(block.Bytes)) > 0
}

func fromPKCS7(der []byte) []*x509.Certificate {
	// The library reads BER by recursion and copies at each level.
	const largest = 32 << 10
	const signedData = "\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07\x02"
	if len(der) > largest || !bytes.Contains(der[:min(len(der), 16)], []byte(signedData)) {
		return nil
	}
	bundle, err := pkcs7.Parse(der)
	if err != nil {
		return nil
	}
	return bundle.Certificates
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == 0 }

func fromBase64(text []byte) []byte {
	decoded, err := base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.FieldsFunc(text, isBlank), nil))
	if err != nil {
		return nil
	}
	return decoded
}

var (
	looseBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END ([A-Z0-9 ]+)-----`)
	unescaper  = strings.NewReplacer(`\\n`, "\n", `\\r`, "\n", `\n`, "\n", `\r`, "\n", `\/`, "/")
)

// rewrapIf returns rewrap for text that shows a symptom.
func rewrapIf(symptom string) func([]byte) []byte {
	pattern := regexp.MustCompile(symptom)
	return func(text []byte) []byte {
		if !bytes.Contains(text, blockStart) || !pattern.Match(text) {
			return nil
		}
		return rewrap(text)
	}
}

// rewrap lays out anew blocks whose lines are damaged. It gives up on one that follows other text
// on its line, which may be commented out, or be one of many fields in a document.
func rewrap(text []byte) []byte {
	text = []byte(unescaper.Replace(string(text)))
	matches := looseBlock.FindAllSubmatchIndex(text, -1)
	if len(matches) != bytes.Count(text, blockStart) {
		return nil
	}
	var wrapped []byte
	end := 0
	for _, at := range matches {
		before, kind, der := text[end:at[0]], text[at[2]:at[3]], fromBase64(text[at[4]:at[5]])
		before = bytes.TrimFunc(before[bytes.LastIndexAny(before, "\r\n")+1:], isBlank)
		if len(bytes.Trim(before, `"'“‘`)) > 0 || len(der) == 0 || !bytes.Equal(kind, text[at[6]:at[7]]) {
			return nil
		}
		wrapped, end = append(wrapped, encodeBlock(string(kind), der)...), at[1]
	}
	return wrapped
}
