package profile

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/profile/format"
)

// strategy is the code of a profile, for what its data cannot say. Any part may be missing.
type strategy struct {
	// read adds to a database before the data is read.
	read func(*Database) error
	// volume takes the place of the profile's volumes.
	volume func(*Database, claim) volumeUse
	// references are more of Profile.References.
	references []string
	// consults is a kind that a database with Contexts consults, by consult.
	consults *Kind
	consult  func(*Database, []resource) []Need
}

func strategyNamed(name string) strategy {
	switch name {
	case "statefulset":
		return statefulSetStrategy()
	case "k8ssandra":
		return k8ssandraStrategy()
	}
	return strategy{}
}

// newProfile takes from a file all that needs no expression.
func newProfile(file *format.Profile) *Profile {
	own := kindOf(file.Database.Resource)
	p := &Profile{
		GroupVersionKind: own.GroupVersionKind, Resource: own.Resource, Name: file.Name, Probe: file.Database.Probe,
		Operator: operatorOf(file.Operator), Rollout: rolloutOf(file.Rollout),
		file: file, strategy: strategyNamed(file.Strategy),
	}
	p.compiled = sync.OnceValue(func() *format.Compiled {
		compiled, err := file.Compile()
		if err != nil {
			panic(err)
		}
		return compiled
	})
	if kind := p.strategy.consults; kind != nil {
		p.Consults = append(p.Consults, *kind)
	}
	for _, related := range file.Related {
		p.Consults = append(p.Consults, kindOf(related.Resource))
	}
	if file.Restore != nil {
		p.RestoreKind = new(kindOf(file.Restore.Resource))
	}
	if parent := file.Parent; parent != nil {
		p.ParentKind = schema.GroupKind{Group: string(parent.Group), Kind: string(parent.Kind)}
	}
	return p
}

func kindOf(r format.Resource) Kind {
	kind := schema.GroupVersionKind{Group: string(r.Group), Version: string(r.Version), Kind: string(r.Kind)}
	return Kind{kind, string(r.Resource)}
}

func operatorOf(o *format.Operator) *Operator {
	if o == nil {
		return nil
	}
	operator := &Operator{
		Manager: string(o.FieldManager), ManagedBy: string(o.ManagedBy),
		NameLabel: string(o.NameLabel), NamespaceLabel: string(o.NamespaceLabel),
		Intermediate: string(o.Intermediate), ServiceAccounts: plain(o.ServiceAccounts), Only: map[string]string{},
		Regenerates: o.Regenerates, CopiesAnnotations: o.CopiesAnnotations, SecretTrigger: string(o.SecretTrigger),
		OwnSecrets: plain(o.OwnSecrets), Prefixes: o.Prefixes, CredentialKeys: plain(o.CredentialKeys),
	}
	operator.Ownerless, operator.CreatesFirst, operator.LocalSecrets = o.Ownerless, o.CreatesFirst, o.LocalSecrets
	if wake := o.Wake; wake != nil {
		operator.Wake = &Wake{Parent: plain(wake.Parent), Keys: plain(wake.Keys), Value: wake.Value}
	}
	for _, child := range o.Children {
		operator.Children = append(operator.Children, schema.GroupVersionResource{
			Group: string(child.Group), Version: string(child.Version), Resource: string(child.Resource),
		})
		if child.Only != "" {
			operator.Only[string(child.Resource)] = string(child.Only)
		}
	}
	return operator
}

func rolloutOf(r format.Rollout) Rollout {
	rollout := Rollout{RestartsItself: r.RestartsItself || len(r.PodHashes) > 0, file: r}
	// The schema lets through only durations, and nothing.
	rollout.ReloadsWithin, _ = time.ParseDuration(r.ReloadsWithin)
	if restart := r.Restart; restart != nil {
		rollout.Field, rollout.PodSpec = plain(restart.Field), plain(restart.PodSpec)
		rollout.PodAnnotation = string(restart.PodAnnotation)
	}
	if r.Poolers != nil {
		rollout.PoolerKind = new(kindOf(r.Poolers.Resource))
	}
	return rollout
}

func plain[S ~string](names []S) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}
