package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

func read(text string) ([]*manifest.Object, error) {
	source := manifest.Source{Paths: []string{"-"}, Stdin: strings.NewReader(text), Namespace: "shop"}
	return source.Read(func(kind schema.GroupKind) bool { return kind.Kind == "Secret" })
}

const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n  password: |\n    pässword😀\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const asJSON = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "app"},` + "\n\t" + `"stringData": {"password": "pässword\ud83d\ude00\n"}}`
	oneLine := strings.ReplaceAll(asJSON, "\n", "")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(secret)
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"clean":                                  {secret, 5},
		"CRLF":                                   {strings.ReplaceAll(secret, "\n", "\r\n"), 5},
		"CR":                                     {strings.ReplaceAll("{apiVersion: v1, kind: Pod}\n---\n"+secret, "\n", "\r"), 7},
		"JSON among YAML":                        {"{apiVersion: v1, kind: Pod}\n--- # next\n\n" + asJSON + "\n# end\n...\n", 5},
		"JSON with characters that YAML forbids": {strings.Replace(asJSON, "{", "{\"a\": \"\x7f\u0085\\\\ud\\/\", ", 1), 2},
		"a last line as long as a buffer":        {strings.Repeat(" ", 4096-len(oneLine)) + oneLine, 1},
		"byte order mark":                        {"\uFEFF" + secret, 5},
		"UTF-16":                                 {utf16, 5},
		"empty documents":                        {"---\n# none\n---\n" + secret + "---\n...\n", 8},
		"another kind's twin keys":               {"{apiVersion: v1, kind: Pod, a: 1, a: 2}\n---\n" + secret, 7},
		"JSON":                                   {asJSON, 2},
		"JSON with a mark and CRLF":              {"\uFEFF" + strings.ReplaceAll(asJSON, "\n", "\r\n"), 2},
		"one JSON after another":                 {`{"apiVersion": "v1", "kind": "Pod"}` + "\n" + asJSON, 3},
		"a JSON array":                           {"[\n" + asJSON + "]", 3},
		"a typed list":                           {"apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: app}\n  stringData: {password: \"pässword😀\\n\"}", 5},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, err := read(c.text)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(objects).To(HaveLen(1))
			g.Expect(objects[0].GetNamespace()).To(Equal("shop"))
			g.Expect(objects[0].Object).To(HaveKeyWithValue("stringData", map[string]any{"password": "pässword😀\n"}))
			g.Expect(objects[0].Line("stringData.password")).To(Equal(c.line))
		})
	}
}

func TestValuesAreThoseThatKubectlSends(t *testing.T) {
	g := NewWithT(t)
	const text = `apiVersion: v1
