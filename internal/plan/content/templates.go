package content

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/pki"
)

// The functions here work out which of an entry's keys are derived. derive.go gives them their values.

// addProfileKeys adds the keys that the operator would have written.
func addProfileKeys(e *state.Entry, need profile.Need) {
	for _, key := range need.Derived {
		if e.IsDerived(key.Name) {
			continue
		}
		// A profile's templates parse. One that is empty is not known yet.
		derived := state.DerivedKey{Name: key.Name, OfProfile: true, IsGuess: key.IsGuess}
		if key.Template != "" {
			derived.Template, _ = keytemplate.Parse(key.Template)
		}
		e.Derived = append(e.Derived, derived)
	}
}

// addTemplates adds those of a listed entry. They, and any value or length, outrank the profile's.
func addTemplates(e *state.Entry) *problem {
	for i, spec := range e.Spec.Keys {
		if e.Writes() && slices.Contains(e.OperatorKeys, spec.Name) {
			return invalid(fmt.Sprintf("keys[%d].name", i),
				"the operator writes %s itself, and would undo any other value; use another name", spec.Name)
		}
		if spec.Template != "" || spec.Value != "" || spec.Length != 0 {
			e.Derived = slices.DeleteFunc(e.Derived, func(key state.DerivedKey) bool { return key.Name == spec.Name })
		}
		if spec.Template == "" {
			continue
		}
		field := fmt.Sprintf("keys[%d].template", i)
		if isBasicKey(e, spec.Name) {
			return invalid(field,
				"%s is one of the role's own keys, and cannot be derived; give the template another name",
				spec.Name)
		}
		parsed, err := keytemplate.Parse(spec.Template)
		if err != nil {
			return invalid(field, "%v", err)
		}
		e.Derived = append(e.Derived, state.DerivedKey{Name: spec.Name, Template: parsed})
	}
	return orderDerived(e)
}

// isBasicKey reports whether the role or the database gives a key a meaning of its own.
func isBasicKey(e *state.Entry, name string) bool {
	isNamed := func(key credentials.Key) bool { return key.Name == name && key.Format != credentials.Opaque }
	isKeystore := func(file keystore.File) bool { return file.Key == name }
	isPEM := slices.Contains(state.PEMKeys, name) || name == pki.SignerKey
	return slices.ContainsFunc(e.Keys, isNamed) || slices.ContainsFunc(e.Keystores, isKeystore) || (isPEM && e.HasPEM())
}

// orderDerived puts each key after those that it reads.
func orderDerived(e *state.Entry) *problem {
	var ordered []state.DerivedKey
	for len(e.Derived) > 0 {
		at := slices.IndexFunc(e.Derived, func(key state.DerivedKey) bool {
			return !slices.ContainsFunc(key.Inputs(), e.IsDerived)
		})
		if at < 0 {
			return invalid("keys", "the template of %s reads a key that is derived from itself; break the circle",
				e.Derived[len(e.Derived)-1].Name)
		}
		ordered = append(ordered, e.Derived[at])
		e.Derived = slices.Delete(e.Derived, at, at+1)
	}
	e.Derived = ordered
	return nil
}

// dropDerivedKeys keeps a key that is derived from being generated too, or asked of a source. Where
// nothing is derived, it drops the optional keys that are only there to derive from.
func dropDerivedKeys(e *state.Entry) {
	if e.Writes() {
		e.Keys = slices.DeleteFunc(e.Keys, func(key credentials.Key) bool { return e.IsDerived(key.Name) })
	} else {
		e.Keys = slices.DeleteFunc(e.Keys, func(key credentials.Key) bool { return key.Optional })
	}
}

// hasPlainKeys reports whether the entry lists any key without a template.
func hasPlainKeys(e *state.Entry) bool {
	return slices.ContainsFunc(e.Spec.Keys, func(key v1alpha1.Key) bool { return key.Template == "" })
}
