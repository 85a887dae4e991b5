package check

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/pkg/ownership"
)

const (
	// maxShared limits, in one namespace, each kind of thing that every database is compared with.
	maxShared = 256
	// maxWriters are kept of those that target one Secret. Two are a conflict already.
	maxWriters = 16
)

var (
	secretKind = schema.GroupKind{Kind: "Secret"}
	setKind    = v1alpha1.GroupVersion.WithKind("SecretSet").GroupKind()
)

// Input is the manifests of one cluster that matter to certlatch, by namespace.
type Input struct {
	files *Files
	// targets has that of each manifest. Those that are not judged only provide for the others.
	targets  map[*manifest.Object]*repository.Target
	judged   sets.Set[*repository.Target]
	withGaps []*repository.Target
	// supplies are those of every namespace by their Secret's name, and databases has the names of all.
	supplies  map[string][]*supply
	databases sets.Set[string]

	namespaces map[string]*namespace
	// contexts are those of the ClientConfigs in any namespace.
	contexts sets.Set[string]
	// workloads may repeat, as in overlays. writers has a set of any namespace that writes each object.
	workloads []*manifest.Object
	writers   map[reader.Object]*v1alpha1.SecretSet
	// resources are the HelmReleases, and those of the databases' operators.
	resources []*manifest.Object
	// objects has the Objects of each namespace.
	objects map[string]*snapshot.Objects
	// findings are about single manifests.
	findings []report.Finding
	// order is that in which Argo CD or Flux would apply the manifests.
	order     *order.Graph
	manifests map[order.Ref]*manifest.Object
}

// input gathers what one cluster is given.
func (f *Files) input(cluster *repository.Cluster) (*Input, error) {
	in := &Input{
		files: f, namespaces: map[string]*namespace{}, contexts: sets.New[string](),
		manifests: map[order.Ref]*manifest.Object{}, targets: map[*manifest.Object]*repository.Target{},
		writers: map[reader.Object]*v1alpha1.SecretSet{}, objects: map[string]*snapshot.Objects{},
		judged: sets.New(cluster.Judged...), supplies: map[string][]*supply{}, databases: sets.New[string](),
	}
	readers, targets := in.readers(), slices.Concat(cluster.Judged, cluster.Context)
	for _, t := range targets {
		if len(t.Gaps) > 0 {
			in.withGaps = append(in.withGaps, t)
		}
		for _, object := range t.Objects {
			in.targets[object] = t
			if err := in.take(object, readers[object.GroupKind()]); err != nil {
				return nil, err
			}
		}
	}
	// Of two writers of a Secret, one that is a stray file gives way.
	in.readSupplies(slices.SortedStableFunc(slices.Values(targets), func(a, b *repository.Target) int {
		return cmp.Compare(max(a.Origin, repository.Given), max(b.Origin, repository.Given))
	}))
	in.order = order.FromTargets(targets)
	for _, name := range slices.Sorted(maps.Keys(in.namespaces)) {
		n := in.namespaces[name]
		n.pulls = n.readLogins()
		most := len(n.pulls.Usable)
		for _, resources := range n.Resources {
			most = max(most, len(resources))
		}
		if most > maxShared {
			return nil, fmt.Errorf("namespace %.100q has more than %d pull secrets, ClientConfigs or restores "+
				"among the files; check a part at a time", name, maxShared)
		}
		n.readDatabases()
		n.claimByUnnamed()
	}
	return in, nil
}

// take files a manifest. read is nil unless there is more to do with its kind.
func (in *Input) take(object *manifest.Object, read func(*manifest.Object)) error {
	id, origin := order.RefOf(&object.Unstructured), in.targets[object].Origin
	if podSpecs[id.GroupKind] != nil {
		in.workloads = append(in.workloads, object)
	} else if id.Kind == helmReleaseKind || in.files.kinds.isOperators(id.GroupKind) {
		in.resources = append(in.resources, object)
	}
	if id.Kind != secretKind.Kind {
		n := in.of(object)
		n.referrers = append(n.referrers, object)
	}
	spelling := in.files.kinds.spelling[folded(id.GroupKind)]
	switch first := in.manifests[id]; {
	case read == nil && spelling == "":
		in.manifests[id] = cmp.Or(first, object)
	case read == nil && origin != repository.Named && !in.files.kinds.isSubject(object):
		// If a database needs what it was to provide, that is reported as missing.
	case read == nil:
		return fmt.Errorf("%s:%d: there is no kind %.100q; write %s",
			object.File, object.Line("kind"), id.Kind, spelling)
	case first == nil, id.Kind == "Namespace" && gate.Read(object).Labelled:
		// A Namespace gets the labels of every manifest that it has.
		in.manifests[id] = object
		read(object)
	case in.targets[first] == in.targets[object] && !reflect.DeepEqual(first.Object, object.Object):
		in.addDuplicate(object, first)
	}
	return nil
}

