package ownership

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Claim is a resource that will write a Secret, whether or not it has done so yet.
type Claim struct {
	Kind string
	Name string
	// From is the resource's namespace, if that is another than the Secret's.
	From string
	// Secret is the name that the resource targets.
	Secret string
	// Maybe is set if the resource may write the Secret, and what is known does not settle that.
	Maybe bool
	// Strict and MountedAs are those of the resource's ClaimKind.
	Strict    bool
	MountedAs string

	// annotatedFor is the tool, if the resource is not of a kind of its own.
	annotatedFor string
	// ownerKind and managedBy may show that a database's operator made the resource.
	ownerKind, managedBy string
	// added has the keys of Added, with spaces between them, so that claims can be compared.
	added string
}

// String returns the kind and the name of the resource.
func (c Claim) String() string {
	resource := c.Kind + " " + strings.TrimPrefix(c.From+"/", "/") + c.Name
	if c.annotatedFor != "" {
		return "the annotation for " + c.annotatedFor + " on " + resource
	}
	return resource
}

// Added returns the keys that the resource merges into a Secret which someone else creates. It is empty if
// the resource may create the Secret, or write keys that it does not list.
func (c Claim) Added() []string { return strings.Fields(c.added) }

// Mode is how a tool treats the Secret that it targets.
type Mode string

// The values of Mode.
const (
	// Replaces creates the Secret, and decides all that is in it.
	Replaces Mode = ""
	// Shares creates it, and leaves the keys of others alone.
	Shares Mode = "share"
	// Merges writes only into a Secret that someone else has created.
	Merges Mode = "merge"
	// Annotates is for a database whose operator passes annotations on to Secrets of its own. That is no
	// claim, but a copier may act on them.
	Annotates Mode = "annotate"
	// WritesNothing is for a resource that names a Secret, and is set not to write it.
	WritesNothing Mode = "none"
)

// EverySecret is the Secret of a Target that copies those of a whole namespace.
const EverySecret = "*"

// Target is a Secret that a resource names, in one namespace or in many.
type Target struct {
	Claim
	Mode Mode
	// Namespace is "" if there may be many, or if a store decides.
	Namespace string
	// ThroughStore is set if the resource's stores of External Secrets decide whether it goes to a cluster.
	ThroughStore bool

	rule   *rule
	scope  scope
	home   string
	places *places
}

// Targets returns what a resource of any kind has the tools of the table write.
func Targets(resource *unstructured.Unstructured) (targets []Target) {
	byKind := loadTable().byKind
	kinds := byKind[resource.GroupVersionKind().GroupKind()]
	if kinds == nil {
		kinds = byKind[schema.GroupKind{Kind: anyKind}]
	}
	for _, kind := range kinds {
		targets = append(targets, kind.Targets(resource)...)
	}
	return targets
}

// Targets returns those of a resource of this kind. They refer to the resource, which must not change.
func (k ClaimKind) Targets(resource *unstructured.Unstructured) (targets []Target) {
	whole := scope{resource.Object, resource.Object}
	for i := range k.Writes {
		rule, parts := &k.Writes[i], []any{resource.Object}
		if rule.Each != nil {
			parts = rule.Each.all(whole)
		}
		if len(parts) == 0 {
			// A name may have a default outside the part.
			parts = []any{nil}
		}
		for _, part := range parts {
			s := scope{resource.Object, part}
			for _, name := range rule.names(s) {
				targets = append(targets, k.target(resource, name, rule, s))
			}
		}
	}
	return targets
}

func (r *rule) names(s scope) (names []string) {
	name := strings.TrimSpace(r.Name.first(s))
	switch {
	case name == "" || r.Unless.first(s) != "":
		return nil
	case r.Suffixes == nil:
		return []string{name}
	}
	for _, suffix := range r.Suffixes.texts(s) {
		names = append(names, name+suffix)
	}
	return names
}

