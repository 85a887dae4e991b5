package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// maxCopies bounds a chain of entries that copy each other, which may be a circle.
const maxCopies = 8

// provision is a set's entry for a Secret.
type provision struct {
	set   *v1alpha1.SecretSet
	entry state.Entry
	// isInvented is set if the operator makes the Secret, since no set is there to hold it.
	isInvented   bool
	inventedKeys []string
	// isCompleted is set if it adds those keys to a Secret that has only some.
	isCompleted bool
}

// noteProvisions takes what a subject provides, or knows that its operator does.
func (in *Input) noteProvisions(it *subject) {
	n := it.namespace
	if db := it.Database; db != nil {
		n.isIncomplete = n.isIncomplete || it.database == nil
		if db.Profile.Operator != nil {
			n.operated[db.Resource.GetName()] = append(n.operated[db.Resource.GetName()], db)
		}
		n.judged.Insert(db.String())
		for _, sibling := range db.Siblings {
			n.judged.Insert(sibling.String())
		}
	}
	n.isIncomplete = n.isIncomplete || it.Fault != nil
	for _, entry := range it.Entries {
		object := reader.Secret(entry.Name)
		p := provision{
			set: it.Set, entry: entry, isInvented: it.isLeftToOperator(entry.Name),
			inventedKeys: it.inventedKeys(entry.Name), isCompleted: it.completedByOperator(entry) != nil,
		}
		if first, known := n.provisions[object]; !known || entry.Writes() || p.isInvented && !first.entry.Writes() {
			n.provisions[object] = p
		}
		if entry.Writes() {
			in.noteWriter(object, it.Set)
		}
	}
	if bundle := it.Set.Spec.TrustBundle; bundle != nil {
		n.provisions[reader.ConfigMap(string(bundle.Name))] = provision{set: it.Set}
		in.noteWriter(reader.ConfigMap(string(bundle.Name)), it.Set)
	}
}

func (in *Input) noteWriter(object reader.Object, set *v1alpha1.SecretSet) {
	if known := in.writers[object]; known == nil || set.Namespace < known.Namespace {
		in.writers[object] = set
	}
}

// provided reports whether anything provides an object. keys is nil unless the files show them all.
func (in *Input) provided(n *namespace, object reader.Object, copies int) (keys sets.Set[string], isProvided bool) {
	p, isListed := n.provisions[object]
	supplies := n.supplies[object.Name()]
	switch {
	case !object.IsSecret():
		return sets.New(pki.TrustKey), isListed
	case p.entry.Writes() && len(supplies) == 0:
		return in.keysOf(p, copies), true
	case p.entry.Writes():
		// It is adopted or handed over.
		return nil, true
	}
	if all := n.combined(object.Name()); all != nil && len(all.secret.Data) > 0 {
		keys = sets.KeySet(all.secret.Data).Insert(p.entry.OperatorKeys...)
		if p.isCompleted {
			keys.Insert(p.inventedKeys...)
		}
		return keys, true
	}
	_, mayBeWritten := n.mayWrite(object.Name())
	return nil, isListed || len(supplies) > 0 || mayBeWritten || n.isOperators(object.Name())
}

// keysOf returns those of a Secret that a set writes, or nil if its source may have any.
func (in *Input) keysOf(p provision, copies int) sets.Set[string] {
	entry, keys := p.entry, sets.New[string]()
	if entry.From != "" {
		source := in.namespace(state.NamespaceOf(entry.From, p.set.Namespace))
		if copies == 0 {
			return nil
		}
		if keys, _ = in.provided(source, reader.Secret(path.Base(entry.From)), copies-1); keys == nil {
			return nil
		}
		for _, mapping := range entry.Spec.From.Keys {
			keys.Delete(string(mapping.From))
		}
		for _, mapping := range entry.Spec.From.Keys {
			keys.Insert(string(mapping.Name))
		}
	}
	if (entry.Generate && (entry.TLS != nil || entry.IsCA())) || len(entry.Keystores) > 0 {
		keys.Insert(state.PEMKeys...)
	}
	if entry.Trust != nil || (entry.From != "" && entry.Spec.From.Trust != nil) {
		keys.Insert(pki.TrustKey)
	}
	if entry.Generate && entry.Trust != nil && (entry.Trust.Signs || entry.Trust.MaySign) {
		keys.Insert(pki.SignerKey)
	}
	for _, key := range entry.Keys {
		keys.Insert(key.Name)
	}
	for _, key := range entry.Derived {
		keys.Insert(key.Name)
	}
	keys.Insert(entry.OperatorKeys...)
	for _, file := range entry.Keystores {
		keys.Insert(file.Key)
	}
	return keys
}

// isOperators reports whether a database's operator writes a Secret for itself. Each has the
// database's name at its start, or after a prefix.
func (n *namespace) isOperators(secret string) bool {
	isOwner := func(db *profile.Database) bool { return db.OwnedByOperator(secret) }
	for _, name := range []string{secret, strings.TrimPrefix(secret, "internal-")} {
		for end, r := range name + "-" {
			if r == '-' && slices.ContainsFunc(n.operated[name[:end]], isOwner) {
				return true
			}
		}
	}
	return false
}

// checkRequest judges what the controller would say to a set that asks another namespace for a copy.
func (in *Input) checkRequest(it *subject, request share.Request) []report.Finding {
	offer := it.Offers[request.Copy]
	if request.Namespace == it.Set.Namespace || offer.Refusal.Reason != v1alpha1.ReasonNotShared {
		return nil
	}
	field := "spec.trustBundle"
	if request.Copy.IsSecret() {
		field = fmt.Sprintf("spec.secrets[%d]", it.listedAt(request.Copy.Name()))
	}
	about := fmt.Sprintf("SecretSet %s/%s asks for %s of namespace %s", it.Set.Namespace, it.Set.Name,
		request.Of, request.Namespace)
	f := report.Errorf(v1alpha1.ReasonNotShared, "%s, but %s", about, offer.Refusal.Message)
	if len(in.namespace(request.Namespace).sets) == 0 {
		f = report.New(report.Note, reasonNotExamined,
			"%s, which has no set among the files, so that is not checked", about)
	}
	return []report.Finding{f.At(it.set.File, it.set.Line(field))}
}

// checkTemplates finds those that use a key which their Secret will not have. The plan cannot, since
// nothing is generated here.
func (in *Input) checkTemplates(it *subject) (findings []report.Finding) {
	for _, entry := range it.Entries {
		provided, _ := in.provided(it.namespace, reader.Secret(entry.Name), maxCopies)
		if provided == nil || !entry.Generate {
			continue
		}
		for _, key := range entry.Derived {
			missing := slices.DeleteFunc(slices.Clone(key.Inputs()), provided.Has)
			if len(missing) > 0 && !key.OfProfile {
				f := report.Errorf(reasonNotProvided,
					"Secret %s/%s: the template of %s uses %.300s, and it will have only %.300s; correct the template",
					it.Set.Namespace, entry.Name, key.Name, finding.List(missing), finding.List(sets.List(provided)))
				field := fmt.Sprintf("spec.secrets[%d].keys", it.listedAt(entry.Name))
				findings = append(findings, f.At(it.set.File, it.set.Line(field)))
			}
		}
	}
	return findings
}
