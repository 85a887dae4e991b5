package credentials_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/finding"
)

func TestGenerate(t *testing.T) {
	for pattern, key := range map[string]credentials.Key{
		`^[A-Za-z0-9]{32}$`:                      {Format: credentials.Text},
		`^[A-Za-z0-9]{9}$`:                       {Length: 9},
		`^[A-Za-z0-9+/]{1000}[A-Za-z0-9+/]{24}$`: {Format: credentials.KeyFile},
		`^[A-Za-z0-9+/]{43}=$`:                   {Format: credentials.EncryptionKey},
	} {
		g := NewWithT(t)
		first, err := key.Generate()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(first).To(MatchRegexp(pattern))
		g.Expect(key.Generate()).NotTo(Equal(first))
		g.Expect(credentials.Check(map[string][]byte{"": first}, []credentials.Key{key})).To(BeEmpty())
	}
}

func TestCheck(t *testing.T) {
	var (
		text       = credentials.Key{Name: "k", Format: credentials.Text}
		keyFile    = credentials.Key{Name: "k", Format: credentials.KeyFile}
		encryption = credentials.Key{Name: "k", Format: credentials.EncryptionKey}
		line       = strings.Repeat("aB3/", 16)
	)
	for name, tc := range map[string]struct {
		key          credentials.Key
		value, fault string
	}{
		"odd punctuation":       {key: text, value: `p@ss:/'$% "\x`},
		"opaque with a newline": {key: credentials.Key{Name: "k"}, value: "a: b\n"},
		"key with a newline":    {key: encryption, value: line[:43] + "=\n"},

		"empty":             {text, "", "no value for k"},
		"echo":              {text, "hunter2\n", "or set waive: [{check: Whitespace}]"},
		"byte order mark":   {text, "\uFEFFhunter2", "byte order mark"},
		"forbidden":         {credentials.Key{Name: "k", Format: credentials.Text, Forbidden: `"\`}, `hunter"2`, "does not escape"},
		"huge key file":     {keyFile, "# " + strings.Repeat(line, 1024) + "\n" + line, "larger than 64 KiB"},
		"raw key":           {encryption, line[:32], "not the base64 text of 32 bytes: it is that of a key of another size"},
		"key under data":    {encryption, strings.Repeat("\x9f\x01", 16), "it is the bytes themselves"},
		"key in hex":        {encryption, strings.Repeat("9f01", 16) + "\n", "it is hexadecimal"},
		"key encoded twice": {encryption, base64.StdEncoding.EncodeToString([]byte(line[:43] + "=\n")), "a second layer of base64"},
		"key with a mark":   {encryption, "\uFEFF" + line[:43] + "=", "a byte order mark"},
		"key in quotes":     {encryption, `"` + line[:43] + `="`, "wrapped in quotes"},
		"key not decrypted": {encryption, "ENC[AES256_GCM,data:aB3,type:str]", "still encrypted by SOPS"},
		"opaque not set":    {credentials.Key{Name: "k"}, "<no value>", "or set waive: [{check: Placeholder}]"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			findings := credentials.Check(map[string][]byte{"k": []byte(tc.value), "other": []byte("\n")}, []credentials.Key{tc.key})
			if tc.fault == "" {
				g.Expect(findings).To(BeEmpty())
				return
			}
			g.Expect(findings).To(HaveLen(1))
			g.Expect(findings[0].String()).To(And(ContainSubstring(tc.fault), Not(ContainSubstring("hunter")), Not(ContainSubstring("aB3"))))
		})
	}
}

func check(format credentials.Format, value string) []*finding.Finding {
	return credentials.Check(map[string][]byte{"k": []byte(value)}, []credentials.Key{{Name: "k", Format: format}})
}

func TestKeyFiles(t *testing.T) {
	for _, sample := range testpki.KeyFiles() {
		t.Run(sample.Name, func(t *testing.T) {
			g, findings := NewWithT(t), check(credentials.KeyFile, sample.Text)
			if sample.Fault == "" {
				g.Expect(findings).To(BeEmpty())
				return
			}
			g.Expect(findings).To(ConsistOf(HaveField("Cause", ContainSubstring(sample.Fault))))
		})
	}
}

func TestOnlyWhatTheReaderAcceptsCanBeWaived(t *testing.T) {
	g := NewWithT(t)
	g.Expect(check(credentials.KeyFile, "changeme")).To(ConsistOf(HaveField("Waiver", "Placeholder")))
	g.Expect(check(credentials.KeyFile, "<no value>")).To(ConsistOf(HaveField("Waiver", "")))
	g.Expect(check(credentials.EncryptionKey, "changeme")).To(ConsistOf(HaveField("Waiver", "")))
}

func TestAGeneratedPasswordIsNeverTakenForAMistake(t *testing.T) {
	// At this length one password in 15,000 spells nil or tbd.
	for range 80_000 {
		password, err := credentials.Key{Format: credentials.Text, Length: 3}.Generate()
		if found := check(credentials.Text, string(password)); err != nil || len(found) > 0 {
			t.Fatalf("%q: %v, %v", password, found, err)
		}
	}
}
