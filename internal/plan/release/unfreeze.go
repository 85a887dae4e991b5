package release

import (
	"fmt"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// An admission policy has no memory. It cannot tell an override that has acted from one that has not,
// nor a Secret that is created again from the one before it. So the store remembers what each frozen
// object had.

// frozenObject is a Secret, the source of one, or the database. It is zero if that does not exist.
type frozenObject struct {
	store.Content
	// override is its annotation certlatch.io/unfreeze.
	override string
	// isGated is set if the API server has a say in its updates.
	isGated bool
}

// Admit takes note of the changes that the freeze has let through, each of which uses up its token.
// It returns Freeze and Frozen for the next store.
func Admit(d *state.Draft) (*store.Freeze, map[string]store.Content) {
	freeze := d.Next.Freeze
	if freeze == nil || d.Next.Released != freeze.Database {
		return freeze, nil
	}
	frozen := map[string]store.Content{}
	for name, object := range frozenObjects(d) {
		content, known := d.Next.Frozen[name]
		switch {
		case object.Digest == "":
		case !known || object.Digest == content.Digest:
			content = object.Content
		case object.override == freeze.TokenFor(name):
			content = object.Content
			freeze = freeze.WithChange(name)
		case object.isGated && object.UID == content.UID:
			content = object.Content
		}
		if content.Digest != "" {
			frozen[name] = content
		}
	}
	return freeze, frozen
}

func frozenObjects(d *state.Draft) map[string]frozenObject {
	const override = v1alpha1.UnfreezeAnnotation
	db := d.Database
	objects := map[string]frozenObject{db.String(): {referencesOf(db), db.Resource.GetAnnotations()[override], true}}
	add := func(name string) {
		objects[name] = frozenObject{}
		if secret := d.Secrets[name]; secret != nil {
			objects[name] = frozenObject{store.ContentOf(secret), secret.Annotations[override], db.Reads(name)}
		}
	}
	for _, s := range d.All {
		if !db.Reads(s.Name) {
			continue
		}
		add(s.Name)
		if s.From != "" {
			add(s.From)
		}
	}
	return objects
}

// referencesOf stands for the database's choice of Secrets and keys.
func referencesOf(db *profile.Database) store.Content {
	var text []byte
	for _, need := range db.Needs {
		text = fmt.Appendln(text, need.Field, need.Secret)
		for _, key := range need.Keys {
			text = fmt.Appendln(text, key.Name)
		}
	}
	return store.Content{UID: db.Resource.GetUID(), Digest: store.Fingerprint(text)}
}
