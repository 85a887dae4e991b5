package pki_test

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

// TestMain fixes the seed. The flags still win: -rapid.seed=0 picks a new one.
func TestMain(m *testing.M) {
	must.Do(cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")))
	os.Exit(m.Run())
}

// checkedRepair is Repair, held to what it promises for any input.
func checkedRepair(t rapid.TB, secret data, want pki.Requirement) (data, []string) {
	t.Helper()
	same := func(x, y data) bool { return maps.EqualFunc(x, y, bytes.Equal) }
	before := data{}
	for key, value := range secret {
		before[key] = bytes.Clone(value)
	}
	repaired, repairs := pki.Repair(secret, want)
	if !same(secret, before) {
		t.Fatalf("the argument changed")
	}
	if again, _ := pki.Repair(secret, want); !same(again, repaired) {
		t.Fatalf("the same input gave another result")
	}
	if again, more := pki.Repair(repaired, want); !same(again, repaired) || len(more) > 0 {
		t.Fatalf("after %q there was more to repair: %q", repairs, more)
	}
	for key, value := range secret {
		reported := slices.ContainsFunc(repairs, func(repair string) bool { return strings.HasPrefix(repair, key+": ") })
		if changed := !bytes.Equal(value, repaired[key]); changed != reported {
			t.Fatalf("%s changed: %v, but the repairs are %q", key, changed, repairs)
		}
	}
	if verdict(secret, want) == "" {
		if fault := verdict(repaired, want); fault != "" {
			t.Fatalf("%q spoiled a good Secret: %s", repairs, fault)
		}
		if len(repairs) > 0 && want.Unmarked && !want.Plain {
			t.Fatalf("a good Secret was rewritten: %q", repairs)
		}
	}
	checkTrustGrowsOnlyUpwards(t, secret, repaired)
	checkNoKeyIsQuoted(t, secret["tls.key"], verdict(secret, want)+verdict(repaired, want)+strings.Join(repairs, " "))
	return repaired, repairs
}

func checkTrustGrowsOnlyUpwards(t rapid.TB, secret, repaired data) {
	alone, _ := pki.Repair(data{"ca.crt": secret["ca.crt"]}, pki.Requirement{})
	trusted, _ := pki.ParseCertificates("", alone["ca.crt"])
	after, _ := pki.ParseCertificates("", repaired["ca.crt"])
	for _, ca := range after {
		if !slices.ContainsFunc(trusted, func(c *x509.Certificate) bool { return c.Equal(ca) || pki.IssuedBy(c, ca) }) {
			t.Fatalf("%s became trusted", ca.Subject)
		}
		trusted = append(trusted, ca)
	}
}

var (
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{32}`)
	// Names from a certificate are public, and are in quotes.
	public = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

func checkNoKeyIsQuoted(t rapid.TB, key []byte, messages string) {
	own := public.ReplaceAllString(messages, "")
	for _, run := range base64Run.FindAll(key, -1) {
		if strings.Contains(own, string(run[8:])) {
			t.Fatalf("a message quotes the key: %s", messages)
		}
	}
	if !utf8.ValidString(messages) || strings.ContainsAny(messages, "\x00\n\r\x1b") {
		t.Fatalf("a message is not one line of text: %q", messages)
	}
}

func requirementOf(bits byte) pki.Requirement {
	return pki.Requirement{
		Usages: bothUsages, Joined: bits&1 != 0, PKCS8: bits&2 != 0, Unmarked: bits&4 != 0, PartialChain: bits&8 != 0, Plain: bits&16 != 0,
	}
}

// mangle lays text out in one wrong way, and then encodes it up to twice.
func mangle(t *rapid.T, text []byte) []byte {
	breaks := rapid.SampledFrom([]string{"\n", "\r\n", "\r", " ", "", `\n`, `\r\n`, "\n\n", "\n  ", "\t\n", "\r\r\n", "\u00A0\n"}).Draw(t, "line break")
	text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte(breaks))
	around := rapid.SampledFrom([][2]string{{"", "\n"}, {"", ""}, {"\uFEFF", "\n"}, {`"`, `"`}, {"Bag Attributes\n", "\n# end"}}).Draw(t, "around")
	text = []byte(around[0] + string(text) + around[1])
	if rapid.Bool().Draw(t, "UTF-16") {
		order := rapid.SampledFrom([]unicode.Endianness{unicode.LittleEndian, unicode.BigEndian}).Draw(t, "order")
		text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
	}
	return layers(text, rapid.IntRange(0, 2).Draw(t, "base64"))
}

func TestAnyMixOfLosslessMistakesIsRepaired(t *testing.T) {
	lower := intermediate.CA("lower")
	leaf := lower.Leaf("db")
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([][]byte{leaf.Data()["tls.key"], sec1(leaf)}).Draw(t, "key")
		parts := [][]byte{testpki.PEM(leaf), testpki.PEM(lower), testpki.PEM(intermediate), testpki.PEM(root)}
		parts = append(parts, rapid.SliceOfN(rapid.SampledFrom(append(parts, key)), 0, 3).Draw(t, "extras")...)
		secret := data{
			"tls.crt": mangle(t, bytes.Join(rapid.Permutation(parts).Draw(t, "order"), nil)),
			"tls.key": mangle(t, key),
			"ca.crt":  mangle(t, testpki.PEM(rapid.SampledFrom([]*testpki.Pair{root, intermediate, lower}).Draw(t, "trusted"))),
			"other":   []byte("\uFEFF kept\r\n"),
		}
		want := requirementOf(rapid.Byte().Draw(t, "requirement"))
		repaired, repairs := checkedRepair(t, secret, want)
		if fault := verdict(repaired, want); fault != "" {
			t.Fatalf("after %q: %s", repairs, fault)
		}
		if first, _ := pem.Decode(repaired["tls.crt"]); !bytes.Equal(first.Bytes, leaf.Certificate.Raw) {
			t.Fatalf("the leaf is not first")
		}
	})
}

func TestRepairKeepsItsPromisesOnAnyMixOfFiles(t *testing.T) {
	samples := testpki.Samples()
	rapid.Check(t, func(t *rapid.T) {
		// Neighbours share their keys and CAs, so their files make sense together.
		near := rapid.IntRange(0, len(samples)-8).Draw(t, "near")
		secret := data{}
		for _, key := range []string{"tls.crt", "tls.key", "ca.crt", "ca.key"} {
			for range rapid.IntRange(0, 2).Draw(t, "files") {
				sample := samples[near+rapid.IntRange(0, 7).Draw(t, "sample")]
				secret[key] = append(secret[key], sample.Data[rapid.SampledFrom([]string{key, key, "tls.crt", "tls.key"}).Draw(t, "file")]...)
			}
		}
		checkedRepair(t, secret, requirementOf(rapid.Byte().Draw(t, "requirement")))
		_ = pki.CheckSigner(secret, now)
	})
}

func FuzzParse(f *testing.F) {
	for _, sample := range testpki.Samples() {
		f.Add(sample.Data["tls.crt"], sample.Data["tls.key"], sample.Data["ca.crt"])
	}
	f.Fuzz(func(t *testing.T, certificate, key, ca []byte) {
		messages := verdict(data{"tls.crt": certificate, "tls.key": key, "ca.crt": ca}, strictest)
		if fault := pki.CheckSigner(data{"ca.crt": ca, "ca.key": key}, now); fault != nil {
			messages += fault.String()
		}
		checkNoKeyIsQuoted(t, key, messages)
	})
}

func FuzzRepair(f *testing.F) {
	for _, sample := range testpki.Samples() {
		if sample.Repair != "" {
			f.Add(sample.Data["tls.crt"], sample.Data["tls.key"], sample.Data["ca.crt"], byte(7))
		}
	}
	f.Fuzz(func(t *testing.T, certificate, key, ca []byte, requirement byte) {
		checkedRepair(t, data{"tls.crt": certificate, "tls.key": key, "ca.crt": ca}, requirementOf(requirement))
		checkedRepair(t, data{"ca.crt": certificate, "ca.key": key}, requirementOf(requirement))
	})
}

// FuzzDER starts from inside the base64, which FuzzParse seldom gets through unbroken.
func FuzzDER(f *testing.F) {
	for _, sample := range testpki.Samples() {
		if first, _ := pem.Decode(sample.Data["tls.crt"]); first != nil {
			f.Add(first.Bytes)
		}
	}
	clean := good.Data(root)
	key, _ := pem.Decode(clean["tls.key"])
	f.Add(key.Bytes)
	f.Fuzz(func(t *testing.T, der []byte) {
		checkedRepair(t, with(clean, "tls.crt", block("CERTIFICATE", der)), strictest)
		checkedRepair(t, with(clean, "tls.key", der), strictest)
	})
}
