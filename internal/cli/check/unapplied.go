package check

import (
	"cmp"

	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// provider is a manifest of any cluster that writes a Secret.
type provider struct {
	*manifest.Object
	target *repository.Target
}

// findProviders returns them by the name of the Secret.
func (f *Files) findProviders() map[string][]provider {
	providers := map[string][]provider{}
	for _, t := range f.Targets {
		for _, object := range t.Objects {
			if object.GroupKind() == secretKind {
				providers[object.GetName()] = append(providers[object.GetName()], provider{object, t})
				continue
			}
			for _, written := range ownership.Targets(&object.Unstructured) {
				providers[written.Secret] = append(providers[written.Secret], provider{object, t})
			}
		}
	}
	return providers
}

// unapplied tells of a manifest for a Secret that a cluster lacks. One in plain text may be a sample, or for a
// test cluster, whereas a writer or an encrypted one has been forgotten.
func (n *namespace) unapplied(secret string, reader *manifest.Object) (found sign) {
	files := n.input.files
	// A database that is a stray file may be a variant, to be applied by hand in place of another.
	isOverlay := !n.input.targets[reader].IsStray() && files.versions[order.RefOf(&reader.Unstructured)] > 1
	for _, p := range files.providers()[secret] {
		isUnlisted := p.target.Origin == repository.Unlisted
		isPlain := p.GetKind() == secretKind.Kind && p.Object.Object["sops"] == nil
		switch {
		case n.input.targets[p.Object] != nil, p.GetNamespace() != n.name && (!isUnlisted || !p.NamespaceImplied):
		case isUnlisted && isPlain:
			found = cmp.Or(found, excuse("it may be made by hand from %s, which no kustomization lists", p.File))
		case isUnlisted:
			found = mistake("%s has it, and the kustomization beside that does not list it; add it there", p.File)
		case !isOverlay:
			return excuse("it may come from %s, if that is for the same cluster", p.target.Name)
		case !isPlain:
			found = cmp.Or(found,
				mistake("%s provides it, and is not applied with this; add %s here too", p.target.Name, p.File))
		}
	}
	return found
}
