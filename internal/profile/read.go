package profile

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile/expr"
	"github.com/certlatch/certlatch/internal/profile/format"
)

// Read works out what a database resource needs.
func (p *Profile) Read(resource *unstructured.Unstructured) *Database {
	db := &Database{Profile: p, Resource: resource, Progress: p.Progress(resource), roles: map[v1alpha1.Role]Need{}}
	db.mounted = sets.New(mountedClaims(resource.Object["spec"])...)
	f := p.frame(resource)
	if spec := resource.Object["spec"]; spec != nil && valueAt[map[string]any](resource, "spec") == nil {
		f.Fail(&expr.WrongType{Field: "spec", Value: spec})
	}
	db.readPlace(f)
	if read := p.strategy.read; read != nil {
		f.Fail(read(db))
	}
	db.readNeeds(f)
	db.validate(located(f.Err(), resource))
	return db
}

// located names a field of the wrong type as the resource has it, where the profile reached it through a variable.
func located(err error, in *resource) error {
	wrong, ok := errors.AsType[*expr.WrongType](err)
	if !ok || strings.HasPrefix(wrong.Field, "spec") {
		return err
	}
	key := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	field := cmp.Or(pathTo(in.Object["spec"], "spec", key, wrong.Value), wrong.Field)
	return &expr.WrongType{Field: field, Value: wrong.Value}
}

// Expect returns a database that has not arrived yet. It needs nothing so far.
func (p *Profile) Expect(namespace, name string) *Database {
	resource := &unstructured.Unstructured{}
	resource.SetNamespace(namespace)
	resource.SetName(name)
	db := p.Read(resource)
	db.Needs, db.Pods, db.own, db.related = nil, nil, nil, nil
	return db
}

// Progress reads a resource's status. It is cheap enough to call on every update.
func (p *Profile) Progress(resource *unstructured.Unstructured) Progress {
	// Each has a frame of its own, so that one which fails does not take the others with it.
	is := func(c expr.Condition) bool { return c != "" && p.frame(resource).Is(c) }
	status := p.file.Status
	return Progress{Bootstrapped: is(status.Ready), Signing: is(status.Signing), hasPods: is(status.Started)}
}

// frame gives a resource to the profile's expressions.
func (p *Profile) frame(resource *unstructured.Unstructured) *expr.Frame {
	f := p.compiled().NewFrame().With("name", resource.GetName()).With("ns", resource.GetNamespace()).
		With("arrived", resource.Object["spec"] != nil)
	for _, part := range []string{"metadata", "spec", "status"} {
		f = f.WithLazy(part, func() any { return withoutNulls(valueAt[map[string]any](resource, part)) })
	}
	return withVariables(f, p.file.Variables)
}

func (d *Database) frame() *expr.Frame { return d.Profile.frame(d.Resource) }

func withVariables(f *expr.Frame, variables []format.Variable) *expr.Frame {
	for _, v := range variables {
		f = f.Let(string(v.Name), v.Value)
	}
	return f
}

func withOther(f *expr.Frame, other *resource) *expr.Frame {
	return f.WithLazy("other", func() any { return withoutNulls(other.Object) })
}

// withoutNulls drops empty fields, as the API server does with what a file has.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		pruned := make(map[string]any, len(value))
		for key, field := range value {
			if field != nil {
				pruned[key] = withoutNulls(field)
			}
		}
		return pruned
	case []any:
		pruned := make([]any, len(value))
		for i, item := range value {
			pruned[i] = withoutNulls(item)
		}
		return pruned
	}
	return value
}

// follow returns the places in a resource to which some paths lead.
func (p *Profile) follow(f *expr.Frame, in *resource, paths ...format.Path) (matches []format.Match) {
	for _, path := range paths {
		for _, route := range p.compiled().Routes[path] {
			found, err := route.Follow(in.Object)
			f.Fail(err)
			matches = append(matches, found...)
		}
	}
	return matches
}

// at returns the name at a match, and a frame with the match's variables.
func at(f *expr.Frame, m format.Match) (string, *expr.Frame) {
	name, err := m.Name()
	f.Fail(err)
	var item any = map[string]any{}
	if len(m.Items) > 0 {
		item = m.Items[len(m.Items)-1]
	}
	return name, f.With("path", m.Path).
		WithLazy("item", func() any { return withoutNulls(item) }).
		WithLazy("items", func() any { return withoutNulls(m.Items) }).
		WithLazy("parent", func() any { return withoutNulls(m.Parent) })
}

// readPlace fills in where the database is: its parent, its pods and its volumes.
func (d *Database) readPlace(f *expr.Frame) {
	file := d.Profile.file
	if parent := file.Parent; parent != nil && f.Text(parent.Name) != "" {
		d.Parent = types.NamespacedName{Namespace: f.Text(parent.Namespace), Name: f.Text(parent.Name)}
	}
	d.idle = f.Is(file.Status.Idle)
	d.instances, _ = strconv.Atoi(f.Text(file.Pods.Count))
	operator := d.Profile.Operator
	if operator == nil {
		return
	}
	if d.PodLabels = f.Labels(file.Pods.Labels); d.PodLabels == nil {
		d.PodLabels = map[string]string{operator.NameLabel: d.Resource.GetName()}
	}
	d.podChoices = map[string][]string{}
	for key, values := range file.Pods.LabelChoices {
		d.podChoices[key] = f.Texts(values)
	}
	d.claims = d.readClaimRule(f)
	if file.Strategy == "" {
		d.Pods = d.readPods(f)
	}
}

func (d *Database) readPods(f *expr.Frame) (pods []Pod) {
	described := d.Profile.file.Pods
	var images []Image
	for _, image := range described.Images {
		for _, m := range d.Profile.follow(f, d.Resource, image.Field) {
			if name, f := at(f, m); f.Allows(image.When) {
				images = append(images, named(Image{cmp.Or(f.Text(image.Name), name), m.Path})...)
			}
		}
	}
	accounts := sets.New(f.Texts(described.ServiceAccounts)...)
	if accounts.Len() == 0 {
		accounts.Insert(defaultAccount)
	}
	pullSecrets := f.Texts(described.PullSecrets)
	for _, account := range slices.Sorted(maps.Keys(accounts)) {
		pods = append(pods, Pod{Images: images, ServiceAccount: account, PullSecrets: pullSecrets})
	}
	return pods
}

func (d *Database) readNeeds(f *expr.Frame) {
	file := d.Profile.file
	for i := range file.Secrets {
		d.readSecret(f, &file.Secrets[i])
	}
	d.Needs = append(d.Needs, d.Profile.suppliedTo(f, d.Resource, file.Supplied)...)
	if d.Parent.Name != "" {
		d.Needs = asExternal(d.Needs)
	}
	for _, related := range file.Related {
		d.related = append(d.related, sets.List(sets.New(f.Texts(related.Names)...)))
	}
	if file.Operator != nil {
		d.own = append(d.own, f.Texts(file.Operator.AlsoOwns)...)
	}
	d.Receipt = f.Text(file.Rollout.Receipt)
}