// addDuplicate allows for a folder of samples, whose files are not applied together.
func (in *Input) addDuplicate(object, first *manifest.Object) {
	f := report.New(report.Warning, reasonDuplicateObject,
		"%s %s differs from the one at %s:%d, and only that one is checked; remove one, or check each file by itself",
		object.GetKind(), object.GetName(), first.File, first.Line(""))
	switch origin := in.targets[object].Origin; {
	case origin == repository.Named:
	case !in.files.kinds.isSubject(object):
		return
	case origin >= repository.Given && object.File != first.File:
		f.Severity, f.Reason = report.Note, reasonNotExamined
	}
	in.add(object, "", f)
}

func (in *Input) readers() map[schema.GroupKind]func(*manifest.Object) {
	leaveToSupplies := func(*manifest.Object) {}
	readers := map[schema.GroupKind]func(*manifest.Object){
		{Kind: setKind.Kind}:                in.addSet, // apiVersion: v1 is refused there.
		setKind:                             in.addSet,
		secretKind:                          leaveToSupplies,
		{Kind: "Namespace"}:                 in.addNamespace,
		{Kind: "ConfigMap"}:                 func(o *manifest.Object) { addTyped(in.of(o).ConfigMaps, o) },
		{Kind: "ServiceAccount"}:            func(o *manifest.Object) { addTyped(in.of(o).ServiceAccounts, o) },
		review.ClientConfigKind.GroupKind(): in.addClientConfig,
	}
	for _, p := range profile.All() {
		readers[p.GroupKind()] = func(o *manifest.Object) { in.addDatabase(p, o) }
		for _, kind := range p.OtherKinds() {
			if readers[kind.GroupKind()] == nil {
				readers[kind.GroupKind()] = in.addResource
			}
		}
	}
	for _, kind := range ownership.ClaimKinds() {
		readers[kind.GroupKind()] = leaveToSupplies
	}
	return readers
}

func (in *Input) add(object *manifest.Object, field string, f report.Finding) {
	if in.isJudged(object) {
		in.findings = append(in.findings, f.At(object.File, object.Line(field)))
	}
}

func (in *Input) manifestOf(resource *unstructured.Unstructured) *manifest.Object {
	return in.manifests[order.RefOf(resource)]
}

func (in *Input) isJudged(object *manifest.Object) bool { return in.judged.Has(in.targets[object]) }

func (in *Input) addNamespace(object *manifest.Object) {
	ns := in.namespace(object.GetName())
	ns.declared, ns.Gate = object, gate.Read(object)
	ns.lacksLabel, ns.Gate.Labelled = !ns.Gate.Labelled, true
}

func (in *Input) addSet(object *manifest.Object) {
	ns, ref := in.of(object), mapping(object, "spec", "database")
	kind, _ := ref["kind"].(string)
	name, _ := ref["name"].(string)
	ns.named.Insert(kind + "/" + name)
	ns.setManifests[object.GetName()] = object

	admitted, faults := loadSchema().admit(&object.Unstructured)
	if len(faults) > 0 && in.isLeftOpen(object) {
		in.add(object, "", leftOpen("SecretSet "+object.GetName()))
		faults = nil
	}
	const most = 20
	for _, fault := range faults[:min(len(faults), most)] {
		in.add(object, fault.Field, report.New(report.Error, v1alpha1.ReasonInvalidSpec,
			"SecretSet %s/%s: %s; the API server refuses it until that is corrected",
			ns.name, object.GetName(), describe(fault)))
	}
	if admitted != nil {
		ns.sets = append(ns.sets, admitted)
		ns.AddSet(admitted)
	}
	ns.isIncomplete = ns.isIncomplete || admitted == nil
}

func (in *Input) addDatabase(p *profile.Profile, object *manifest.Object) {
	name, namespace := object.GetName(), object.GetNamespace()
	switch {
	case len(validation.IsDNS1123Subdomain(name)) == 0 && len(validation.IsDNS1123Label(namespace)) == 0:
		in.of(object).databaseManifests[p.ID(name)] = object
		if p.Operator != nil {
			in.databases.Insert(name)
		}
	case !in.files.kinds.isSubject(object) && in.targets[object].Origin != repository.Named:
	case repository.HasPlaceholder(name+namespace) && in.isLeftOpen(object):
		in.add(object, "metadata", leftOpen(fmt.Sprintf("%s %.100q", p.Kind, name)))
	default:
		in.add(object, "metadata", report.New(report.Error, v1alpha1.ReasonInvalidDatabase,
			"%s %.100q in namespace %.100q: a name or a namespace has only lower-case letters, "+
				"digits and hyphens; correct it", p.Kind, name, namespace))
	}
}

func (in *Input) addResource(object *manifest.Object) {
	resources, kind := in.of(object).Resources, object.GroupKind()
	resources[kind] = append(resources[kind], object.Unstructured)
}

// addTyped passes over an object that the API server would refuse, as that will not exist.
func addTyped[T corev1.ConfigMap | corev1.ServiceAccount](objects map[string]*T, object *manifest.Object) {
	typed := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) == nil {
		objects[object.GetName()] = typed
	}
}
