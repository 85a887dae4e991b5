package profile_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/profile/format"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// references is a profile's references.yaml.
type references struct {
	// Samples have features switched on. A field is covered if, set in any of them, it makes a need.
	Samples  []sample
	Excluded []exclusion
}

type exclusion struct {
	// Kind is that of a related resource, or "" for the database's.
	Kind string
	// Fields are paths. Each also stands for every field below it.
	Fields []format.Path
	Reason string
}

func (e exclusion) has(field format.Route) bool {
	return slices.ContainsFunc(e.Fields, func(path format.Path) bool {
		return slices.ContainsFunc(must.Get(path.Routes()), func(route format.Route) bool {
			return len(route) <= len(field) && slices.Equal(route, field[:len(route)])
		})
	})
}

// excludedEverywhere are parts of Kubernetes' own types.
var excludedEverywhere = []*regexp.Regexp{
	// A pod starts without a pull secret that is missing. The role pullSecret is for those who want to wait.
	regexp.MustCompile(`\.imagePullSecrets\[\]\.name$`),
	// These are the logins of storage drivers, which the kubelet reads and the database does not.
	regexp.MustCompile(`\.(azureFile|cephfs|cinder|csi|flexVolume|iscsi|rbd|scaleIO|storageos)\.\w+(\.name)?$`),
	// These have the shape of a reference to a Secret, and are none.
	regexp.MustCompile(`(?i)configMap(Key)?(Refs?)?(\[\])?\.name$|\.(env|volumes|claims|schedulingGates)\[\]\.name$|\.os\.name$`),
	// These only mention Secrets.
	regexp.MustCompile(`\.fsGroupChangePolicy$|\.image\.reference$`),
	// A pod cannot be created with one of these.
	regexp.MustCompile(`\.ephemeralContainers\[\]\.`),
}

func TestEveryFieldThatCanNameASecretIsCoveredOrExcluded(t *testing.T) {
	for _, p := range profile.BuiltIn() {
		if p.Operator == nil {
			continue
		}
		t.Run(p.Name, func(t *testing.T) {
			var known references
			readBeside(NewWithT(t), p, "references.yaml", &known)
			for _, excluded := range known.Excluded {
				NewWithT(t).Expect(excluded.Reason).NotTo(BeEmpty(), "the reason for %s", excluded.Fields)
			}
			for _, kind := range append([]profile.Kind{p.OwnKind()}, p.Consults...) {
				t.Run(kind.Kind, func(t *testing.T) { known.check(t, p, kind) })
			}
		})
	}
}

func (r references) check(t *testing.T, p *profile.Profile, kind profile.Kind) {
	fields := map[string]format.Route{}
	for _, crd := range realCRDs()[kind.Resource+"."+kind.Group] {
		for _, version := range crd.Spec.Versions {
			if version.Name == kind.Version {
				findReferences(fields, format.Route{"spec"}, version.Schema.OpenAPIV3Schema.Properties["spec"], apiextensionsv1.JSONSchemaProps{})
			}
		}
	}
	if len(fields) == 0 {
		t.Skip("no folder in UPSTREAM or MORE_CRDS has the real CRD")
	}
	var related string
	if kind != p.OwnKind() {
		related = kind.Kind
	}
	covered := 0
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		isExcluded := slices.ContainsFunc(r.Excluded, func(e exclusion) bool { return e.Kind == related && e.has(fields[name]) })
		switch {
		case slices.ContainsFunc(excludedEverywhere, func(part *regexp.Regexp) bool { return part.MatchString(name) }):
		case slices.ContainsFunc(r.Samples, func(s sample) bool { return s.with(related, fields[name]).read(p).Reads(probe) }):
			covered++
			if isExcluded {
				t.Errorf("%s is both covered and excluded", name)
			}
		case !isExcluded:
			t.Errorf("%s may name a Secret; cover it in profile.yaml, or exclude it in references.yaml", name)
		}
	}
	t.Logf("%d fields may name a Secret, and %d are covered", len(fields), covered)
}

