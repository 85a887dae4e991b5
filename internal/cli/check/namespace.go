package check

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// namespace holds the Secrets whose values the files show. The others are only in supplies.
type namespace struct {
	*snapshot.Objects
	input *Input
	name  string
	// referrers are the manifests that may name a Secret, and names has what is worked out from them.
	referrers []*manifest.Object
	names     *names
	// declared is the Namespace's own manifest, or nil.
	declared *manifest.Object
	// lacksLabel is set if that is there, and does not have the gate's label.
	lacksLabel bool
	// sets are those that the API server would admit. setManifests has all, by name.
	sets         []*v1alpha1.SecretSet
	setManifests map[string]*manifest.Object
	// databaseManifests are by Kind/name.
	databaseManifests map[profile.ID]*manifest.Object
	// named has Kind/name of the databases that a set names, even one that is refused.
	named sets.Set[string]
	// supplies are by the name of the Secret.
	supplies map[string][]*supply
	writings
	clientConfigs []*manifest.Object
	pulls         logins

	// The rest is filled in by noteProvisions. operated has the databases with an operator by their
	// bare names, and judged has Kind/name of all that a subject covers.
	provisions map[reader.Object]provision
	operated   map[string][]*profile.Database
	judged     sets.Set[string]
	// isIncomplete is set if a set may provide more than the files show.
	isIncomplete bool
}

func (in *Input) of(object *manifest.Object) *namespace { return in.namespace(object.GetNamespace()) }

func (in *Input) namespace(name string) *namespace {
	if in.namespaces[name] == nil {
		in.namespaces[name] = &namespace{
			Objects:           snapshot.NewObjects(),
			input:             in,
			name:              name,
			setManifests:      map[string]*manifest.Object{},
			databaseManifests: map[profile.ID]*manifest.Object{},
			named:             sets.New[string](),
			supplies:          map[string][]*supply{},
			writings:          writings{idle: map[string]target{}},
			provisions:        map[reader.Object]provision{},
			operated:          map[string][]*profile.Database{},
			judged:            sets.New[string](),
		}
		in.objects[name], in.namespaces[name].Elsewhere = in.namespaces[name].Objects, in.objects
		// The controller would put a set's database under the gate, with or without the label.
		in.namespaces[name].Gate.Labelled = true
	}
	return in.namespaces[name]
}

// readDatabases takes each as it will be when it has just been created.
func (n *namespace) readDatabases() {
	for id, object := range n.databaseManifests {
		// The spec may be large, and is only read.
		resource := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
		resource.Object["metadata"] = runtime.DeepCopyJSONValue(object.Object["metadata"])
		resource.SetUID("manifest")
		delete(resource.Object, "status")
		db, _ := snapshot.Read(context.Background(), n, id.Profile(), resource) // Files have been listed.
		n.AddDatabase(db)
	}
}

func (n *namespace) addSupply(s *supply) {
	name := s.secret.Name
	if others := n.supplies[name]; len(others) > 0 && !n.input.areAppliedTogether(others[0].Object, s.Object) {
		return
	}
	n.supplies[name], n.input.supplies[name] = append(n.supplies[name], s), append(n.input.supplies[name], s)
	// With two supplies, neither shows all that the Secret will hold.
	delete(n.Secrets, name)
	if s.plain && len(n.supplies[name]) == 1 {
		n.Secrets[name] = s.secret
	}
}

// areAppliedTogether is false if only one of two manifests is known to be applied. The other may be a sample,
// or for the first start of a cluster.
func (in *Input) areAppliedTogether(a, b *manifest.Object) bool {
	x, y := in.targets[a].Origin, in.targets[b].Origin
	agreeOn := func(origin repository.Origin) bool { return (x == origin) == (y == origin) }
	return min(x, y) == repository.Named || agreeOn(repository.Deployed) && agreeOn(repository.Unlisted)
}

// subjects leaves out a database whose set is refused, and unless all is set, a StatefulSet that has
// not opted in.
func (n *namespace) subjects(all bool) []*subject {
	var subjects []*subject
	for _, c := range review.Cases(n.Objects, n.sets) {
		it := &subject{Case: c, namespace: n, database: n.databaseManifests[profile.Of(c.Set)]}
		if !c.StandIn {
			it.set = n.setManifests[c.Set.Name]
		} else if n.named.Has(c.Database.String()) || !all && c.Database.OptedOut != "" {
			continue
		}
		subjects = append(subjects, it)
	}
	return subjects
}