func (k ClaimKind) target(resource *unstructured.Unstructured, secret string, r *rule, s scope) Target {
	t := Target{
		Claim: Claim{
			Kind: cmp.Or(resource.GetKind(), k.Kind), Name: resource.GetName(), Secret: secret,
			Maybe: r.Maybe, Strict: k.Strict, MountedAs: k.MountedAs,
		},
		Mode: Mode(r.Mode.first(s)), Namespace: r.Namespace.first(s), ThroughStore: r.ThroughStore,
		rule: r, scope: s, places: readPlaces(r, s),
	}
	t.managedBy, _, _ = unstructured.NestedString(resource.Object, "metadata", "labels", managedByLabel)
	if owner := metav1.GetControllerOf(resource); owner != nil {
		t.ownerKind = owner.Kind
	}
	if k.ByAnnotation {
		t.annotatedFor = k.tool
	}
	if !k.ClusterWide {
		t.home = resource.GetNamespace()
	}
	switch {
	case IsUnfilled(t.Namespace):
		t.Namespace, t.places, t.Maybe = "", &places{}, true
	case t.places == nil && !t.ThroughStore:
		t.Namespace = cmp.Or(t.Namespace, t.home)
	}
	if t.Mode == Merges {
		t.added = strings.Join(t.Content().Keys, " ")
	}
	return t
}

// In returns the claim that the target makes in a namespace, if it makes one.
func (t Target) In(namespace Namespace) (_ Claim, claims bool) {
	claim, reach := t.Claim, verdictOf(t.Namespace == namespace.Name)
	if t.places != nil {
		reach = t.places.reach(namespace)
	}
	if t.home != namespace.Name {
		claim.From = t.home
	} else if t.annotatedFor != "" && t.places != nil {
		// The original is there.
		reach = no
	}
	claim.Maybe = claim.Maybe || reach == perhaps
	return claim, reach != no
}

// Content is what a resource shows of the Secret that it writes.
type Content struct {
	// Type is "" if the resource does not show it.
	Type        corev1.SecretType
	Annotations map[string]string
	// Keys are all that it may write, or nil if it does not show them.
	Keys []string
	// Templates has the Go template of some keys. Inputs are all the fields that those can use, or nil
	// if the resource does not show them.
	Templates map[string]string
	Inputs    []string
	// Original is set for a copy. Its name is "" for EverySecret.
	Original types.NamespacedName
}

// Content must not be asked of a resource that went through Trim, unless its Mode is Merges.
func (t Target) Content() Content {
	r, s := t.rule, t.scope
	content := Content{
		Annotations: r.Annotations.mapping(s), Templates: r.Templates.mapping(s),
		Keys: settled(r.Keys.texts(s)), Inputs: settled(r.Inputs.texts(s)),
		Original: types.NamespacedName{Namespace: r.Copies.Namespace.first(s), Name: r.Copies.Name.first(s)},
	}
	if secretType := r.Type.first(s); !isOpen(secretType) {
		content.Type = corev1.SecretType(secretType)
	}
	if namespace, name, found := strings.Cut(content.Original.Name, "/"); found {
		content.Original = types.NamespacedName{Namespace: namespace, Name: name}
	}
	return content
}

// settled returns names in order, or nil if there may be others.
func settled(names []string) []string {
	if slices.ContainsFunc(names, isOpen) {
		return nil
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isOpen(text string) bool { return text == unknown || IsUnfilled(text) }

// Mounted returns the names that the CSI volumes anywhere in a spec have under an attribute.
func Mounted(spec any, attribute string) (names []string) {
	switch spec := spec.(type) {
	case []any:
		for _, element := range spec {
			names = append(names, Mounted(element, attribute)...)
		}
	case map[string]any:
		if name, _, _ := unstructured.NestedString(spec, "csi", "volumeAttributes", attribute); name != "" {
			return []string{name}
		}
		for _, field := range spec {
			names = append(names, Mounted(field, attribute)...)
		}
	}
	return names
}
