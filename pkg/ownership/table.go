package ownership

import (
	_ "embed" // The table is a file.
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

//go:embed writers.yaml
var tableText []byte

// anyKind stands in the table for the kinds of every group.
const anyKind = "*"

// tool is a program that writes Secrets.
type tool struct {
	Name string `json:"tool"`
	// Marks are the labels and annotations by which it says that it keeps writing a Secret.
	Marks []string    `json:"marks"`
	Kinds []ClaimKind `json:"kinds"`
}

// ClaimKind is a kind of resource that has a tool write Secrets.
type ClaimKind struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	// Resource is the kind's plural. It is "" for a kind that is read only from files.
	Resource string `json:"resource"`
	// ClusterWide is set if the resources have no namespace.
	ClusterWide bool `json:"clusterWide"`
	// ByAnnotation is set if the kind is not the tool's own.
	ByAnnotation bool `json:"byAnnotation"`
	// Strict kinds hold up a first write while they cannot be read, and are a conflict even for a Secret in use.
	Strict bool `json:"strict"`
	// MountedAs is set if the tool writes only once a pod mounts a CSI volume that has the resource's
	// name under this attribute.
	MountedAs string `json:"mountedAs"`
	// Bulk are the fields that a cache does without, because they are large or may have secret values.
	Bulk   choices `json:"bulk"`
	Writes []rule  `json:"writes"`

	tool string
}

// rule tells which Secret is written for one part of a resource. Unless it says otherwise, a field
// has the first value that its paths give.
type rule struct {
	// Each finds the parts, and the other paths begin there. Without it they begin at the resource.
	Each choices `json:"each"`
	// Name is the Secret's. Without a value, or with one for Unless, the part is about no Secret.
	Name   choices `json:"name"`
	Unless choices `json:"unless"`
	// Suffixes, if given, each make a Secret of the name.
	Suffixes choices `json:"suffixes"`
	// Namespace is the resource's own unless given. With Into, the Secret goes to every namespace that
	// is in all of those, and not in Except.
	Namespace choices     `json:"namespace"`
	Into      []placeRule `json:"into"`
	Except    *placeRule  `json:"except"`
	// Mode is a Mode, and Replaces unless given.
	Mode choices `json:"mode"`
	// Maybe is set if the resource does not show whether the Secret is written at all.
	Maybe bool `json:"maybe"`
	// ThroughStore is that of Target.
	ThroughStore bool `json:"throughStore"`

	// The rest give the Content. Keys and Inputs have all the values that their paths give.
	Type        choices `json:"type"`
	Annotations choices `json:"annotations"`
	Keys        choices `json:"keys"`
	Templates   choices `json:"templates"`
	Inputs      choices `json:"inputs"`
	// Copies names the original. Its name may be namespace/name.
	Copies struct {
		Namespace choices `json:"namespace"`
		Name      choices `json:"name"`
	} `json:"copies"`
}

type table struct {
	tools  []tool
	listed []ClaimKind
	// byKind has several rows for a kind that many tools read annotations from.
	byKind map[schema.GroupKind][]ClaimKind
}

var loadTable = sync.OnceValue(func() table {
	t := table{byKind: map[schema.GroupKind][]ClaimKind{}}
	// Strict decoding refuses a key that replaces a merged one, so the merges are resolved first.
	resolved, err := yaml.YAMLToJSON(tableText)
	if err == nil {
		err = yaml.UnmarshalStrict(resolved, &t.tools)
	}
	if err != nil {
		panic(fmt.Errorf("the table of writers: %w", err))
	}
	for _, tool := range t.tools {
		for _, kind := range tool.Kinds {
			kind.tool = tool.Name
			t.byKind[kind.GroupKind()] = append(t.byKind[kind.GroupKind()], kind)
			if kind.Resource != "" {
				t.listed = append(t.listed, kind)
			}
		}
	}
	return t
})

// ClaimKinds returns the kinds that are looked for in a cluster. The result must not be changed.
func ClaimKinds() []ClaimKind { return loadTable().listed }

// IsWriter reports whether the table names a kind.
func IsWriter(kind schema.GroupKind) bool { return len(loadTable().byKind[kind]) > 0 }

// GroupKind returns the kind with its group.
func (k ClaimKind) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// WritesElsewhere reports whether a resource of the kind can write into another namespace than its own.
func (k ClaimKind) WritesElsewhere() bool {
	return slices.ContainsFunc(k.Writes, func(r rule) bool { return r.Namespace != nil || r.Into != nil })
}

// Trim drops from a resource of one of ClaimKinds its status and its Bulk. Its claims stay the same.
func Trim(resource *unstructured.Unstructured) {
	for _, kind := range loadTable().byKind[resource.GroupVersionKind().GroupKind()] {
		if kind.Resource == "" {
			continue
		}
		delete(resource.Object, "status")
		for _, field := range kind.Bulk {
			field.path.remove(resource.Object)
		}
	}
}
