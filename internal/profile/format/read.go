package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

// Source is where a profile was written.
type Source struct {
	file string
	// object is nil for a profile that is Trusted.
	object *manifest.Object
}

// Errorf returns an error with the file and the line of a field, such as secrets[0].role.
func (s Source) Errorf(field, format string, args ...any) error {
	place := s.file
	if s.object != nil {
		place += fmt.Sprint(":", s.object.Line(field))
	}
	return fmt.Errorf("%s: %s: %s", place, field, fmt.Sprintf(format, args...))
}

// File returns the name of the file.
func (s Source) File() string { return s.file }

// Fields returns a profile that was Read as it was written, less its comments and aliases.
func (s Source) Fields() map[string]any {
	fields := maps.Clone(s.object.Object)
	fields["metadata"] = map[string]any{"name": s.object.GetName()}
	return fields
}

// Read returns the profiles of a file that pass the schema, and the faults of the others.
func Read(file string) (profiles []*Profile, _ error) {
	objects, err := manifest.Load(file)
	errs := []error{err}
	for _, object := range objects {
		p, err := decode(object)
		if errs = append(errs, err); err == nil {
			profiles = append(profiles, p)
		}
	}
	return profiles, errors.Join(errs...)
}

func decode(object *manifest.Object) (*Profile, error) {
	p := &Profile{Source: Source{object.File, object}}
	if object.GetAPIVersion() != APIVersion || object.GetKind() != Kind {
		return nil, p.Source.Errorf("apiVersion", "this is not a profile that this release reads; "+
			"it takes apiVersion: %s and kind: %s", APIVersion, Kind)
	}
	var errs []error
	for _, fault := range schemaFaults(p.Source.Fields()) {
		errs = append(errs, p.Source.Errorf(fault.field, "%s", fault.cause))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	text, err := json.Marshal(p.Source.Fields())
	if err == nil {
		err = json.Unmarshal(text, p)
	}
	return p, err
}

// Trusted returns the one profile of a file that is known to pass the schema.
func Trusted(name string, text []byte) (*Profile, error) {
	p := &Profile{Source: Source{file: name}}
	return p, yaml.UnmarshalStrict(text, p)
}
