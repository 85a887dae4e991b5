package appset

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var shop = fstest.MapFS{
	"apps/orders/db.yaml":          {},
	"apps/orders/app.yaml":         {Data: []byte("namespace: shop\nenabled: true\nsync: {wave: 2}\nzones: [east, west]")},
	"apps/orders/eu/app.yaml":      {Data: []byte("namespace: shop-eu\nenabled: false")},
	"apps/Stock_Room/app.yaml":     {Data: []byte(`[{"namespace": "a"}, {"namespace": "b"}]`)},
	"apps/.hidden/db.yaml":         {},
	"environments/prod/empty.yaml": {},
	"environments/test/bad.yaml":   {Data: []byte("hunter2: [")},
	".git/app.yaml":                {Data: []byte("namespace: git")},
}

func parsed(t *testing.T, text string) object {
	t.Helper()
	var fields object
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

// setOf puts a template where the folder goes, which is what the tests read back. One with "{{ " is a Go template.
func setOf(t *testing.T, generators, folder string) object {
	t.Helper()
	return parsed(t, fmt.Sprintf(`{spec: {goTemplate: %t, generators: [%s], template: {metadata: {name: app}, spec: {source: {path: %q}}}}}`,
		strings.Contains(folder, "{{ "), generators, folder))
}

func expectFolders(t *testing.T, set object, checkout fs.FS, want []string, wantCause string) {
	t.Helper()
	applications, err := Expand(set, checkout)
	var got []string
	for _, application := range applications {
		folder, _, _ := unstructured.NestedString(application, "spec", "source", "path")
		got = append(got, folder)
	}
	cause := ""
	if err != nil {
		cause = err.Error()
	}
	if !slices.Equal(got, want) || cause != wantCause {
		t.Errorf("got %.300s and %q, want %q and %q", fmt.Sprintf("%q", got), cause, want, wantCause)
	}
}

func TestGenerators(t *testing.T) {
	const (
		apps = `{git: {directories: [{path: "apps/*"}]}}`
		ab   = `{list: {elements: [{x: a, v: one}, {x: b, v: one}]}}`
	)
	tests := map[string]struct {
		generators, folder string
		want               []string
		cause              string
	}{
		"list":                   {generators: ab, folder: "{{x}}/{{v }}", want: []string{"a/one", "b/one"}},
		"list with values":       {generators: `{list: {elements: [{values: {x: a}}]}}`, folder: "{{values.x}}", want: []string{"a"}},
		"list as YAML":           {generators: `{list: {elements: [{x: a}], elementsYaml: "- x: b"}}`, folder: "{{ .x }}", want: []string{"a", "b"}},
		"folders":                {generators: apps, folder: "{{path}} {{path[0]}} {{path.basename}} {{path.basenameNormalized}}", want: []string{"apps/Stock_Room apps Stock_Room stock-room", "apps/orders apps orders orders"}},
		"folders in Go":          {generators: `{git: {directories: [{path: "*/o*/*"}]}}`, folder: "{{ .path.path }} {{ index .path.segments 1 }}", want: []string{"apps/orders/eu orders"}},
		"an exclusion wins":      {generators: `{git: {directories: [{path: apps/orders, exclude: true}, {path: "apps/*"}]}}`, folder: "{{path}}", want: []string{"apps/Stock_Room"}},
		"no folder":              {generators: `{git: {directories: [{path: "../*"}, {path: "apps/["}, {path: apps/order}]}}`, folder: "{{path}}"},
		"prefix and values":      {generators: `{git: {pathParamPrefix: p, values: {v: "x-{{p.path.basename}}"}, directories: [{path: apps/orders}]}}`, folder: "{{p.path}} {{values.v}}", want: []string{"apps/orders x-orders"}},
		"prefix, values in Go":   {generators: `{git: {pathParamPrefix: p, values: {v: "x-{{.p.path.basename}}"}, directories: [{path: apps/orders}]}}`, folder: `{{ .values.v }}{{ index .values "absent" }}`, want: []string{"x-orders"}},
		"files at any depth":     {generators: `{git: {files: [{path: "*/app.yaml"}]}}`, folder: "{{path}} {{namespace}}", want: []string{"apps/Stock_Room a", "apps/Stock_Room b", "apps/orders shop", "apps/orders/eu shop-eu"}},
		"files, flattened":       {generators: `{git: {files: [{path: ./apps/orders/app.yaml}]}}`, folder: "{{sync.wave}} {{zones.1}} {{path.filename}}", want: []string{"2 west app.yaml"}},
		"files of a folder":      {generators: `{git: {files: [{path: apps/orders}, {path: "*/[!a]b.yaml", exclude: true}]}}`, folder: "{{ .path.path }}/{{ .path.filename }}", want: []string{"apps/orders/app.yaml", "apps/orders/eu/app.yaml"}},
		"a file is no folder":    {generators: `{git: {files: [{path: apps/orders/app.yaml/x}, {path: "apps/*/"}]}}`, folder: "{{path}}"},
		"one file is broken":     {generators: `{git: {files: [{path: "environments/*.yaml"}]}}`, folder: "{{path}}", want: []string{"environments/prod"}, cause: "a file of its git generator is not the YAML that Argo CD expects"},
		"selector":               {generators: `{git: {files: [{path: "apps/*/app.yaml"}]}, selector: {matchLabels: {enabled: "true", sync.wave: "2"}}}`, folder: "{{ .namespace }}", want: []string{"shop"}},
		"selector expressions":   {generators: `{git: {files: [{path: "apps/*/app.yaml"}]}, selector: {matchExpressions: [{key: enabled, operator: DoesNotExist}, {key: namespace, operator: NotIn, values: [a]}, {key: path, operator: Exists}]}}`, folder: "{{namespace}}", want: []string{"b"}},
		"a generator's template": {generators: `{list: {elements: [{x: a}], template: {metadata: {name: ""}, spec: {source: {path: "own/{{x}}"}}}}}, ` + ab, folder: "{{x}}", want: []string{"own/a", "a", "b"}},

		"matrix":                  {generators: `{matrix: {generators: [` + ab + `, ` + apps + `]}}`, folder: "{{x}} {{path.basename}}", want: []string{"a Stock_Room", "a orders", "b Stock_Room", "b orders"}},
		"the second sees a row":   {generators: `{matrix: {generators: [` + apps + `, {git: {pathParamPrefix: in, values: {a: "{{.path.basename}}", b: "{{.in.path.basename}}"}, directories: [{path: "{{.path.path}}/*"}]}}]}}`, folder: "{{ .values.a }} {{ .values.b }}", want: []string{"orders eu"}},
		"a list from a file":      {generators: `{matrix: {generators: [{git: {files: [{path: apps/orders/app.yaml}]}}, {list: {elementsYaml: "{{ range .zones }}- zone: {{ . }}\n{{ end }}"}}]}}`, folder: "{{ .namespace }}-{{ .zone }}", want: []string{"shop-east", "shop-west"}},
		"in Go the first wins":    {generators: `{matrix: {generators: [{list: {elements: [{m: {x: a}}]}}, {list: {elements: [{m: {x: b, z: c}}]}}]}}`, folder: "{{ .m.x }}{{ .m.z }}", want: []string{"ac"}},
		"else the two must agree": {generators: `{matrix: {generators: [` + ab + `, {list: {elements: [{x: a}]}}]}}`, folder: "{{x}}", want: []string{"a"}, cause: errConflict.Error()},
		"merge":                   {generators: `{merge: {mergeKeys: [x], generators: [` + ab + `, {list: {elements: [{x: b, v: two}, {x: c, v: three}]}}]}}`, folder: "{{x}} {{v}}", want: []string{"a one", "b two"}},
		"merge, ambiguous":        {generators: `{merge: {mergeKeys: [v], generators: [` + ab + `, ` + ab + `]}}`, folder: "{{x}}", cause: errMergeKeys.Error()},
		"merge with a plugin":     {generators: `{merge: {mergeKeys: [x], generators: [` + ab + `, {plugin: {}}]}}`, folder: "{{x}}", cause: "its generator is a plugin"},
		"nested too deeply":       {generators: `{matrix: {generators: [{matrix: {generators: [{matrix: {generators: [` + ab + `, ` + ab + `]}}, ` + ab + `]}}, ` + ab + `]}}`, folder: "{{x}}", cause: errInvalid.Error()},

		"cluster":                  {generators: `{clusters: {values: {v: "{{name}}"}}}`, folder: "{{values.v}} {{server}}", want: []string{"in-cluster https://kubernetes.default.svc"}},
		"a label that is selected": {generators: `{clusters: {selector: {matchLabels: {env: prod}}}}`, folder: "{{metadata.labels.env}}", want: []string{"prod"}},
		"an unknown label":         {generators: `{clusters: {}}`, folder: `{{ index .metadata.labels "example.com/env" }}`, cause: errClusterMetadata.Error()},
		"a pattern from a label":   {generators: `{matrix: {generators: [{clusters: {}}, {git: {directories: [{path: "{{metadata.annotations.root}}/*"}]}}]}}`, folder: "{{path}}", cause: errClusterMetadata.Error()},
		"selected afterwards":      {generators: `{clusters: {}, selector: {matchLabels: {metadata.labels.env: prod}}}`, folder: "{{ .name }}", want: []string{"in-cluster"}},
		"clusters as one list":     {generators: `{clusters: {flatList: true}}`, folder: "{{ range .clusters }}{{ .name }}{{ end }}", want: []string{"in-cluster"}},

		"the network":         {generators: `{pullRequest: {github: {}}}, ` + ab + `, {scmProvider: {}}`, folder: "{{x}}", want: []string{"a", "b"}, cause: "its pullRequest generator needs the network; its scmProvider generator needs the network"},
		"an unknown kind":     {generators: `{hunter2: {}}`, folder: "{{x}}", cause: "it has a generator of an unknown kind"},
		"a wrong type":        {generators: `{git: {directories: hunter2}}`, folder: "{{x}}", cause: errInvalid.Error()},
		"a missing parameter": {generators: `{list: {elements: [{x: a}, {z: b}]}}`, folder: "{{x}}", want: []string{"a"}, cause: errMissingParameter.Error()},
		"one missing in Go":   {generators: ab, folder: "{{ .z }}", cause: errMissingParameter.Error()},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			expectFolders(t, setOf(t, test.generators, test.folder), shop, test.want, test.cause)
		})
	}
}

