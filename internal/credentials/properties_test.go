package credentials_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

// TestMain fixes the seed. The flags still win: -rapid.seed=0 picks a new one.
func TestMain(m *testing.M) {
	must.Do(cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")))
	os.Exit(m.Run())
}

// sentences is the source code that findings are made from.
var sentences = func() (text string) {
	for _, file := range []string{"check.go", "mongodb.go", "../../pkg/finding/finding.go", "../mistake/signs.go"} {
		source := must.Get(os.ReadFile(file))
		text += string(source)
	}
	return text
}()

var word = regexp.MustCompile(`\w+`)

// checkPromises wants the value unchanged, and no word in a finding that is not in the source code.
func checkPromises(t rapid.TB, value []byte) {
	before := bytes.Clone(value)
	for _, format := range []credentials.Format{credentials.Opaque, credentials.Text, credentials.KeyFile, credentials.EncryptionKey} {
		for _, f := range credentials.Check(map[string][]byte{"k": value}, []credentials.Key{{Name: "k", Format: format}}) {
			for _, w := range word.FindAllString(f.Cause+" "+f.Fix, -1) {
				if !strings.Contains(sentences, w) {
					t.Fatalf("%q may come from the value: %s", w, f)
				}
			}
			if f.Waiver == "" && len(value) > 0 && (format == credentials.Opaque || format == credentials.Text) {
				t.Fatalf("a likely mistake cannot be waived: %s", f)
			}
		}
	}
	if !bytes.Equal(value, before) {
		t.Fatalf("the value changed")
	}
}

var mishaps = []string{"%s\n", `"%s"`, "'%s'\r\n", "\uFEFF%s", "PASSWORD=%s", `{"password":"%s"}`, "-n %s", "ENC[AES256_GCM,data:%s]", "%s\u200B", "{{ .%s }}", "<path:a#%s>"}

func TestAMishapIsFoundWhateverThePassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[A-Za-z][A-Za-z0-9]{11,40}`).Draw(t, "password")
		value := fmt.Sprintf(rapid.SampledFrom(mishaps).Draw(t, "mishap"), password)
		for _, value := range []string{value, base64.StdEncoding.EncodeToString([]byte(password))} {
			if len(check(credentials.Text, value)) == 0 {
				t.Fatalf("%q passed", value)
			}
			checkPromises(t, []byte(value))
		}
	})
}

func TestRandomKeysPassHoweverTheyAreWrapped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The last bytes keep rapid from generating xxxxxxxx.
		raw := append(rapid.SliceOfN(rapid.Byte(), 29, 765).Draw(t, "key"), 0xFB, 0xEF, 0xBE)
		var text []byte
		end := rapid.SampledFrom([]string{"\n", "\r\n", ""}).Draw(t, "line end")
		for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, raw), rapid.IntRange(60, 76).Draw(t, "width")) {
			text = append(append(text, line...), end...)
		}
		encryptionKey := base64.StdEncoding.EncodeToString(raw[len(raw)-32:]) + end
		if found := append(check(credentials.KeyFile, string(text)), check(credentials.EncryptionKey, encryptionKey)...); len(found) > 0 {
			t.Fatalf("%s", found[0])
		}
	})
}

func TestAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkPromises(t, rapid.SliceOf(rapid.Byte()).Draw(t, "value")) })
}

func FuzzCheck(f *testing.F) {
	for _, sample := range testpki.KeyFiles() {
		f.Add([]byte(sample.Text))
	}
	for _, mishap := range mishaps {
		f.Add(fmt.Appendf(nil, mishap, "Zq7hunter2Zq7"))
	}
	f.Fuzz(func(t *testing.T, value []byte) { checkPromises(t, value) })
}
