package backup

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// fixture returns a real export whose stores have the given format.
func fixture(format int) []byte {
	return must.Get(os.ReadFile(fmt.Sprintf("testdata/store-%d.age", format)))
}

func testIdentity() *age.X25519Identity {
	return must.Get(Identities([]string{"testdata/identity.txt"}, ""))[0].(*age.X25519Identity)
}

// encrypt gives age's binary form.
func encrypt(text string) []byte {
	var out bytes.Buffer
	writer := must.Get(age.Encrypt(&out, testIdentity().Recipient()))
	must.Get(io.WriteString(writer, text))
	must.Get(0, writer.Close())
	return out.Bytes()
}

func TestEveryVersionOpens(t *testing.T) {
	g, versions := NewWithT(t), sets.New[int]()
	for _, format := range []int{2, 3, 4, 5} {
		export, err := Read(bytes.NewReader(fixture(format)), testIdentity())
		g.Expect(err).NotTo(HaveOccurred())
		versions.Insert(export.Version)
		g.Expect(export.Stores).To(HaveLen(2))
		app, orders := export.Stores[0], export.Stores[1]
		g.Expect(app.Describe()).To(Equal(fmt.Sprintf("store-%d/app: exported 2 Secrets; not app-given-up, which others write", format)))
		g.Expect(orders.Describe()).To(Equal(fmt.Sprintf("store-%d/orders: exported 6 Secrets and the CA; not orders-backup, which others write", format)))
		g.Expect([]byte(orders.Document)).To(MatchJSON(must.Get(os.ReadFile(fmt.Sprintf("../../store/testdata/v%d.json", format)))))
	}
	g.Expect(versions).To(HaveLen(formatVersion), "a version of the export has no fixture")
}

func TestWhatIsWrittenIsThePresentFixture(t *testing.T) {
	plain := func(armored []byte) []byte {
		return must.Get(io.ReadAll(must.Get(age.Decrypt(armor.NewReader(bytes.NewReader(armored)), testIdentity()))))
	}
	var written bytes.Buffer
	g, export := NewWithT(t), must.Get(Read(bytes.NewReader(fixture(3)), testIdentity()))
	g.Expect(export.Write(&written, testIdentity().Recipient())).To(Succeed())
	g.Expect(plain(written.Bytes())).To(MatchJSON(plain(fixture(3))))
}

func TestFilesOpenHoweverTheyWereSaved(t *testing.T) {
	crlf := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }
	for name, save := range map[string]func([]byte) []byte{
		"CRLF":            crlf,
		"no last newline": func(text []byte) []byte { return bytes.TrimSuffix(text, []byte("\n")) },
		"a BOM":           func(text []byte) []byte { return append([]byte("\ufeff"), text...) },
		"PowerShell's UTF-16": func(text []byte) []byte {
			return must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf(text)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			saved := func(text []byte) string {
				file := filepath.Join(t.TempDir(), "saved")
				g.Expect(os.WriteFile(file, save(text), 0o600)).To(Succeed())
				return file
			}
			identities := must.Get(Identities([]string{saved(must.Get(os.ReadFile("testdata/identity.txt")))}, ""))
			g.Expect(Read(bytes.NewReader(save(fixture(2))), identities...)).To(HaveField("Stores", HaveLen(2)))
			g.Expect(Recipients(nil, []string{saved([]byte("# ops\n\n" + testIdentity().Recipient().String() + "\n"))}, "")).To(HaveLen(1))
			g.Expect(readPassphrase(saved([]byte(" two words \n")))).To(Equal(" two words "))
		})
	}
}

func TestBadExportsAreRefusedUnquoted(t *testing.T) {
	document := func(stores ...string) []byte {
		return encrypt(`{"format": "certlatch-export", "version": 1, "time": "2026-12-01T09:00:00Z", "stores": [` + strings.Join(stores, ",") + `]}`)
	}
	entry := func(set, store string) string {
		return `{"namespace": "shop", "set": "` + set + `", "store": ` + store + `}`
	}
	whole, empty := fixture(2), entry("a", `{"version": 1}`)
	flipped := document(empty)
	flipped[len(flipped)-20] ^= 1
	var foreign bytes.Buffer
	must.Get(0, (&Export{}).Write(&foreign, must.Get(age.GenerateX25519Identity()).Recipient()))

	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"empty":            {nil, "damaged or cut short"},
		"cut short":        {whole[:len(whole)-200], "damaged or cut short"},
		"a flipped bit":    {flipped, "damaged or cut short"},
		"two in one file":  {bytes.Repeat(whole, 2), "damaged or cut short"},
		"a password file":  {[]byte("hunter2\n"), "is not an export"},
		"another's":        {foreign.Bytes(), "not encrypted to that identity"},
		"other content":    {encrypt("hunter2"), "it decrypts, but is not an export"},
		"newer":            {encrypt(`{"format": "certlatch-export", "version": 99, "stores": "hunter2"}`), "format version 99 and this certlatch reads up to 1; upgrade"},
		"a newer store":    {document(empty, entry("b", `{"version": 99}`)), "store of shop/b cannot be opened: it has format version 99"},
		"a damaged record": {document(entry("a", `{"version": 1, "secrets": {"x": "hunter2"}}`)), "damaged record"},
		"a damaged CA":     {document(entry("a", `{"version": 1, "authority": {"key": "aHVudGVyMg=="}}`)), "store of shop/a cannot be opened"},
		"a set twice":      {document(empty, empty), "damaged"},
		"a path for a set": {document(entry("../hunter2", `{"version": 1}`)), "damaged"},
		"too many stores":  {document(strings.Repeat(empty+",", maxStores) + empty), "at most 10000 stores"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(bytes.NewReader(c.file), testIdentity())
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(c.want), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestKeysInTheWrongPlaceAreRefusedUnquoted(t *testing.T) {
	g, private := NewWithT(t), testIdentity().String()
	refusal := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"a recipient is not an age public key": refusal(Recipients([]string{private}, nil, "")),
		"must be an age public key":            refusal(Recipients(nil, []string{"testdata/identity.txt"}, "")),
		"must be an age identity":              refusal(Identities([]string{"testdata/store-2.age"}, "")),
		"put it in a file":                     refusal(Identities([]string{private}, "")),
		"must have one line":                   refusal(Identities(nil, "testdata/identity.txt")),
	} {
		g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring(private[16:])))))
	}
}
