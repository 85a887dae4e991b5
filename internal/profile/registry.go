package profile

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile/format"
	"github.com/certlatch/certlatch/pkg/finding"
)

// maxProfiles keeps the policies that name every operator within the API server's limits.
const maxProfiles = 32

//go:embed builtin/*/profile.yaml
var builtInFiles embed.FS

// builtIn are checked by this package's tests, so each is compiled only once it is used.
var builtIn = sync.OnceValue(func() (profiles []*Profile) {
	names, err := fs.Glob(builtInFiles, "builtin/*/profile.yaml")
	for _, name := range names {
		text, unread := builtInFiles.ReadFile(name)
		file, unparsed := format.Trusted(name, text)
		if err = errors.Join(err, unread, unparsed); err == nil {
			profiles = append(profiles, newProfile(file))
		}
	}
	if err != nil {
		panic(err)
	}
	return profiles
})

// inUse is set at most once, before the program does anything else.
var inUse *Catalog

// BuiltIn returns the profiles that the program ships.
func BuiltIn() []*Profile { return slices.Clone(builtIn()) }

// All returns every profile in use. Of two that have the same kind, the first is meant where no group is given.
func All() []*Profile { return slices.Clone(all()) }

func all() []*Profile {
	if inUse == nil {
		return builtIn()
	}
	return inUse.Profiles
}

// Catalog has the built-in profiles and an administrator's.
type Catalog struct {
	Profiles []*Profile
	// Refused says what is wrong with those that were left out, a line for each fault.
	Refused error
}

// Use makes the catalog the program's. It must come before any other use of this package.
func (c *Catalog) Use() { inUse = c }

// Refused returns that of the catalog in use.
func Refused() error {
	if inUse == nil {
		return nil
	}
	return inUse.Refused
}

// Load adds the profiles in some files and folders to the built-in ones. One with the name of a
// built-in profile takes its place. A broken one stops no other.
func Load(paths []string) *Catalog {
	catalog := &Catalog{Profiles: BuiltIn()}
	var errs []error
	for _, path := range paths {
		names, err := filesAt(path)
		errs = append(errs, err)
		for _, name := range names {
			files, err := format.Read(name)
			errs = append(errs, err)
			for _, file := range files {
				errs = append(errs, catalog.add(file))
			}
		}
	}
	catalog.Refused = errors.Join(errs...)
	return catalog
}

// filesAt stays at the top of a folder, since a mounted ConfigMap has every file below that again.
func filesAt(path string) (names []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading it gives the error.
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if slices.Contains(manifest.Extensions, strings.TrimPrefix(filepath.Ext(entry.Name()), ".")) {
			names = append(names, filepath.Join(path, entry.Name()))
		}
	}
	return names, err
}

func (c *Catalog) add(file *format.Profile) error {
	compiled, err := file.Compile()
	if err != nil {
		return err
	}
	p := newProfile(file)
	p.compiled, p.IsAdded = func() *format.Compiled { return compiled }, true

	for i, other := range c.Profiles {
		sameName, sameKind := other.Name == p.Name, other.GroupKind() == p.GroupKind()
		switch {
		case other.IsAdded && (sameName || sameKind):
			return file.Source.Errorf("metadata.name", "%s has a profile of the same name or kind; remove one",
				other.file.Source.File())
		case sameName && sameKind:
			c.Profiles[i] = p
			return nil
		case sameName:
			return file.Source.Errorf("metadata.name", "the built-in profile for %s has that name; choose another",
				other.GroupKind())
		case sameKind:
			return file.Source.Errorf("metadata.name", "a built-in profile covers %s; to replace it, name this one %s",
				other.GroupKind(), other.Name)
		}
	}
	if len(c.Profiles) >= maxProfiles {
		return file.Source.Errorf("metadata.name", "there may be at most %d profiles, built-in ones included; "+
			"remove one", maxProfiles)
	}
	c.Profiles = append(c.Profiles, p)
	return nil
}

func first(matches func(*Profile) bool) *Profile {
	if at := slices.IndexFunc(all(), matches); at >= 0 {
		return all()[at]
	}
	return nil
}

func ofKind(kind string) *Profile { return first(func(p *Profile) bool { return p.Kind == kind }) }

// IsDefaultOfKind reports whether the kind stands for this profile's where no group is given.
func (p *Profile) IsDefaultOfKind() bool { return ofKind(p.Kind) == p }

// Unsupported is the error of a reference that no profile covers.
type Unsupported struct{ Field, Problem string }

func (u *Unsupported) Error() string { return u.Field + ": " + u.Problem }

// Find returns the profile that a reference asks for, or fails with Unsupported.
func Find(ref v1alpha1.DatabaseReference) (*Profile, error) {
	isMeant := func(p *Profile) bool { return p.Kind == ref.Kind && (ref.Group == "" || ref.Group == p.Group) }
	if p := first(isMeant); p != nil {
		return p, nil
	}
	if p := ofKind(ref.Kind); p != nil {
		return nil, &Unsupported{"spec.database.group", fmt.Sprintf(
			"a %s is in the group %s, not %q; correct the field or leave it out%s",
			p.Kind, p.Group, ref.Group, orAdd())}
	}
	var kinds []string
	for _, p := range all() {
		kinds = append(kinds, p.Kind)
	}
	return nil, &Unsupported{"spec.database.kind",
		fmt.Sprintf("%s is not supported; use one of %s%s", ref.Kind, finding.List(kinds), orAdd())}
}

func orAdd() string {
	if err := Refused(); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return ", or have this profile corrected, which was refused: " + first
	}
	return ", or give certlatch a profile for it with --profile"
}