kind: Secret
metadata: {name: app, namespace: shop}
scalars: [yes, "yes", Off, n, !!str no, true, ~, 1, 010, 0x1F, 1_000, 3.0, 1.5, 1e3, 2024-01-02, 1.14.0, !!binary aGk=]
base: &base {a: 1, b: 2}
more: &more {b: 3, c: 4}
merged: {<<: [*base, *more], a: 5}
alias: *base
`
	sent, err := yaml.YAMLToJSON([]byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	var want map[string]any
	g.Expect(json.Unmarshal(sent, &want)).To(Succeed())
	objects, err := read(text)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].Object).To(Equal(want))
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nstringData:\n"
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 hunter2\n")
	for i := range 30 {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ text, want string }{
		"open quote":            {head + "  a: b\n  password: \"hunter2\n", "<stdin>:5: this is not YAML"},
		"tab":                   {head + "\tpassword: hunter2\n", "indent with spaces, not tabs"},
		"no-break space":        {"apiVersion:\u00a0v1\nkind: Secret\n", "replace the no-break space"},
		"fence":                 {"```yaml\n" + head, "remove the Markdown fence"},
		"alias":                 {head + "  password: *hunter2\n", "<stdin>:4: an alias refers to no anchor"},
		"template":              {head + "  password: {{ hunter2 }}\n", "<stdin>:4: a key is not text; if the file is a template"},
		"twin keys":             {head + "  hunter2: a\n  hunter2: b\n", "<stdin>:5: this key is also on line 4"},
		"name":                  {head + "metadata:\n  name: 123\n", "<stdin>:5: metadata.name is not text"},
		"bare text":             {"hunter2\n", "<stdin>:1: this is not a Kubernetes object"},
		"JSON":                  {"{\"a\": 1,\n\"b\": \"x\" hunter2}", "<stdin>:2: this is not JSON"},
		"JSON cut short":        {`{"apiVersion": "v1", "kind": "Secret"`, "<stdin>:1: this is not JSON"},
		"nothing":               {"# hunter2\n", "found no Kubernetes object"},
		"deep YAML":             {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100 deep"},
		"deep JSON":             {strings.Repeat(`{"a":`, 1<<20), "nested more than 100 deep"},
		"alias loop":            {"a: &hunter2 [*hunter2]", "nested more than 100 deep"},
		"many aliases":          {laughs.String(), "<stdin>:1: aliases expand to more than 8 MiB in a document or 2000000 values"},
		"large aliases":         {"a: &a " + strings.Repeat("hunter2", 1<<14) + "\nb: [" + strings.Repeat("*a, ", 1<<16) + "]", "aliases expand to more than 8 MiB"},
		"large aliases as keys": {"a: &a " + strings.Repeat("hunter2", 1<<14) + "\nb: [" + strings.Repeat("{*a : 1}, ", 1<<16) + "]", "aliases expand to more than 8 MiB"},
		"many values":           {"{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"a\": [" + strings.Repeat("null,", 1_000_000) + "1]}{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"a\": [" + strings.Repeat("null,", 1_000_000) + "1]}", "more than 2000000 values"},
		"many documents":        {strings.Repeat("---\n# none\n", 50_001), "more than 50000 documents"},
		"a long document":       {head + "  a: " + strings.Repeat("x", 9<<20), "a document is larger than 8 MiB"},
		"long JSON":             {`{"a": "` + strings.Repeat("x", 9<<20) + `"}`, "a document is larger than 8 MiB"},
		"a long input":          {strings.Repeat("#", 64<<20+1), "the input is larger than 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.text)
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(c.want), Not(ContainSubstring("hunter2")))))
		})
	}
}

// Each of these makes one of the libraries quote the value, or would if it got that far.
func TestBrokenValuesAreNeverQuoted(t *testing.T) {
	const head = "{apiVersion: v1, kind: Pod}\n---\napiVersion: v1\nkind: Secret\nstringData:\n"
	for text, want := range map[string]string{
		"  a: !!int hunter2":           "<stdin>:3: Kubernetes cannot read this document",
		"  a: !!binary hunter2!":       "<stdin>:3: Kubernetes cannot read this document",
		"  a: !!timestamp hunter2":     "<stdin>:3: Kubernetes cannot read this document",
		"  null: hunter2":              "<stdin>:3: Kubernetes cannot read this document",
		"  <<: hunter2":                "<stdin>:3: Kubernetes cannot read this document",
		"  hunter2: .nan":              "<stdin>:3: Kubernetes cannot read this document",
		"  [hunter2]: a":               "<stdin>:6: a key is not text",
		"  a: *hunter2":                "<stdin>:6: an alias refers to no anchor",
		"  a: &hunter2 {b: *hunter2}":  "<stdin>:6: values are nested",
		"  a: @hunter2":                "<stdin>:6: this is not YAML",
		"  a: %hunter2":                "<stdin>:6: this is not YAML",
		"  a: !a!hunter2 b":            "this is not YAML",
		"  a: |hunter2":                "<stdin>:6: this is not YAML",
		"  a: hunter2: b":              "<stdin>:6: this is not YAML",
		`  a: "\hunter2"`:              "<stdin>:6: this is not YAML",
		"  a: hunter2\x00":             "this is not YAML",
		"%hunter2":                     "<stdin>:6: this is not YAML",
		"--- hunter2":                  "<stdin>:6: only a comment may follow ---",
		"  a: |\n-----BEGIN hunter2":   "<stdin>:7: only a comment may follow ---",
		"...\nhunter2: a":              "this is not YAML",
		"---\n{a: b}\n{hunter2: c}":    "this is not YAML",
		"---\n{\"hunter2\": 1e999}":    "<stdin>:7: Kubernetes cannot read this document",
		"---\n{\"a\":\n\"\\hunter2\"}": "<stdin>:8: this is not JSON",
	} {
		_, err := read(head + text)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(MatchRegexp("hunter|e999")))), text)
	}
}
