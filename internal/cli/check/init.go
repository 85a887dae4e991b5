package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/pkg/finding"
)

// These are the most that the CRD lets a set and an entry list.
const maxEntries, maxKeys = 64, 64

// printed is a new set, and the target of the repository that has its database.
type printed struct {
	id, target, manifest string
}

// Init returns a SecretSet, as YAML, for each database that has none. hints say what else the files need.
func (f *Files) Init(now time.Time, asked *Generation) (manifests []byte, hints []string, err error) {
	subjects, hints, err := f.withoutSets()
	if err != nil {
		return nil, nil, err
	}
	var all []printed
	var failure error
	given, hinted := sets.New[string](), sets.New[string]()
	for _, it := range subjects {
		manifest, more, err := it.draft(now, asked)
		if err != nil {
			err = fmt.Errorf("%s:%d: %w", it.database.File, it.database.Line(""), err)
			if len(subjects) == 1 || it.namespace.input.targets[it.database].Origin == repository.Named {
				return nil, nil, err
			}
			hints, failure = append(hints, "no set was printed for "+err.Error()), err
			continue
		}
		// Overlays that agree get one set.
		if id := it.Set.Namespace + "/" + it.Set.Name; !given.Has(id + manifest) {
			all = append(all, printed{id, it.namespace.input.targets[it.database].Name, manifest})
			given.Insert(id + manifest)
		}
		more = slices.DeleteFunc(more, hinted.Has)
		hints = append(hints, more...)
		hinted.Insert(more...)
	}
	if len(all) == 0 {
		return nil, nil, failure
	}
	if err := asked.unmet(); err != nil {
		return nil, nil, err
	}
	return join(all), hints, nil
}

// join says which target a set is for where several have one name.
func join(all []printed) []byte {
	versions := map[string]int{}
	for _, set := range all {
		versions[set.id]++
	}
	var documents []string
	for _, set := range all {
		if versions[set.id] > 1 {
			set.manifest = "# For " + report.Printable(set.target) + "\n" + set.manifest
		}
		documents = append(documents, set.manifest)
	}
	return []byte(strings.Join(documents, "---\n"))
}

// withoutSets skips StatefulSets that have not opted in, unless there is no other database. hints tell of
// the databases that cannot be read.
func (f *Files) withoutSets() (all []*subject, hints []string, _ error) {
	var invalid error
	for _, fault := range f.Unreadable {
		hints, invalid = append(hints, "no set was printed for "+fault.Error()), fault
	}
	for _, cluster := range f.Clusters {
		in, err := f.input(cluster)
		if err != nil {
			return nil, nil, err
		}
		for _, found := range in.findings {
			if found.Reason == v1alpha1.ReasonInvalidDatabase || found.Reason == reasonNotExamined {
				hints, invalid = append(hints, "no set was printed for "+found.String()), errors.New(found.String())
			}
		}
		all = append(all, in.databaseSubjects()...)
	}
	if len(all) == 0 && invalid != nil {
		return nil, nil, invalid
	}
	if len(all) == 0 {
		var kinds []string
		for _, p := range profile.All() {
			kinds = append(kinds, p.Kind)
		}
		return nil, nil, fmt.Errorf("the files have no database; give one of the kinds %s", finding.List(kinds))
	}
	anyOptedIn := slices.ContainsFunc(all, func(it *subject) bool { return it.Database.OptedOut == "" })
	all = slices.DeleteFunc(all, func(it *subject) bool {
		return it.set != nil || (anyOptedIn && it.Database.OptedOut != "") || it.Database.Parent.Name != ""
	})
	if len(all) == 0 {
		return nil, nil, errors.New("every database among the files has a SecretSet already; " +
			"give only the database's file to get a new one")
	}
	return all, hints, nil
}

// databaseSubjects returns those whose database is judged in this cluster, once every set has made its claims.
func (in *Input) databaseSubjects() (all []*subject) {
	for _, name := range slices.Sorted(maps.Keys(in.namespaces)) {
		for _, it := range in.namespaces[name].subjects(true) {
			if it.set != nil {
				it.claim()
			}
			if it.Database != nil && in.isJudged(it.database) {
				all = append(all, it)
			}
		}
	}
	return all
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

// draft lists every Secret, so that one which the database comes to read later is awaited and not made up.
func (it *subject) draft(now time.Time, asked *Generation) (manifest string, hints []string, _ error) {
	set := it.Set
	set.Name = it.freeName()
	if len(validation.IsDNS1123Subdomain(set.Name)) > 0 || (it.Database.Set != "" && set.Name != it.Database.Set) {
		return "", nil, fmt.Errorf("the pod label %s of %s cannot be the name of a new SecretSet; "+
			"give it an unused name in lower case", v1alpha1.SetLabel, it.Database)
	}
	choices := it.choose(now, asked)
	var offered []string
	for _, c := range choices {
		asked.note(string(c.entry.Name), c.obstacle)
		if !c.unlisted {
			set.Spec.Secrets = append(set.Spec.Secrets, c.listed())
		}
		if c.hint != "" {
			hints = append(hints, c.hint)
		}
		if c.isOffered {
			offered = append(offered, string(c.entry.Name))
		}
	}
	if len(set.Spec.Secrets) > maxEntries {
		return "", nil, fmt.Errorf("%s needs %d entries, and a SecretSet has at most %d; "+
			"write one by hand that leaves the rest to spec.unlisted", it.Database, len(set.Spec.Secrets), maxEntries)
	}
	it.reload()
	if it.Fault != nil {
		return "", nil, errors.New(it.Fault.Message)
	}
	it.claim()
	it.namespace.setManifests[set.Name] = it.database
	if len(offered) > 0 {
		hints = append(hints, fmt.Sprintf("SecretSet %s waits for %.300s, which nothing among the files provides; "+
			"if nothing else does, uncomment source: Generate or use --generate", set.Name, finding.List(offered)))
	}
	return encode(it.render(choices)), append(hints, it.gateHints()...), nil
}

// listed returns the entry as the set has it.
func (c choice) listed() v1alpha1.SecretEntry {
	entry := c.entry
	if entry.Source == v1alpha1.SourceGenerate {
		entry.TLS = c.request
	}
	return entry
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

func (it *subject) gateHints() []string {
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
