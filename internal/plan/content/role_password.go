package content

import (
	"cmp"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

func passwordRole() role {
	return role{
		name:   v1alpha1.RolePassword,
		suits:  func(e *state.Entry) bool { return !e.HasPEM() },
		define: definePassword,
	}
}

// definePassword adds the usual two keys, unless the entry or the database names its own.
func definePassword(e *state.Entry, needs []profile.Need) {
	namesKeys := func(need profile.Need) bool { return need.Role != v1alpha1.RoleOpaque }
	if hasPlainKeys(e) || slices.ContainsFunc(needs, namesKeys) {
		return
	}
	username := credentials.Key{Name: "username", Format: credentials.Text, Value: e.Name}
	*addKey(e, username) = username
	addKey(e, credentials.Key{Name: "password"}).Format = credentials.Text
}

func (p Provider) checkValues(s *state.Secret, data state.Data) Verdict {
	findings := credentials.Check(data, s.Keys)
	if len(s.Keys) == 0 && len(data) == 0 {
		findings = append(findings, finding.New("it has no data", "fill it in where it comes from"))
	}
	return Verdict{Outcome: cmp.Or(p.Weigh(&s.Entry, findings...), checkLacks(s, data))}
}

// provideValues generates each key that has never had a value. No key is generated twice.
func (p Provider) provideValues(s *state.Secret) (outcome state.Outcome) {
	var missing []credentials.Key
	for _, key := range s.Credentials() {
		switch stored, live := s.Record.Data[key.Name], s.LiveData()[key.Name]; {
		case len(stored) > 0:
			outcome = cmp.Or(p.followSpec(s, key), outcome)
		case len(live) > 0:
			s.Update(state.Data{key.Name: live})
		default:
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 && s.Record.Due && !s.HasPEM() {
		return p.rotatePasswords(s).And(outcome)
	}
	if len(missing) == 0 {
		return outcome
	}
	if lost := custody.GuardGeneration(p.Draft, s, finding.List(keyNames(missing))); lost.Objects() {
		return lost
	}
	made, err := p.generate(s, missing)
	if err != nil {
		return s.ReportUnmade(err, p.Now)
	}
	custody.RecordGenerated(p.Draft, s, made)
	s.Tell("Generated", "generated "+finding.List(slices.Sorted(maps.Keys(made))))
	return outcome
}

// followSpec gives a generated key the value that the spec has come to give it, unless a database
// has started on the former one.
func (p Provider) followSpec(s *state.Secret, key credentials.Key) state.Outcome {
	if key.Value == "" || key.Value == string(s.Record.Data[key.Name]) || !s.Record.Generated {
		return state.Outcome{}
	}
	wanted := state.Data{key.Name: []byte(key.Value)}
	elsewhere, _ := custody.PinnedElsewhere(p.Draft, s, wanted)
	if s.Record.Pins[key.Name] != "" || slices.Contains(elsewhere, key.Name) {
		return state.Warning(v1alpha1.ReasonSecretChanged,
			"%s keeps the value that the database started with, not the one in the spec; change the spec back",
			key.Name)
	}
	custody.KeepFormer(p.Draft, s)
	s.Update(wanted)
	s.Tell("Updated", "set "+key.Name+" as the spec says")
	return state.Outcome{}
}

// RotatablePasswords names the keys that a request for new passwords would replace, or says why it
// would replace none although the database could follow.
func RotatablePasswords(d *state.Draft, s *state.Secret) (names []string, obstacle string) {
	if !s.IsGenerated() || !s.HasStoredData() || s.HasPEM() || s.IsCA() {
		return nil, ""
	}
	keys := rotatableKeys(d, s)
	if obstacle := passwordObstacle(s, keys); obstacle != "" {
		return nil, obstacle
	}
	return keyNames(keys), ""
}

func rotatableKeys(d *state.Draft, s *state.Secret) []credentials.Key {
	return slices.DeleteFunc(slices.Clone(s.Keys), func(key credentials.Key) bool {
		isPassword := key.Format == credentials.Text && key.Value == "" && !s.IsDerived(key.Name)
		return !isPassword || (mayBeKept(d, s, key) && !custody.IsApplied(d, s, key.Name))
	})
}

// mayBeKept reports whether a database may have a key's value.
func mayBeKept(d *state.Draft, s *state.Secret, key credentials.Key) bool {
	return d.InUse() || s.Record.Pins[key.Name] != ""
}

// rotatePasswords meets a request for new passwords. It leaves alone every key that is not one.
func (p Provider) rotatePasswords(s *state.Secret) state.Outcome {
	keys := rotatableKeys(p.Draft, s)
	if len(keys) == 0 {
		return state.Warning(v1alpha1.ReasonSecretChanged,
			"it keeps its values, because it has no password that an operator would change in the running database; "+
				"take it out of the annotation %s", v1alpha1.RotatePasswordsAnnotation)
	}
	if obstacle := passwordObstacle(s, keys); obstacle != "" {
		return state.Warning(v1alpha1.ReasonSecretChanged, "it keeps its values, because %s", obstacle)
	}
	if slices.ContainsFunc(keys, func(key credentials.Key) bool { return mayBeKept(p.Draft, s, key) }) {
		if later := custody.GuardNewPassword(p.Draft, s, "a new password"); later.Objects() {
			return later
		}
	}
	made, err := p.generate(s, keys)
	if err != nil {
		return s.ReportUnmade(err, p.Now)
	}
	custody.KeepFormer(p.Draft, s)
	s.Update(made)
	s.Record.Due = false
	s.Tell("Generated", "generated "+finding.List(keyNames(keys))+" anew, as was asked for")
	return state.Outcome{}
}

func (p Provider) generate(s *state.Secret, keys []credentials.Key) (state.Data, error) {
	data := state.Data{}
	for _, key := range keys {
		value, err := p.Generator.Value(s.Name, key)
		if err != nil {
			return nil, err
		}
		data[key.Name] = value
	}
	return data, nil
}

func keyNames(keys []credentials.Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}