func TestWholeApplication(t *testing.T) {
	const text = `
metadata: {name: shop, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - list: {elements: [{name: orders, files: [a.yaml, b.yaml]}, {name: stock}]}
  template:
    metadata: {name: "{{ .name }}", namespace: elsewhere, labels: {"{{ .name }}": "yes", gone: x}}
    spec:
      project: shop
      revisionHistoryLimit: 3
      source: {path: "apps/{{ .name }}", helm: {valueFiles: [old.yaml]}, directory: {recurse: true}}
  templatePatch: |
    metadata: {labels: {gone: null}}
    spec:
      project: other
      source:
        directory: {$patch: replace, include: "*.yaml"}
        helm:
          valueFiles: {{- .files | toYaml | nindent 6 }}
`
	want := parsed(t, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: orders, namespace: argocd, labels: {orders: "yes"}}
spec:
  project: shop
  revisionHistoryLimit: 3
  source: {path: apps/orders, helm: {valueFiles: [a.yaml, b.yaml]}, directory: {include: "*.yaml"}}
`)
	set := parsed(t, text)
	got, err := Expand(set, shop)
	if !reflect.DeepEqual(got, []object{want}) || fmt.Sprint(err) != errMissingParameter.Error() {
		t.Errorf("got %v and %v, want %v and %v", got, err, want, errMissingParameter)
	}
	if !reflect.DeepEqual(set, parsed(t, text)) {
		t.Error("the set was changed")
	}
}

func TestTemplates(t *testing.T) {
	const big = `{{ $s := repeat 1000 "x" }}{{ $s = print $s $s $s $s $s $s $s $s $s $s }}`
	tests := []struct {
		template, want string
		cause          error
	}{
		{template: `{{ regexReplaceAll "-db$" .x "" | lower | replace "_" "-" | trunc 7 }}`, want: "my-shop"},
		{template: `{{ .absent | default "d" }}{{ dig "a" "b" "c" . }}{{ ternary "e" "f" (hasKey . "x") }}`, want: "dce"},
		{template: `{{ printf "%s-%03d" (kebabcase "AbCd") (add 1 2) }}`, want: "ab-cd-003"},
		{template: `{{ normalize .x }} {{ slugify 9 .x }} {{ slugify 5 false .x }} {{ slugify "a..b" }}`, want: "my-shop-db my-shop my-sh a-b"},
		{template: `{{ (fromYaml "a: b").a }}{{ range $i, $v := fromYamlArray "[c, d]" }}{{ $i }}{{ $v }}{{ end }}`, want: "b0c1d"},
		{template: `{{ range .absent }}a{{ else }}b{{ end }}{{ range 2 }}{{ if eq . 0 }}c{{ else if true }}d{{ end }}{{ end }}`, want: "bcd"},
		{template: `{{ define "t" }}{{ . }}{{ end }}{{ with .x }}{{ template "t" . }}{{ end }}`, want: "My_Shop-db"},

		{template: `{{ hunter2 `, cause: fmt.Errorf("its template calls hunter2, which certlatch does not run")},
		{template: `{{ "hunter2" `, cause: errSyntax},
		{template: `{{ fail "hunter2" }}`, cause: errExecution},
		{template: `{{ div 1 0 }}`, cause: errExecution},
		{template: `{{ range 999999999999 }}{{ end }}`, cause: errTooMuchWork},
		{template: `{{ define "t" }}{{ template "t" }}{{ template "t" }}{{ end }}{{ template "t" }}`, cause: errTooMuchWork},
		{template: `{{ until 999999999999 }}`, cause: errTooMuchWork},
		{template: `{{ repeat 999999999999 "x" }}`, cause: errTooMuchWork},
		{template: `{{ indent 999999999999 "x" }}`, cause: errTooMuchWork},
		{template: `{{ printf "%999999d" (until 9999) }}`, cause: errTooMuchWork},
		{template: `{{ printf "%*d" 999999 (until 9999) }}`, cause: errTooMuchWork},
		{template: big + `{{ replace "" $s $s }}`, cause: errTooMuchWork},
		{template: big + `{{ regexMatch "(x*y?){1000}z" $s }}`, cause: errTooMuchWork},
		{template: big + `{{ range 99 }}{{ $s }}{{ end }}`, cause: errTooLarge},
		{template: `{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`, cause: errTooLarge},
		{template: `{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}`, cause: errTooMuchWork},
	}
	for _, test := range tests {
		t.Run(test.template, func(t *testing.T) {
			set := setOf(t, `{list: {elements: [{x: My_Shop-db}]}}`, test.template)
			if test.cause != nil {
				expectFolders(t, set, shop, nil, test.cause.Error())
			} else {
				expectFolders(t, set, shop, []string{test.want}, "")
			}
		})
	}
}

func TestOnlyHermeticFunctions(t *testing.T) {
	for name := range strings.FieldsSeq("env expandenv getHostByName now ago date randInt uuidv4 genCA bcrypt shuffle set merge pay") {
		set := setOf(t, `{list: {elements: [{x: a}]}}`, "{{ "+name+" }}")
		expectFolders(t, set, shop, nil, "its template calls "+name+", which certlatch does not run")
	}
}

func TestLimitsOfASet(t *testing.T) {
	rows := func(count int) string {
		return `{list: {elements: [` + strings.Repeat("{x: a}, ", count) + `]}}`
	}
	bomb := "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a, ", 100) + "]"
	files := fstest.MapFS{"bomb.yaml": {Data: []byte(bomb)}, "long.yaml": {Data: make([]byte, 2*maxText)}}
	const tooLong = "a file of its git generator has more than 256 KiB"
	expectFolders(t, setOf(t, `{git: {files: [{path: bomb.yaml}]}}`, "x"), files, nil, tooLong)
	expectFolders(t, setOf(t, `{git: {files: [{path: long.yaml}]}}`, "x"), files, nil, tooLong)
	expectFolders(t, setOf(t, `{matrix: {generators: [`+rows(200)+`, `+rows(200)+`]}}`, "x"), files, nil, errTooMany.Error())

	for template, want := range map[string]error{
		`{{ $_ := repeat 200000 "x" }}x`: errTooMuchWork,
		strings.Repeat("x", 100_000):     errTooLarge,
	} {
		applications, err := Expand(setOf(t, rows(1000), template), files)
		if len(applications) == 0 || len(applications) == 1000 || fmt.Sprint(err) != want.Error() {
			t.Errorf("%.40s: got %d Applications and %v, want some and %v", template, len(applications), err, want)
		}
	}
}

// listedFS lists folders in constant time, which MapFS does not.
type listedFS struct {
	fstest.MapFS
	count int
}

func (l listedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if name != "apps" {
		return fstest.MapFS{"apps/x": {}, "prod/x": {}}.ReadDir(".")
	}
	folders := fstest.MapFS{}
	for i := range l.count {
		folders[fmt.Sprintf("app-%05d/x", i)] = &fstest.MapFile{}
	}
	return folders.ReadDir(".")
}

func TestWorkIsLinearInFolders(t *testing.T) {
	set := setOf(t, `{matrix: {generators: [{git: {directories: [{path: "apps/*"}]}}, {git: {pathParamPrefix: env, directories: [{path: "{{ .path.path }}/p*"}]}}]}}`, "{{ .env.path.path }}")
	work := func(count int) int {
		e, err := newExpansion(set, listedFS{count: count})
		if err != nil {
			t.Fatal(err)
		}
		if rows, err := e.generate(e.set.Spec.Generators[0], nil, 0); len(rows) != count || err != nil {
			t.Fatalf("got %d rows and %v, want %d", len(rows), err, count)
		}
		return e.budget.work
	}
	if small, large := work(500), work(5000); large > 10*small {
		t.Errorf("ten times the folders took %d units of work, against %d", large, small)
	}
}
