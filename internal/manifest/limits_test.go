package manifest_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/manifest"
)

const head = "apiVersion: v1\nkind: Secret\n"

func laughs() string {
	var text strings.Builder
	text.WriteString("a0: &a0 hunter2\n")
	for i := range 30 {
		fmt.Fprintf(&text, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text.String()
}

// failureOf keeps a large text out of the message of a failed test.
func failureOf(err error) string {
	if failure, _ := errors.AsType[*manifest.Error](err); failure != nil && failure.BeyondLimit {
		return "beyond a limit: " + failure.Error()
	}
	return fmt.Sprint(err)
}

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct{ text, want string }{
		"deep YAML":                   {"a: " + repeat("[", 200) + repeat("]", 200), "nested more than 100 deep"},
		"deep JSON":                   {repeat(`{"a":`, 200) + "1" + repeat("}", 200), "nested more than 100 deep"},
		"very deep JSON":              {repeat(`{"a":`, 1<<17), "nested more than 100 deep"},
		"alias loop":                  {"a: &hunter2 [*hunter2]", "nested more than 100 deep"},
		"merge loop":                  {"a: &hunter2 {<<: *hunter2}", "nested more than 100 deep"},
		"many aliases":                {laughs(), "<stdin>:1: aliases expand to more than 8 MiB in a document or 3000000 values"},
		"large aliases":               {"a: &a " + repeat("hunter2", 1<<14) + "\nb: [" + repeat("*a, ", 1<<10) + "]", "aliases expand to more than 8 MiB"},
		"large aliases as keys":       {"a: &a " + repeat("hunter2", 1<<14) + "\nb: [" + repeat("{*a : 1}, ", 1<<10) + "]", "aliases expand to more than 8 MiB"},
		"aliases in all":              {repeat("---\n{apiVersion: v1, kind: Pod, a: &a "+repeat("x", 1<<16)+", b: ["+repeat("*a, ", 100)+"]}\n", 11), "the input is larger than 64 MiB"},
		"a tag's long prefix":         {"%TAG ! " + repeat("hunter2", 1<<10) + "\u0085---\u0085[!a b]", "no %TAG directive"},
		"many values":                 {repeat("---\n{apiVersion: v1, kind: Pod, a: ["+repeat("{},", 45_000)+"]}\n", 13), "more than 3000000 values"},
		"many comments":               {repeat("---\n{apiVersion: v1, kind: Pod, a: '"+repeat("# ", 390_000)+"'}\n", 13), "the input has more than 5000000 keys, items and comments"},
		"comments after a deep block": {repeat("- ", 9_000) + "a\n" + repeat("#\n #\n", 3_000), "a document has more than 400000 keys"},
		"many keys":                   {"{" + repeat("hunter2,", 10_001) + "}", "a mapping has more than 10000 keys"},
		"many documents":              {repeat("---\n# none\n", 50_001), "more than 50000 documents"},
		"a long document":             {head + "a: " + repeat("x", 9<<20), "a document is larger than 8 MiB"},
		"long JSON":                   {`{"a": "` + repeat("x", 9<<20) + `"}`, "a document is larger than 8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refused := And(HavePrefix("beyond a limit: "), ContainSubstring(c.want), Not(ContainSubstring("hunter2")))
			_, err := read(c.text)
			NewWithT(t).Expect(failureOf(err)).To(refused)
			NewWithT(t).Expect(failureOf(manifest.File{Name: "<stdin>", Text: []byte(c.text)}.WithinLimits())).To(refused)
		})
	}
}

func TestLimitsOfAFile(t *testing.T) {
	g := NewWithT(t)
	_, err := read(strings.Repeat("#", 64<<20+1))
	g.Expect(failureOf(err)).To(Equal("beyond a limit: <stdin>: the input is larger than 64 MiB; check a part at a time"))
	_, err = read("[" + strings.Repeat("null,", 50_000) + "null]")
	g.Expect(failureOf(err)).To(ContainSubstring("more than 50000 documents and list items"))

	_, err = read(head + "a: [" + strings.Repeat("{},", 50_000) + "]")
	g.Expect(failureOf(err)).To(HavePrefix("beyond a limit: <stdin>:1: an object has more than 250000 values"))

	// The limit is the cause to tell, and what lies beyond it has not been read.
	file := manifest.File{Name: "found", Text: []byte("a: {{ b }}\n---\n" + strings.Replace(laughs(), "hunter2", "x", 1) + "---\n" + secret)}
	_, err = file.Objects(isSecret)
	g.Expect(failureOf(err)).To(HavePrefix("beyond a limit: found:3: aliases"))
	failure, _ := errors.AsType[*manifest.Error](err)
	g.Expect(string(failure.Text())).To(And(HavePrefix("a: {{ b }}"), HaveSuffix(secret)))
}

// Parsing any of these would take from 300 MB to 1.5 GB.
func TestDenseDocumentsAreRefusedUnparsed(t *testing.T) {
	for name, form := range map[string][3]string{
		"block mapping":  {head, "a:\n", ""},
		"flow mapping":   {"{", "a,", "}"},
		"explicit keys":  {"", "?\n", ""},
		"block sequence": {"", "-\n", ""},
		"odd line ends":  {"", "-\u0085", ""},
		"flow sequence":  {"[", "a,", "]"},
		"nested":         {"", "- [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]\n", ""},
		"JSON":           {`{"a": [`, "1,", "1]}"},
		"anchors":        {"[", "&a ,", "]"},
		"tags":           {"[", "!a ,", "]"},
		"comments":       {"a:\n  b:\n", "#\n #\n", ""},
		"documents":      {"", "--- a\n", ""},
	} {
		file := manifest.File{Name: name, Text: []byte(form[0] + strings.Repeat(form[1], 7<<20/len(form[1])) + form[2] + "\n")}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := file.Objects(isSecret)
		runtime.ReadMemStats(&after)
		g := NewWithT(t)
		g.Expect(failureOf(err)).To(Equal("beyond a limit: " + name + ":1: a document has more than 400000 keys, items and comments; split it into several"))
		g.Expect(after.TotalAlloc-before.TotalAlloc).To(BeNumerically("<", 64<<20), name)
	}
}

// Kustomize takes some of what kubectl does not, so no other fault may hide a limit.
func TestWithinLimitsLooksPastOtherFaults(t *testing.T) {
	g := NewWithT(t)
	for _, before := range []string{"", "{{ a }}: b\n", "a: [\n---\n", "--- !!map\n", "a: b\n...\n--- !!map\n", "{\"a\": 1}: b\n"} {
		g.Expect(failureOf(manifest.File{Text: []byte(before + laughs())}.WithinLimits())).To(ContainSubstring("aliases expand"), before)
		g.Expect(manifest.File{Text: []byte(before + "c: d\n")}.WithinLimits()).To(Succeed(), before)
	}
}

func TestALargeBundlePasses(t *testing.T) {
	var crd strings.Builder
	crd.WriteString("---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n")
	for i := 0; crd.Len() < 3<<20; i++ {
		if i%100 == 0 {
			fmt.Fprintf(&crd, "  group%d:\n", i)
		}
		fmt.Fprintf(&crd, "    field%d:\n      description: |-\n        %s\n      type: string\n", i, strings.Repeat("One, two or three: see below. ", 5))
	}
	objects, err := read(strings.Repeat(crd.String(), 7) + "---\n" + secret)
	NewWithT(t).Expect(failureOf(err)).To(Equal("<nil>"))
	NewWithT(t).Expect(objects).To(HaveLen(1))
}
