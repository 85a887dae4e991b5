package content

import (
	"bytes"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// derive brings the derived keys in the record in line with the others, so that one write has both.
func (p Provider) derive(s *state.Secret) (outcome state.Outcome) {
	if !s.HasStoredData() {
		return outcome
	}
	p.dropUntemplated(s)
	for _, key := range s.Derived {
		if key.Template == nil || p.isSupplied(s, key) {
			continue
		}
		if objection := p.deriveKey(s, key); !outcome.Objects() || (outcome.Ready() && !objection.Ready()) {
			outcome = objection
		}
	}
	return outcome
}

func (p Provider) deriveKey(s *state.Secret, key state.DerivedKey) state.Outcome {
	present, before := s.Record.Data[key.Name], p.storedData(s)
	if live := s.LiveData()[key.Name]; len(present) == 0 && len(live) > 0 && key.OfProfile {
		present = live
		s.Update(state.Data{key.Name: live})
	}
	value, err := key.Template.Render(s.Record.Data)
	if err != nil {
		return underived(key, err, len(present) > 0)
	}
	if bytes.Equal(value, present) {
		return state.Outcome{}
	}

	follows := slices.ContainsFunc(key.Inputs(), func(input string) bool {
		return before[input] != nil && !bytes.Equal(before[input], s.Record.Data[input])
	})
	switch {
	case len(present) == 0:
	case key.OfProfile && !follows && p.keepsOwnForm(s, key, present):
		return state.Outcome{}
	case !follows && p.IsFrozen(s):
		return p.Frozen("the new value of " + key.Name)
	case !key.OfProfile && s.Record.Pins[key.Name] != "" && (!follows || !reproduces(key, before)):
		if withheld := custody.GuardTemplate(p.Draft, s, key.Name); withheld.Objects() {
			return withheld
		}
	}

	grown := maps.Clone(s.Record.Data)
	grown[key.Name] = value
	if full := custody.GuardRoom(p.Draft, s, grown); full.Objects() {
		return full
	}
	if len(present) > 0 && !slices.Contains(s.Record.FromSpec.Keys, key.Name) && !reproduces(key, before) {
		// Somebody else chose that value.
		s.Record.Displace(store.Displaced{At: p.Now, Data: state.Data{key.Name: present}})
	}
	s.Update(state.Data{key.Name: value})
	s.TellUnlessTold("Updated", "derived its other keys")
	return state.Outcome{}
}

// underived is only a warning while an application has a value, or has not asked for one.
func underived(key state.DerivedKey, cause error, hasValue bool) state.Outcome {
	outcome := state.Faulty(v1alpha1.ReasonInvalidSecret, "%s cannot be derived: %v; correct that, or its template",
		key.Name, cause)
	if hasValue || key.OfProfile {
		return outcome.AsWarning()
	}
	return outcome
}

// storedData returns what the record had before this plan.
func (p Provider) storedData(s *state.Secret) state.Data {
	return ptr.Deref(p.Store.Secrets[s.Name], store.Record{}).Data
}

// reproduces reports whether a key's template gives the value that some data has.
func reproduces(key state.DerivedKey, data state.Data) bool {
	value, err := key.Template.Render(data)
	return err == nil && bytes.Equal(value, data[key.Name])
}

// keepsOwnForm reports whether one of the operator's keys stays as it is, although the profile would
// write it otherwise. Another version or setting of the operator may have written it, and it is right
// for as long as it has the present password.
func (p Provider) keepsOwnForm(s *state.Secret, key state.DerivedKey, value []byte) bool {
	isProvisional := s.Record.Generated && !p.Started()
	return !isProvisional && !slices.Contains(s.Record.FromSpec.Keys, key.Name) &&
		!slices.ContainsFunc(key.Inputs(), func(input string) bool {
			return !keytemplate.Mentions(value, s.Record.Data[input])
		})
}

// isSupplied reports whether the source has, or may have, its own value for one of the operator's keys.
func (p Provider) isSupplied(s *state.Secret, key state.DerivedKey) bool {
	if s.From == "" || !key.OfProfile {
		return false
	}
	source, unread := p.ReadSource(s)
	if !unread.Ready() {
		return len(s.Record.Data[key.Name]) > 0
	}
	return len(source.Data[key.Name]) > 0
}

// dropUntemplated takes out the keys whose templates have left the entry. They would go on holding
// a password after it has changed.
func (p Provider) dropUntemplated(s *state.Secret) {
	for _, name := range s.Record.FromSpec.Keys {
		// The keys of a copy follow its source.
		if s.From != "" || s.IsDerived(name) || s.Record.Pins[name] != "" || custody.NeedsKey(p.Draft, s, name) {
			continue
		}
		delete(s.Record.Data, name)
		if _, present := s.LiveData()[name]; present {
			s.Obsolete = append(s.Obsolete, name)
			s.Tell("Updated", "removed "+name+", whose template has left the entry")
		}
	}
}

// templatedKeys returns FromSpec.Keys for the record.
func templatedKeys(s *state.Secret) []string {
	names := slices.DeleteFunc(slices.Clone(s.Record.FromSpec.Keys), func(name string) bool {
		return !slices.Contains(s.Obsolete, name)
	})
	for _, key := range s.Derived {
		if !key.OfProfile && s.Record.Data[key.Name] != nil {
			names = append(names, key.Name)
		}
	}
	return names
}

// carryDerived adds to a source's data the values that certlatch has derived from it so far. It
// objects if a template that works would stop working.
func (p Provider) carryDerived(s *state.Secret, data state.Data) state.Outcome {
	var carried []state.DerivedKey
	for _, key := range s.Derived {
		if value := s.Record.Data[key.Name]; len(value) > 0 && (!key.OfProfile || len(data[key.Name]) == 0) {
			data[key.Name] = value
			carried = append(carried, key)
		}
	}
	for _, key := range carried {
		if key.Template == nil || !reproduces(key, s.Record.Data) {
			continue
		}
		if _, err := key.Template.Render(data); err != nil {
			return underived(key, err, false)
		}
	}
	return state.Outcome{}
}

// passwordObstacle says why some passwords may not change, or is "": a key that certlatch cannot
// derive would go on holding one.
func passwordObstacle(s *state.Secret, passwords []credentials.Key) string {
	data, names := maps.Clone(s.Record.Data), keyNames(passwords)
	for name, value := range s.LiveData() {
		if data[name] == nil && !slices.Contains(s.Obsolete, name) {
			data[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		if slices.Contains(names, name) || isAccountedFor(s, name) {
			continue
		}
		for _, password := range names {
			const rest = ", which certlatch cannot derive and would leave out of date; " +
				"list the Secret with source: Generate, and give that key a template"
			switch value := data[password]; {
			case s.Record.Copied:
				// To say whether it does would let an author guess a source's value piece by piece.
				return password + " may also appear in " + name + rest
			case len(value) > 0 && keytemplate.Mentions(data[name], value):
				return password + " also appears in " + name + rest
			}
		}
	}
	return ""
}

// isAccountedFor reports whether a key is a user's name, or is sure to follow the keys that it reads.
func isAccountedFor(s *state.Secret, name string) bool {
	for _, key := range s.Derived {
		if key.Name != name || key.Template == nil {
			continue
		}
		_, err := key.Template.Render(s.Record.Data)
		isUnpinned := key.OfProfile || s.Record.Pins[name] == ""
		return reproduces(key, s.Record.Data) || (err == nil && isUnpinned && !key.IsGuess)
	}
	return slices.Contains(s.OperatorKeys, name) ||
		slices.ContainsFunc(s.Keys, func(key credentials.Key) bool { return key.Name == name && key.Value != "" })
}
