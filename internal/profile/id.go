package profile

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// ID tells a database from the others of its namespace, as Kind.group/name. Stores and the gate's
// annotations have it in that form. The zero value is for no database.
type ID string

// NewID returns the ID of a resource of any kind.
func NewID(kind schema.GroupKind, name string) ID { return ID(kind.String() + "/" + name) }

// ID returns that of the database of this kind which has a name.
func (p *Profile) ID(name string) ID { return NewID(p.GroupKind(), name) }

// ID returns the database's.
func (d *Database) ID() ID { return d.Profile.ID(d.Resource.GetName()) }

// Of returns the ID of a set's database, or "" if it has none that a profile covers.
func Of(set *v1alpha1.SecretSet) ID {
	if ref := set.Spec.Database; ref != nil {
		if p, err := Find(*ref); err == nil {
			return p.ID(ref.Name)
		}
	}
	return ""
}

// ParseID also takes Kind/name, as people write it and as stores before format 6 have it. That
// stands for the first profile of the kind.
func ParseID(text string) ID {
	kind, name, _ := strings.Cut(text, "/")
	if p := ofKind(kind); p != nil {
		return p.ID(name)
	}
	return ID(text)
}

func (id ID) kind() schema.GroupKind {
	kind, _, _ := strings.Cut(string(id), "/")
	return schema.ParseGroupKind(kind)
}

// Name returns that of the resource.
func (id ID) Name() string {
	_, name, _ := strings.Cut(string(id), "/")
	return name
}

// Profile returns nil if none covers the kind.
func (id ID) Profile() *Profile {
	kind := id.kind()
	return first(func(p *Profile) bool { return p.GroupKind() == kind })
}

// String is for people. It leaves out the group if ParseID would put it back.
func (id ID) String() string {
	if short := id.withoutGroup(); id != "" && ParseID(short) == id {
		return short
	}
	return string(id)
}

func (id ID) withoutGroup() string { return id.kind().Kind + "/" + id.Name() }