var mentionsSecret = regexp.MustCompile(`(?i)secret`).MatchString

// findReferences errs towards yes. It goes by a field's name and description, and for the field name by those of its object.
func findReferences(found map[string]format.Route, route format.Route, field, parent apiextensionsv1.JSONSchemaProps) {
	below := func(step string, inner apiextensionsv1.JSONSchemaProps) {
		if step == format.EveryItem || step == format.EveryValue {
			inner.Description += field.Description
		}
		findReferences(found, append(slices.Clip(route), step), inner, field)
	}
	for name, property := range field.Properties {
		below(name, property)
	}
	if field.Items != nil {
		below(format.EveryItem, *field.Items.Schema)
	}
	if values := field.AdditionalProperties; values != nil && values.Schema != nil {
		below(format.EveryValue, *values.Schema)
	}

	names := slices.DeleteFunc(slices.Clone(route), func(step string) bool { return step == format.EveryItem || step == format.EveryValue })
	last := names[len(names)-1]
	if field.Type != "string" || len(field.Enum) > 0 || slices.Contains([]string{"key", "path", "namespace"}, last) {
		return
	}
	_, hasKey := parent.Properties["key"]
	isReference := last == "name" && (hasKey || mentionsSecret(names[len(names)-2]+parent.Description) || len(parent.Properties) == 1)
	if isReference || mentionsSecret(last+field.Description) {
		found[strings.ReplaceAll(strings.Join(route, "."), ".[]", "[]")] = route
	}
}

const probe = "the-probed-secret"

// with returns the sample with the probe in one field of its own, or of its resources of a related kind.
func (s sample) with(related string, field format.Route) sample {
	if related == "" {
		s.Spec = planted(runtime.DeepCopyJSON(s.Spec), field[1:]).(map[string]any)
		return s
	}
	s.Others = slices.Clone(s.Others)
	for i, other := range s.Others {
		if other.GetKind() == related {
			s.Others[i].Object = planted(other.DeepCopy().Object, field).(map[string]any)
		}
	}
	return s
}

func planted(value any, route format.Route) any {
	if len(route) == 0 {
		return probe
	}
	if route[0] == format.EveryItem {
		list, _ := value.([]any)
		if len(list) == 0 {
			list = []any{nil}
		}
		for i := range list {
			list[i] = planted(list[i], route[1:])
		}
		return list
	}
	object, _ := value.(map[string]any)
	if object == nil {
		object = map[string]any{}
	}
	keys := []string{route[0]}
	if route[0] == format.EveryValue {
		keys = append(slices.Collect(maps.Keys(object)), "any")
	}
	for _, key := range keys {
		object[key] = planted(object[key], route[1:])
	}
	// A variable's reference is nothing without a key.
	if len(route) == 2 && route[0] == "secretKeyRef" {
		object[route[0]].(map[string]any)["key"] = "key"
	}
	return object
}

// realCRDs has, by name, every CRD in the folders that the variables UPSTREAM and MORE_CRDS list.
var realCRDs = sync.OnceValue(func() map[string][]apiextensionsv1.CustomResourceDefinition {
	crds := map[string][]apiextensionsv1.CustomResourceDefinition{}
	for _, root := range append(filepath.SplitList(os.Getenv("UPSTREAM")), filepath.SplitList(os.Getenv("MORE_CRDS"))...) {
		must.Do(filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(name) != ".yaml" {
				return err
			}
			for document := range bytes.SplitSeq(must.Get(os.ReadFile(name)), []byte("\n---\n")) {
				if bytes.Contains(document, []byte("\nkind: CustomResourceDefinition")) {
					var crd apiextensionsv1.CustomResourceDefinition
					must.Do(yaml.Unmarshal(document, &crd))
					crds[crd.Name] = append(crds[crd.Name], crd)
				}
			}
			return nil
		}))
	}
	return crds
})
