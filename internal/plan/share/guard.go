package share

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Guard objects to sharing a Secret whose entry asks for that. It is only a warning, since the
// database has what it needs.
func Guard(d *state.Draft, s *state.Secret) state.Outcome {
	if !s.IsShared() {
		return state.Outcome{}
	}
	refuse := func(format string, args ...any) state.Outcome {
		return state.Warning(v1alpha1.ReasonNotShared, "it is not shared, because "+format, args...)
	}
	switch relay := d.Relayed[s.Name]; {
	case d.SharingRefusal != "":
		return state.Warning(v1alpha1.ReasonNotAllowed, "it is not shared, because %s", d.SharingRefusal)
	case s.Record.Received:
		return refuse("it is a copy of another namespace's Secret; have the set that it comes from share it")
	case relay != "" && !s.IsOurs():
		return refuse("SecretSet %s writes it, and did not generate it; put shareWith in that set", relay)
	case store.IsStore(s.LiveData()):
		return refuse("it holds the store of a set; remove shareWith")
	}
	if key := authorityKey(d, s); key != "" {
		return refuse("%s holds the key of a CA; share spec.trustBundle, or a certificate that the CA has signed", key)
	}
	return state.Outcome{}
}

// authorityKey names a key that would give a CA's key away, or is "". ca.key itself is left out of
// every copy, so that the CAs beside it can be shared.
func authorityKey(d *state.Draft, s *state.Secret) string {
	if bundle := d.BundleOf(s); bundle != nil && bundle.Leaf().IsCA {
		return "its certificate is a CA's, and so it"
	}
	names := pki.AuthorityKeys(s.LiveData())
	if source := d.Secrets[s.From]; source != nil {
		inSource := pki.AuthorityKeys(source.Data)
		names = append(names, slices.DeleteFunc(slices.Clone(inSource), func(name string) bool {
			return !bytes.Equal(s.LiveData()[name], source.Data[name])
		})...)
		for _, mapping := range s.Spec.From.Keys {
			if slices.Contains(inSource, string(mapping.From)) {
				names = append(names, string(mapping.Name))
			}
		}
	}
	for _, key := range s.Derived {
		if slices.ContainsFunc(key.Inputs(), func(input string) bool { return slices.Contains(names, input) }) {
			return key.Name
		}
	}
	return cmp.Or(slices.DeleteFunc(names, func(name string) bool { return name == pki.SignerKey })...)
}

// Unreachable warns of a namespace that an object is shared with, and whose sets cannot be seen.
func Unreachable(d *state.Draft, recipients []v1alpha1.Recipient) state.Outcome {
	for _, recipient := range recipients {
		if why := d.Unreachable[string(recipient.Namespace)]; why != "" {
			return state.Warning(v1alpha1.ReasonNotShared, "it cannot be shared with namespace %s: %s",
				recipient.Namespace, why)
		}
	}
	return state.Outcome{}
}
