package manifest_test

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

var seeds = []string{
	"", secret,
	"{apiVersion: v1, kind: List, <<: {items: [[{}]]}}",
	"apiVersion: v1\nkind: SecretList\nitems:\n- &a {metadata: {name: hunter2}}\n- *a\n- [~, *a]\n",
	`{"apiVersion": "v1", "kind": "Secret", "a": [1.0, -2e3, null, true, "\ud83d\ude00\/hunter2"]}` + "\n[{}] # c\n...\n",
	"a: *hunter2\n--- hunter2\n---\nb: {{ hunter2 }}\n---\n%YAML 1.1\n",
	"a: &hunter2 {b: [yes, Off, ~, 010, 0x1F, 1_0, 3.0, 1e3, 2024-01-02, .5]}\nc: {d: 1, <<: [*hunter2, {d: 2}]}\n",
	"a: [! 1, &b ! y, !!int 1, !!float 1, !!bool n, !!str 1, !!null ~, !x hunter2, !!binary aGk=, !!timestamp 2024-01-02]\n",
	"? hunter2\n: |+\n  x\n\n1.5: >-\n  y\n  z # c\ntrue: 'a''b' # d\n\"e\\n\": \"\\x41\\u00e9\"\nf:\n- - g\n  - h: i\n",
	"\ufeffa: b\r\nc: d\re: \u2028 f\u0085g: !!int hunter2\n",
}

func everything(schema.GroupKind) bool { return true }

func FuzzObjects(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed), true)
		f.Add([]byte(head+seed), false)
	}
	f.Fuzz(func(t *testing.T, text []byte, named bool) {
		file, err := manifest.ReadFile("file", bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		file.Named = named
		lines := bytes.Count(file.Text, []byte("\n"))
		contents, err := file.Objects(everything)
		for _, err := range []error{err, file.WithinLimits()} {
			if err == nil {
				continue
			}
			failure, _ := errors.AsType[*manifest.Error](err)
			if failure == nil || failure.Line > lines || (failure.Line < 1 && !failure.BeyondLimit) || strings.Contains(err.Error(), "hunter") {
				t.Fatalf("a file of %d lines gives: %v", lines, err)
			}
		}
		for _, object := range contents.Objects {
			eachPath(object.Object, nil, func(path []string) {
				if line := object.LineAt(path...); line < 1 || line > lines {
					t.Fatalf("%q is on line %d of %d", path, line, lines)
				}
			})
		}
	})
}

func eachPath(value any, path []string, visit func([]string)) {
	visit(path)
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			eachPath(inner, append(path, key), visit)
		}
	case []any:
		for i, inner := range value {
			eachPath(inner, append(path, strconv.Itoa(i)), visit)
		}
	}
}

// stricter matches what is refused on purpose, although kubectl's library reads it.
var stricter = regexp.MustCompile(`is also on line|is not text|not a Kubernetes object|this is not (YAML|JSON)|nested more than|%TAG|an alias refers`)

// FuzzValues compares the fields of one object with what kubectl's libraries make of the same text.
func FuzzValues(f *testing.F) {
	for _, seed := range seeds {
		f.Add(head + seed)
		f.Add(`{"apiVersion": "v1", "kind": "Secret", "a": ` + strconv.Quote(seed) + `, "b": [1.0, 1e2, -0, null, {"": false}]}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := manifest.ReadFile("file", strings.NewReader(text))
		file.Named = true
		var want map[string]any
		sent, refusal := file.Text, error(nil)
		if !stdjson.Valid(sent) {
			sent, refusal = yaml.YAMLToJSON(file.Text)
		}
		refusal = cmp.Or(refusal, json.Unmarshal(sent, &want))
		// kubectl encodes what it has read, and the API server decodes that.
		sent, _ = json.Marshal(want)
		_ = json.Unmarshal(sent, &want)
		isOneObject := bytes.HasPrefix(file.Text, []byte(head)) || stdjson.Valid(file.Text)
		if !isOneObject || bytes.Contains(file.Text, []byte("\n---")) || bytes.Contains(file.Text, []byte("items")) {
			return
		}
		contents, err := file.Objects(everything)
		switch {
		case err != nil:
			if refusal == nil && !stricter.MatchString(err.Error()) {
				t.Fatalf("kubectl sends %s, but: %v", sent, err)
			}
		case len(contents.Objects) != 1 || bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("[")):
		case refusal != nil:
			if !strings.Contains(refusal.Error(), "excessive aliasing") {
				t.Fatalf("read %#v, but kubectl says: %v", contents.Objects[0].Object, refusal)
			}
		case !reflect.DeepEqual(contents.Objects[0].Object, want):
			t.Fatalf("read %#v, but kubectl sends %#v", contents.Objects[0].Object, want)
		}
	})
}
