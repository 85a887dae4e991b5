package manifest_test

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

func isSecret(kind schema.GroupKind) bool { return kind.Kind == "Secret" }

// read returns the Secrets of a text that the user named.
func read(text string) ([]*manifest.Object, error) {
	file, err := manifest.ReadFile("<stdin>", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	file.Named = true
	contents, err := file.Objects(isSecret)
	return contents.Objects, err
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
		"line ends that only the parser sees":    {"# a\u2028\u0085\n" + secret, 6},
		"JSON with a key on a line of its own":   {strings.Replace(asJSON, `"kind":`, "\"kind\"\n:", 1), 3},
		"items through a merge key":              {"apiVersion: v1\nkind: List\n<<:\n  items:\n  - - " + strings.ReplaceAll(secret, "\n", "\n      "), 9},
		"a list whose kind is misspelt":          {"{\"apiVersion\": \"v1\", \"kind\": \"LIST\", \"items\": [\n" + asJSON + "]}", 3},
		"a JSON array":                           {"[\n" + asJSON + "]", 3},
		"a typed list":                           {"apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: app}\n  stringData: {password: \"pässword😀\\n\"}", 5},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, err := read(c.text)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(objects).To(HaveLen(1))
			g.Expect(objects[0].GetName()).To(Equal("app"))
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
late: {a: 0, <<: *base}
tags: [! 1, &t ! true, !<!> no, !!float 1, !!bool "yes", !!int "7", !!null "", !x 1, !!timestamp 2024-01-02, !!binary /w==]
numbers: [-0.0, 0o17, 0b11, -0b11, 08, 1e21, 18446744073709551615, 9223372036854775807, +1, .5, 1:30]
keys: {1: a, 0x10: b, 1.50: c, on: d, .inf: e, 2024-01-02: f, "<<": g, !!binary /w==: h}
`
	sent, err := yaml.YAMLToJSON([]byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	var want map[string]any
	g.Expect(json.Unmarshal(sent, &want)).To(Succeed())
	objects, err := read(text)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].Object).To(Equal(want))

	objects, err = read(`{"apiVersion": "v1", "kind": "Secret", "numbers": [3.0, 1e2, 1.5]}`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].Object).To(HaveKeyWithValue("numbers", []any{int64(3), int64(100), 1.5}))
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	const head = head + "stringData:\n"
	for name, c := range map[string]struct{ text, want string }{
		"open quote":     {head + "  a: b\n  password: \"hunter2\n", "<stdin>:5: this is not YAML"},
		"tab":            {head + "\tpassword: hunter2\n", "indent with spaces, not tabs"},
		"no-break space": {"apiVersion:\u00a0v1\nkind: Secret\n", "replace the no-break space"},
		"fence":          {"```yaml\n" + head, "remove the Markdown fence"},
		"alias":          {head + "  password: *hunter2\n", "<stdin>:4: an alias refers to no anchor"},
		"template":       {head + "  password: {{ hunter2 }}\n", "<stdin>:4: a key is not text; if the file is a template"},
		"twin keys":      {head + "  hunter2: a\n  hunter2: b\n", "<stdin>:5: this key is also on line 4"},
		"name":           {head + "metadata:\n  name: 123\n", "<stdin>:5: metadata.name is not text"},
		"bare text":      {"hunter2\n", "<stdin>:1: this is not a Kubernetes object"},
		"JSON":           {"{\"a\": 1,\n\"b\": \"x\" hunter2}", "<stdin>:2: this is not JSON"},
		"JSON cut short": {`{"apiVersion": "v1", "kind": "Secret"`, "<stdin>:1: this is not JSON"},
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
		"  a: !!int hunter2":          "<stdin>:3: Kubernetes cannot read this document",
		"  a: !!binary hunter2!":      "<stdin>:3: Kubernetes cannot read this document",
		"  a: !!timestamp hunter2":    "<stdin>:3: Kubernetes cannot read this document",
		"  null: hunter2":             "<stdin>:3: Kubernetes cannot read this document",
		"  <<: hunter2":               "<stdin>:3: Kubernetes cannot read this document",
		"  hunter2: .nan":             "<stdin>:3: Kubernetes cannot read this document",
		"  [hunter2]: a":              "<stdin>:6: a key is not text",
		"  a: *hunter2":               "<stdin>:6: an alias refers to no anchor",
		"  a: &hunter2 {b: *hunter2}": "<stdin>:6: values are nested",
		"  a: @hunter2":               "<stdin>:6: this is not YAML",
		"  a: %hunter2":               "<stdin>:6: this is not YAML",
		"  a: !a!hunter2 b":           "this is not YAML",
		"  a: |hunter2":               "<stdin>:6: this is not YAML",
		"  a: hunter2: b":             "<stdin>:6: this is not YAML",
		`  a: "\hunter2"`:             "<stdin>:6: this is not YAML",
		"  a: hunter2\x00":            "this is not YAML",
		"%hunter2":                    "<stdin>:6: this is not YAML",
		"--- hunter2":                 "<stdin>:6: only a comment may follow ---",
		"  a: |\n-----BEGIN hunter2":  "<stdin>:7: only a comment may follow ---",
		"...\nhunter2: a":             "this is not YAML",
		"---\n{a: b}\n{hunter2: c}":   "this is not YAML",
		"---\n{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"hunter2\": 1e999}": "<stdin>:7: Kubernetes cannot read this document",
		"---\n{\"a\":\n\"\\hunter2\"}":                                            "<stdin>:8: this is not JSON",
	} {
		_, err := read(head + text)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(MatchRegexp("hunter|e999")))), text)
	}
}

