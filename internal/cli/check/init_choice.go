package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// choice is what a new set does about one Secret.
type choice struct {
	description
	// comment says why, and hint is for what the user must look into.
	comment, hint string
	// obstacle says why the set does not generate it, or is "" if it does.
	obstacle string
	// isOffered is set if it is awaited, and could be generated in its place.
	isOffered bool
}

// choose decides on each Secret that the database reads, and then on its pull secrets.
func (it *subject) choose(now time.Time, asked *Generation) (choices []choice) {
	// What could the controller generate, if it were left to?
	it.Set.Spec.Unlisted = v1alpha1.UnlistedGenerate
	it.reload()
	trial, tried := it.Decide(now), it.Entries
	it.Set.Spec.Unlisted = v1alpha1.UnlistedWait

	pullSecrets := it.pullSecrets()
	for i, described := range it.describeAll(tried) {
		name := tried[i].Name
		if pullSecrets.Has(name) && described.entry.Role == v1alpha1.RoleOpaque {
			continue
		}
		pullSecrets.Delete(name)
		needsBackup := statusOf(trial, name).Reason == v1alpha1.ReasonMaterialLost
		choices = append(choices, it.chooseSource(described, needsBackup, asked))
	}
	for _, name := range sets.List(pullSecrets) {
		entry := v1alpha1.SecretEntry{Name: v1alpha1.SecretName(name), Role: v1alpha1.RolePullSecret}
		choices = append(choices, it.chooseSource(description{entry: entry, use: "the pods' images"}, false, asked))
	}
	return choices
}

func (it *subject) chooseSource(described description, needsBackup bool, asked *Generation) choice {
	c, name := choice{description: described}, string(described.entry.Name)
	c.entry.Source = v1alpha1.SourceExternal
	if writer := it.namespace.writerOf(name); writer != "" {
		c.comment, c.obstacle = writer, "it is "+writer
		return c
	}
	near, isNear := it.nearMatch(name)
	hinted := it.hintedWriter(name)
	unseen := cmp.Or(hinted, it.namespace.unseenWriter(name, it.database))
	c.comment = "yours to create, for " + c.use
	if unseen != "" {
		c.comment = "it may come from " + unseen
	}
	switch {
	case isNear:
		c.comment, c.obstacle = "nothing provides it, but there is "+near.what, "the files have "+near.what
		c.hint = fmt.Sprintf("%s reads Secret %s, which nothing provides, but %s", it.Database, name, near.advice)
		if c.maker >= makerOwn {
			c.hint += ". If the two have nothing to do with each other, give its entry source: Generate"
		}
	case c.maker == makerOther:
		c.obstacle = "only you can know what belongs in it"
	case needsBackup:
		c.comment = "yours to create, with the values that the backup knows"
		c.obstacle = "it needs the values that the backup knows"
	case c.maker == makerOperator && hinted == "", asked.All && c.maker == makerOwn && unseen == "",
		slices.Contains(asked.Names, name):
		c.comment, c.entry.Source = "for "+c.use, v1alpha1.SourceGenerate
	default:
		c.obstacle, c.isOffered = "nothing asks for that", true
		c.entry.Source = ""
	}
	return c
}

// maker says who could fill a Secret. Each allows more than the one before.
type maker int

const (
	// makerOther is for values that exist elsewhere, or that certlatch does not understand.
	makerOther maker = iota
	// makerUnknown is for values that certlatch can generate, and that may yet have to match some elsewhere.
	makerUnknown
	// makerOwn is for values that the database takes as they come.
	makerOwn
	// makerOperator is for those that its operator would make up, under a default name.
	makerOperator
)

// description is what belongs in a Secret, whoever writes it.
type description struct {
	entry v1alpha1.SecretEntry
	// use is what the database reads it for.
	use   string
	maker maker
	// request is what the entry needs as well if it is to be generated, or nil.
	request *v1alpha1.TLS
	// unlisted is set if no entry can say as much as the controller works out without one.
	unlisted bool
}

// describeAll takes the entries of a set that generates all it can.
func (it *subject) describeAll(tried []state.Entry) (all []description) {
	if it.Database.Profile.Operator == nil {
		return it.describeMounted(tried)
	}
	for _, entry := range tried {
		all = append(all, it.describe(entry))
	}
	return all
}

// describe goes by the profile.
func (it *subject) describe(tried state.Entry) description {
	need := it.need(tried.Name)
	entry := v1alpha1.SecretEntry{Name: v1alpha1.SecretName(tried.Name), Role: need.Role}
	d := description{entry: entry, use: need.Field}
	if d.use == "spec" {
		d.use = "the role " + string(need.Role)
	}
	// The role's usual keys would be awaited, or generated, until the database arrives and names its own.
	if need.Role == v1alpha1.RolePassword || (need.Role == v1alpha1.RoleOpaque && tried.Generate) {
		for _, key := range tried.Keys {
			if it.isDescribedKey(tried.Name, key.Name) {
				d.entry.Keys = append(d.entry.Keys, v1alpha1.Key{Name: key.Name})
			}
		}
	}
	isDefault := func(n profile.Need) bool { return n.Invented && !n.Named }
	switch {
	case !tried.Generate:
	case slices.ContainsFunc(it.needsOf(tried.Name), isDefault):
		d.maker = makerOperator
	default:
		d.maker = makerOwn
	}
	return d
}

// isDescribedKey leaves out a key that only a sidecar reads, which may be of any kind.
func (it *subject) isDescribedKey(secret, key string) bool {
	return slices.ContainsFunc(it.needsOf(secret), func(need profile.Need) bool {
		isDescribed := need.Role != v1alpha1.RoleOpaque || !need.External
		return isDescribed && slices.ContainsFunc(need.Keys, func(k credentials.Key) bool { return k.Name == key })
	})
}

// need returns the reference that says most about a Secret.
func (it *subject) need(secret string) profile.Need {
	var best profile.Need
	for _, need := range it.needsOf(secret) {
		if best.Role == "" || (best.Role == v1alpha1.RoleOpaque && need.Role != v1alpha1.RoleOpaque) {
			best = need
		}
	}
	return best
}

func (it *subject) pullSecrets() sets.Set[string] {
	names := sets.New[string]()
	for _, pod := range it.Database.Pods {
		for _, name := range pod.PullSecrets {
			if len(validation.IsDNS1123Subdomain(name)) == 0 {
				names.Insert(name)
			}
		}
	}
	return names
}

func (n *namespace) writerOf(secret string) string {
	switch claims := n.Claims[secret]; {
	case len(claims) > 0 && claims[0].Maybe && len(n.supplies[secret]) == 0:
		return "perhaps written by " + claims[0].String()
	case len(claims) > 0 && !claims[0].Maybe:
		return "written by " + claims[0].String()
	case len(n.supplies[secret]) > 0:
		return "among your files"
	case n.HasWriter(secret):
		return "written by another SecretSet"
	}
	return ""
}
