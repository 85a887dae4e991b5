package order

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
)

var (
	setKind       = v1alpha1.GroupVersion.WithKind("SecretSet").GroupKind()
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// SetRef names a set.
func SetRef(set *v1alpha1.SecretSet) Ref { return Ref{setKind, set.Namespace, set.Name} }

// DatabaseRef names a database.
func DatabaseRef(db *profile.Database) Ref {
	return Ref{db.Profile.GroupKind(), db.Resource.GetNamespace(), db.Resource.GetName()}
}

// Inputs returns what a set needs for some of its entries: the Secrets that others write, the CAs
// that it is told to trust, and its issuer with what that reads.
func Inputs(set *v1alpha1.SecretSet, entries []state.Entry) (inputs []Ref) {
	add := func(names snapshot.Names) {
		for _, name := range names.Secrets {
			inputs = append(inputs, Ref{secretKind, set.Namespace, name})
		}
		for _, name := range names.ConfigMaps {
			inputs = append(inputs, Ref{configMapKind, set.Namespace, name})
		}
	}
	signs := false
	for _, entry := range entries {
		signs = signs || entry.Generate && entry.TLS != nil
		if !entry.Generate && !state.IsForeign(entry.From) {
			add(snapshot.Names{Secrets: []string{cmp.Or(entry.From, entry.Name)}})
		}
		if entry.Spec != nil && entry.Spec.From != nil {
			secrets, configMaps := state.TrustObjects(entry.Spec.From.Trust)
			add(snapshot.Names{Secrets: secrets, ConfigMaps: configMaps})
		}
	}
	if issuer := set.Spec.Issuer; signs && issuer != nil {
		add(snapshot.WantedBy(&v1alpha1.SecretSet{Spec: v1alpha1.SecretSetSpec{Issuer: issuer}}, nil, nil).Shared)
		if ref := issuer.CertManager; ref != nil {
			inputs = append(inputs, issuerRef(ref.Group, ref.Kind, set.Namespace, ref.Name))
		}
	}
	return inputs
}

// Provider returns the issuer of a Certificate, or the store of an ExternalSecret.
func Provider(writer *unstructured.Unstructured) (_ Ref, found bool) {
	if ref, found, _ := unstructured.NestedStringMap(writer.Object, "spec", "issuerRef"); found {
		return issuerRef(ref["group"], ref["kind"], writer.GetNamespace(), ref["name"]), true
	}
	ref, found, _ := unstructured.NestedStringMap(writer.Object, "spec", "secretStoreRef")
	kind := schema.GroupKind{Group: writer.GroupVersionKind().Group, Kind: cmp.Or(ref["kind"], "SecretStore")}
	return NewRef(kind, writer.GetNamespace(), ref["name"]), found
}

func issuerRef(group, kind, namespace, name string) Ref {
	issuer := schema.GroupKind{Group: cmp.Or(group, "cert-manager.io"), Kind: cmp.Or(kind, "Issuer")}
	return NewRef(issuer, namespace, name)
}

// isProvider goes by the name, since anyone may add a kind of issuer.
func isProvider(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Kind, "Issuer") || strings.HasSuffix(kind.Kind, "SecretStore")
}
