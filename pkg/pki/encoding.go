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

// An encodingFault is a reversible change that happens to PEM on its way into a Secret.
type encodingFault struct {
	// undo returns nil if the text does not have the fault.
	undo func(text []byte) []byte
	// repair says what undo did, and cause follows the name of the key.
	repair, cause, fix string
}

// encodingFaults are tried in order.
var encodingFaults = []encodingFault{
	{fromUTF16, "converted from UTF-16",
		"is UTF-16, as Windows PowerShell's > writes it", "save it as ASCII (Set-Content -Encoding ascii)"},
	{fromDER, "converted from DER",
		"is binary DER", "convert it to PEM (openssl x509, pkey or pkcs7, with -inform DER)"},
	{func(text []byte) []byte { return fromDER(fromBase64(text)) }, "added the BEGIN and END lines",
		"has no BEGIN and END lines, or is the base64 text of DER", "store the whole PEM file"},
	{fromBase64, "removed a layer of base64",
		"has no PEM block but a second layer of base64", "encode it once under data, or not at all under stringData"},
	{rewrapIf(`\\[nr]`), `turned \n into line breaks`,
		`has the characters \n in place of line breaks`, "unescape it (jq -r), or load it from the file"},
	{rewrapIf(`[\x{A0}\x{AD}\x{200B}-\x{200F}\x{2028}\x{2029}\x{2060}\x00]`), "removed invisible characters",
		"has invisible characters, as a web page or a chat leaves them", reload},
	{rewrapIf(`["'“‘]-----BEGIN`), "removed quotes", "is wrapped in quotes", "store it without them"},
	{rewrapIf(`-----\r[A-Za-z0-9+/]`), "turned CR into LF", "ends its lines with CR alone", "save it with LF or CRLF"},
	{rewrapIf(`-----BEGIN [A-Z0-9 ]+-----[ \t\r]*[A-Za-z0-9+/]`), "restored line breaks",
		"has lost its line breaks, as in an unquoted $VARIABLE, a one-line field or YAML's >",
		"quote the variable, use | in YAML, or load it from the file"},
	{rewrapIf(`----------BEGIN`), "separated PEM blocks",
		"has two PEM blocks that share a line", "end each file with a newline before joining them"},
	{rewrapIf(`(?m)^[ \t]+-----`), "removed indentation",
		"is indented", "start each line at the margin, and check indent and nindent in a template"},
	{rewrapIf(``), "mended lines", "has empty or broken lines within a PEM block", reload},
}

// recoverPEM undoes encoding faults until the text is well-formed PEM. It returns the blocks and
// the faults, the outermost first, or nothing if it does not succeed.
func recoverPEM(text []byte) (blocks []*pem.Block, undone []encodingFault) {
	for len(text) > 0 && checkSize("", text, maxTrust) == nil {
		if blocks := decodeBlocks(text); blocks != nil {
			return blocks, undone
		}
		if len(undone) == maxLayers {
			break
		}
		var inner []byte
		for _, fault := range encodingFaults {
			inner = fault.undo(text)
			if len(inner) > 0 {
				undone = append(undone, fault)
				break
			}
		}
		text = inner
	}
	return nil, nil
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

// rewrap encodes afresh blocks whose lines are damaged. It gives up on one that follows other text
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
		kind, endKind := text[at[2]:at[3]], text[at[6]:at[7]]
		der := fromBase64(text[at[4]:at[5]])
		before := text[end:at[0]]
		before = bytes.TrimFunc(before[bytes.LastIndexAny(before, "\r\n")+1:], isBlank)
		if len(bytes.Trim(before, `"'“‘`)) > 0 || len(der) == 0 || !bytes.Equal(kind, endKind) {
			return nil
		}
		wrapped = append(wrapped, encodeBlock(string(kind), der)...)
		end = at[1]
	}
	return wrapped
}
