package check

import (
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
			if object.GroupVersionKind().GroupKind() == secretKind {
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
	origin := n.input.targets[reader].Origin
	for _, p := range n.input.files.providers()[secret] {
		isUnlisted := p.target.Origin == repository.Unlisted
		isPlain := p.GetKind() == secretKind.Kind && p.Object.Object["sops"] == nil
		switch {
		case p.GetNamespace() != n.name && (!isUnlisted || !p.NamespaceImplied):
		case isUnlisted && isPlain:
			found = excuse("it may be made by hand from %s, which no kustomization lists", p.File)
		case isUnlisted:
			return mistake("%s has it, and the kustomization beside that does not list it; add it there", p.File)
		case origin == repository.Loose || origin == repository.Unlisted:
			// The database may be a variant, to be applied by hand in place of the one there.
			found = excuse("it may come from %s", p.target.Name)
		case !isPlain:
			return mistake("%s provides it, and is not applied with this; add %s here too", p.target.Name, p.File)
		}
	}
	return found
}