func TestABadDocumentHidesNoOtherInAFileThatWasFound(t *testing.T) {
	g := NewWithT(t)
	const template, list = "a: {{ b }}\n", "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret}, {kind: Pod, metadata: {}}]}\n"
	const separator = "a: b\n--- c\n"
	file := manifest.File{Name: "mixed.yaml", Text: []byte(strings.Join(
		[]string{secret, template, "title: no manifest\n", list, separator, "{apiVersion: v1, kind: Pod, a: .nan}\n", secret}, "---\n"))}

	contents, err := file.Objects(isSecret)
	g.Expect(err).To(MatchError(HavePrefix("mixed.yaml:8: a key is not text")))
	g.Expect(contents.Objects).To(HaveLen(2))
	g.Expect(contents.Objects[1].Line("")).To(Equal(19))
	g.Expect(contents.Others).To(Equal(1))
	g.Expect(contents.Values).To(Equal(2 * (3*5 + 4)))
	failure, _ := errors.AsType[*manifest.Error](err)
	g.Expect(failure.BeyondLimit).To(BeFalse())
	g.Expect(string(failure.Text())).To(Equal(strings.Join([]string{template, list, separator}, "\n---\n")))

	file.Named = true
	contents, err = file.Objects(isSecret)
	g.Expect(err).To(MatchError(HavePrefix("mixed.yaml:8: ")))
	g.Expect(contents.Objects).To(HaveLen(1))
}

func TestLines(t *testing.T) {
	g := NewWithT(t)
	objects, err := read(`# first
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
defaults: &defaults
  from: base
spec:
  a.b: tls
  list:
  - name: one
  - <<: *defaults
    name: tls
`)
	g.Expect(err).NotTo(HaveOccurred())
	rendered := objects[0].Rendered(map[string]any{"kind": "Changed"})
	g.Expect(rendered.GetKind()).To(Equal("Changed"))
	g.Expect(objects[0].GetKind()).To(Equal("Secret"))
	for _, o := range []*manifest.Object{objects[0], rendered} {
		g.Expect(o.File).To(Equal("<stdin>"))
		g.Expect(o.Line("")).To(Equal(3))
		g.Expect(o.Line("spec.list[1].name")).To(Equal(13))
		g.Expect(o.Line("spec.list[1].from")).To(Equal(7))
		g.Expect(o.Line("spec.list[2].name")).To(Equal(10))
		g.Expect(o.LineAt("spec", "a.b")).To(Equal(9))
		g.Expect(o.LineOf("tls", "spec.list")).To(Equal(13))
		g.Expect(o.LineOf("tls", "spec.absent")).To(Equal(9))
		g.Expect(o.LineOf("absent", "spec.list[0]")).To(Equal(11))
	}

	made := manifest.Made("kustomization.yaml", 7, map[string]any{"spec": map[string]any{"a": "b"}})
	g.Expect([]int{made.Line(""), made.Line("spec.a"), made.LineOf("b", "spec")}).To(HaveEach(7))
}
