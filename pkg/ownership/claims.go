package ownership

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Claim is a resource that will write a Secret, whether or not it has done so yet.
type Claim struct {
	Kind string
	Name string
	// Secret is the name that the resource targets.
	Secret string

	// ownerKind and managedBy may show that a database's operator made the resource.
	ownerKind, managedBy string
	// added has the keys of Added, with spaces between them, so that claims can be compared.
	added string
}

// String returns the kind and the name of the resource.
func (c Claim) String() string { return c.Kind + " " + c.Name }

// Added returns the keys that the resource merges into a Secret which someone else creates. It is empty if
// the resource may create the Secret, or write keys that it does not list.
func (c Claim) Added() []string { return strings.Fields(c.added) }

// ClaimKind is a kind of resource that writes Secrets.
type ClaimKind struct {
	schema.GroupKind
	// Resource is the kind's plural.
	Resource string

	target func(*unstructured.Unstructured) string
}

// ClaimKinds returns the kinds whose resources can claim a Secret.
func ClaimKinds() []ClaimKind {
	kind := func(group, kind string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: kind} }
	return []ClaimKind{
		{kind("cert-manager.io", "Certificate"), "certificates", certificateTarget},
		{kind("external-secrets.io", "ExternalSecret"), "externalsecrets", externalSecretTarget},
		{kind("bitnami.com", "SealedSecret"), "sealedsecrets", (*unstructured.Unstructured).GetName},
	}
}

// Read returns the claim of a resource of this kind. Its Secret is "" if the resource writes none.
func (k ClaimKind) Read(resource *unstructured.Unstructured) Claim {
	claim := Claim{Kind: k.Kind, Name: resource.GetName(), Secret: k.target(resource)}
	claim.managedBy = resource.GetLabels()[managedByLabel]
	claim.added = strings.Join(mergedKeys(resource), " ")
	if owner := metav1.GetControllerOf(resource); owner != nil {
		claim.ownerKind = owner.Kind
	}
	return claim
}

func certificateTarget(resource *unstructured.Unstructured) string {
	return field(resource, "spec", "secretName")
}

func externalSecretTarget(resource *unstructured.Unstructured) string {
	if field(resource, "spec", "target", "creationPolicy") == "None" {
		return ""
	}
	// With a manifest, it writes an object of that kind, which is seldom a Secret.
	kind := field(resource, "spec", "target", "manifest", "kind")
	if kind != "" && (kind != "Secret" || field(resource, "spec", "target", "manifest", "apiVersion") != "v1") {
		return ""
	}
	return cmp.Or(field(resource, "spec", "target", "name"), resource.GetName())
}

// mergedKeys is nil for anything but an ExternalSecret that merges the keys which it lists.
func mergedKeys(resource *unstructured.Unstructured) (keys []string) {
	bulk, _, _ := unstructured.NestedSlice(resource.Object, "spec", "dataFrom")
	template, _, _ := unstructured.NestedMap(resource.Object, "spec", "target", "template")
	if field(resource, "spec", "target", "creationPolicy") != "Merge" || len(bulk) > 0 || len(template) > 0 {
		return nil
	}
	listed, _, _ := unstructured.NestedSlice(resource.Object, "spec", "data")
	for _, item := range listed {
		fields, _ := item.(map[string]any)
		key, _, _ := unstructured.NestedString(fields, "secretKey")
		keys = append(keys, key)
	}
	return keys
}

func field(resource *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(resource.Object, path...)
	return value
}
