package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// maxEntries is the most that the CRD lets a set list.
const maxEntries = 64

// Init returns a SecretSet, as YAML, for each database that has none. hints say what else the files
// need. It may be called once.
func (in *Input) Init(now time.Time) (manifests []byte, hints []string, err error) {
	for _, f := range in.findings {
		if f.Reason == v1alpha1.ReasonInvalidDatabase {
			return nil, nil, errors.New(f.String())
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	subjects := in.withoutSets()
	if len(subjects) == 0 {
		return nil, nil, in.nothingToInit()
	}
	for _, it := range subjects {
		draft, err := it.draft(now)
		if err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", it.database.File, it.database.Line(""), err)
		}
		if err := encoder.Encode(draft); err != nil {
			return nil, nil, err
		}
		hints = append(hints, it.hints()...)
	}
	err = encoder.Close()
	return out.Bytes(), slices.Compact(hints), err
}

// withoutSets skips StatefulSets that have not opted in, unless there is no other database.
func (in *Input) withoutSets() []*subject {
	var all []*subject
	anyOptedIn := false
	for _, name := range slices.Sorted(maps.Keys(in.namespaces)) {
		for _, it := range in.namespaces[name].subjects(true) {
			if it.set != nil {
				it.claim()
			} else {
				all = append(all, it)
			}
			anyOptedIn = anyOptedIn || (it.database != nil && it.Database.OptedOut == "")
		}
	}
	return slices.DeleteFunc(all, func(it *subject) bool {
		return (anyOptedIn && it.Database.OptedOut != "") || it.Database.Parent.Name != ""
	})
}

func (in *Input) nothingToInit() error {
	var kinds []string
	for _, p := range profile.All() {
		kinds = append(kinds, p.Kind)
	}
	for _, n := range in.namespaces {
		if len(n.Databases) > 0 {
			return errors.New("every database among the files has a SecretSet already; " +
				"give only the database's file to get a new one")
		}
	}
	return fmt.Errorf("the files have no database; give one of the kinds %s", finding.List(kinds))
}

// claim tells the sets that are drafted later what this one writes.
func (it *subject) claim() {
	for _, entry := range it.Entries {
		if entry.Writes() {
			written := v1alpha1.SecretStatus{Name: entry.Name, Owner: v1alpha1.OwnerCertlatch}
			it.Set.Status.Secrets = append(it.Set.Status.Secrets, written)
		}
	}
	it.namespace.AddSet(it.Set)
}

// draft lists what others write and has the rest generated, as far as it can be.
func (it *subject) draft(now time.Time) (*yaml.Node, error) {
	set := it.Set
	set.Name = it.freeName()
	if len(validation.IsDNS1123Subdomain(set.Name)) > 0 || (it.Database.Set != "" && set.Name != it.Database.Set) {
		return nil, fmt.Errorf("the pod label %s of %s cannot be the name of a new SecretSet; "+
			"give it an unused name in lower case", v1alpha1.SetLabel, it.Database)
	}
	set.Spec.Unlisted = v1alpha1.UnlistedGenerate
	comments, generated := it.listEntries(now)
	if generated.Len() == 0 {
		set.Spec.Unlisted = v1alpha1.UnlistedWait
	}
	if len(set.Spec.Secrets) > maxEntries {
		return nil, fmt.Errorf("%s needs %d entries, and a SecretSet has at most %d; "+
			"write one by hand with unlisted: Wait", it.Database, len(set.Spec.Secrets), maxEntries)
	}
	it.reload()
	if it.Fault != nil {
		return nil, errors.New(it.Fault.Message)
	}
	it.claim()
	it.namespace.setManifests[set.Name] = it.database
	return it.render(comments, sets.List(generated)), nil
}

// listEntries fills the spec's list. It returns a comment for each entry, and what is left unlisted.
func (it *subject) listEntries(now time.Time) (comments map[string]string, generated sets.Set[string]) {
	set := it.Set
	it.reload()
	trial := it.Decide(now)
	comments = map[string]string{}
	generated = sets.New[string]()
	list := func(secret string, role v1alpha1.Role, source v1alpha1.Source, comment string) {
		entry := v1alpha1.SecretEntry{Name: v1alpha1.SecretName(secret), Role: role, Source: source}
		set.Spec.Secrets = append(set.Spec.Secrets, entry)
		comments[secret] = comment
	}
	for _, entry := range it.Entries {
		need := it.need(entry.Name)
		switch writer := it.namespace.writerOf(entry.Name); {
		case writer != "" || !entry.Writes():
			list(entry.Name, need.Role, v1alpha1.SourceExternal, cmp.Or(writer, "yours to create, for "+need.Field))
		case statusOf(trial, entry.Name).Reason == v1alpha1.ReasonMaterialLost:
			list(entry.Name, need.Role, v1alpha1.SourceExternal,
				"yours to create, with the values that the backup knows")
		default:
			generated.Insert(entry.Name)
		}
	}
	for _, name := range it.pullSecrets() {
		if comments[name] == "" && !generated.Has(name) {
			comment := cmp.Or(it.namespace.writerOf(name), "yours to create, for the pods' images")
			list(name, v1alpha1.RolePullSecret, v1alpha1.SourceExternal, comment)
		}
	}
	// Once a role is listed for one Secret, an unlisted Secret of that role is taken for a mistake.
	it.reload()
	for _, entry := range it.Entries {
		if generated.Has(entry.Name) && !entry.Writes() {
			list(entry.Name, it.need(entry.Name).Role, v1alpha1.SourceGenerate, "for "+it.need(entry.Name).Field)
			generated.Delete(entry.Name)
		}
	}
	return comments, generated
}

// freeName shortens and numbers the database's name until a set can have it.
func (it *subject) freeName() string {
	suffix := ""
	for n := 2; ; n++ {
		shortened := fmt.Sprintf("%.*s", validation.LabelValueMaxLength-len(suffix), it.Set.Name)
		name := strings.TrimRight(shortened, "-.") + suffix
		if it.namespace.setManifests[name] == nil {
			return name
		}
		suffix = fmt.Sprintf("-%d", n)
	}
}

// need returns the reference that says most about a Secret.
func (it *subject) need(secret string) profile.Need {
	var best profile.Need
	for _, need := range it.Database.Needs {
		saysMore := best.Role == "" || (best.Role == v1alpha1.RoleOpaque && need.Role != v1alpha1.RoleOpaque)
		if need.Secret == secret && saysMore {
			best = need
		}
	}
	return best
}

func (it *subject) pullSecrets() []string {
	names := sets.New[string]()
	for _, pod := range it.Database.Pods {
		for _, name := range pod.PullSecrets {
			if len(validation.IsDNS1123Subdomain(name)) == 0 {
				names.Insert(name)
			}
		}
	}
	return sets.List(names)
}

func (n *namespace) writerOf(secret string) string {
	switch {
	case len(n.Claims[secret]) > 0:
		return "written by " + n.Claims[secret][0].String()
	case len(n.supplies[secret]) > 0:
		return "among your files"
	case n.HasWriter(secret):
		return "written by another SecretSet"
	}
	return ""
}

func (it *subject) hints() []string {
	var hints []string
	if n := it.namespace; n.declared == nil || n.lacksLabel {
		hints = append(hints, fmt.Sprintf(
			"a database that is applied before its set is held only if its Namespace has the label %s=%s",
			v1alpha1.GateLabel, v1alpha1.GateEnforce))
	}
	if it.Database.OptedOut != "" {
		hints = append(hints, fmt.Sprintf("%s is held only if its pod template has the label %s=%s",
			it.Database, v1alpha1.SetLabel, it.Set.Name))
	}
	return hints
}
