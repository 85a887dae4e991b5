package snapshot

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
)

// Source reads one namespace, and the sets and pods of those that it shares with. What it returns
// must not be changed. The controller has a source for its cache and the API server, and Objects is
// one for anything that has been read already.
type Source interface {
	Lister
	Gate() gate.State
	// HasPolicy reports whether one of the gate's policies is installed and bound.
	HasPolicy(ctx context.Context, name string) (bool, error)
	// IsFrozen reports whether the API server was seen to enforce the freeze that the gate lists.
	IsFrozen(*profile.Database) bool

	// Database returns a resource as Read sees it, or nil if it does not exist.
	Database(ctx context.Context, p *profile.Profile, name string) (*profile.Database, error)
	// Labelled returns the StatefulSets whose pods have the label of a set.
	Labelled(ctx context.Context, set string) ([]*profile.Database, error)
	// Workloads and Volumes return at least those that may be the database's.
	Workloads(context.Context, *profile.Database) (profile.Workloads, error)
	Volumes(context.Context, *profile.Database) ([]metav1.PartialObjectMetadata, error)
	// Members returns nil if the source cannot tell.
	Members(context.Context, *profile.Database) (*state.Members, error)
	// Readers returns the pods of any namespace that read some objects, as they were after a time.
	Readers(ctx context.Context, namespace string, objects []reader.Object, after time.Time) ([]reader.Pod, error)

	HasSet(ctx context.Context, name string) (bool, error)
	// SetsIn returns the sets of any namespace that an index has under a value. By Secret, that is at
	// least those that may write or share it. Its error gives the cause and the fix.
	SetsIn(ctx context.Context, namespace string, by Index, value string) ([]*v1alpha1.SecretSet, error)
	// Stores names the stores that are for a database, or have a record of a Secret.
	Stores(ctx context.Context, by Index, value string) ([]string, error)

	// Secret returns nil if it does not exist.
	Secret(ctx context.Context, name string) (*corev1.Secret, error)
	Inputs(context.Context, Wanted) (state.Inputs, error)
	// Claims returns what there is, with an error if there may be more.
	Claims(context.Context) (Claims, error)
}

// Lister lists other projects' resources in one namespace.
type Lister interface {
	// List returns none for a kind that the cluster does not have.
	List(context.Context, profile.Kind) ([]unstructured.Unstructured, error)
}

// Index is a way to find sets and stores.
type Index = string

// The values of Index.
const (
	// ByDatabase goes by profile.ID.
	ByDatabase Index = "database"
	BySecret   Index = "secret"
	// The rest are only for sets.
	ByConfigMap Index = "configMap"
	// ByCA goes by the Secret in spec.issuer.ca, and ByGiver by the other namespaces that a set copies from.
	ByCA    Index = "ca"
	ByGiver Index = "giver"
)

// Read works out what a database needs, from its resource and any that its profile consults. If
// those cannot be read, it returns the database without their needs, and the error.
func Read(
	ctx context.Context, lister Lister, p *profile.Profile, resource *unstructured.Unstructured,
) (*profile.Database, error) {
	db := p.Read(resource)
	var unread error
	for _, kind := range db.Consults() {
		consulted, err := lister.List(ctx, kind)
		db.Consult(kind, consulted)
		unread = cmp.Or(unread, err)
	}
	return db, unread
}

// ReadAll is Read for every resource of a profile's kind. With an error it returns none if those
// cannot be listed. It returns a known database as it is if its resource has not changed.
func ReadAll(
	ctx context.Context, lister Lister, p *profile.Profile, known ...*profile.Database,
) (databases []*profile.Database, _ error) {
	resources, unread := lister.List(ctx, p.OwnKind())
	reusable := map[types.UID]*profile.Database{}
	for _, db := range known {
		if db.Profile == p && len(db.Consults()) == 0 {
			reusable[db.Resource.GetUID()] = db
		}
	}
	for i := range resources {
		if db := reusable[resources[i].GetUID()]; db != nil &&
			db.Resource.GetResourceVersion() == resources[i].GetResourceVersion() {
			databases = append(databases, db)
			continue
		}
		db, err := Read(ctx, lister, p, new(resources[i]))
		databases, unread = append(databases, db), cmp.Or(unread, err)
	}
	return databases, unread
}
