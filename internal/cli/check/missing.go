package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
)

// needsOf returns the database's references to a Secret.
func (it *subject) needsOf(secret string) (needs []profile.Need) {
	if it.Database == nil {
		return nil
	}
	for _, need := range it.Database.Needs {
		if need.Secret == secret {
			needs = append(needs, need)
		}
	}
	return needs
}

// isLeftToOperator reports whether the operator makes a Secret that is not there, and the database works with that.
func (it *subject) isLeftToOperator(secret string) bool {
	needs := it.needsOf(secret)
	return it.set == nil && slices.ContainsFunc(needs, func(n profile.Need) bool { return n.Invented && !n.External })
}

// inventedKeys returns those that the operator is known to give a Secret that is left to it.
func (it *subject) inventedKeys(secret string) (keys []string) {
	if !it.isLeftToOperator(secret) {
		return nil
	}
	keys = it.neededKeys(secret)
	for _, need := range it.needsOf(secret) {
		keys = append(keys, need.OperatorKeys...)
		for _, key := range need.Derived {
			keys = append(keys, key.Name)
		}
	}
	return keys
}

func (it *subject) neededKeys(secret string) (keys []string) {
	for _, need := range it.needsOf(secret) {
		for _, key := range need.Keys {
			keys = append(keys, key.Name)
		}
	}
	return keys
}

// isTyped reports whether someone has written a Secret's name into the database.
func (it *subject) isTyped(secret string) bool {
	return slices.ContainsFunc(it.needsOf(secret), func(n profile.Need) bool { return n.Named })
}

// checkMissing judges the source of an entry that nothing among the files provides. status says that it is awaited.
func (it *subject) checkMissing(entry state.Entry, source string, status v1alpha1.SecretStatus) []report.Finding {
	n := it.namespace
	meant, isNear := it.misnamed(entry, source)
	var standIn *supply
	if it.isLeftToOperator(source) && it.isTyped(source) {
		standIn = it.standInFor(source)
	}
	var s sign
	switch {
	case isNear && meant.isUnread && (meant.Kind != nearname.Affix || it.isBeside(meant.writer)):
		s = mistake("%s", meant)
	case standIn != nil:
		s = mistake("%s", standIn.asMisnaming())
	case n.provisions[reader.Secret(source)].isInvented && it.set == nil || n.isOperators(source):
		return nil
	case it.listedAt(entry.Name) >= 0:
		// The set says that someone else writes it, and that may well happen outside these files.
		return []report.Finding{it.locate(report.New(report.Note, status.Reason, "%s", status.Message), entry, "")}
	default:
		s = it.signOf(source, meant, isNear)
	}

	absent := fmt.Sprintf("Secret %s/%s: %s, and nothing among the files provides it", n.name, source, it.use(entry))
	f := report.Errorf(status.Reason, "%s", status.Message)
	if s.isMistake {
		f = report.Errorf(status.Reason, "%s, but %s", absent, s.text)
	} else if s.text != "" {
		f = report.New(report.Note, reasonNotExamined, "%s; %s", absent, s.text)
	}
	return []report.Finding{it.locate(f, entry, "")}
}

// sign is what the files show of why a Secret is not among them: a mistake, or that it comes from elsewhere.
type sign struct {
	text      string
	isMistake bool
}

func mistake(format string, args ...any) sign { return sign{fmt.Sprintf(format, args...), true} }

func excuse(format string, args ...any) sign { return sign{fmt.Sprintf(format, args...), false} }

// signOf returns the most telling sign, or none.
func (it *subject) signOf(secret string, meant misnaming, isNear bool) sign {
	n, scripts := it.namespace, it.namespace.input.files.Scripts()
	unapplied, other := n.unapplied(secret, cmp.Or(it.database, it.set)), n.elsewhere(secret)
	switch {
	case scripts.Broken[secret] != nil:
		return mistake("a manifest that has its name cannot be read: %v", scripts.Broken[secret])
	case unapplied.isMistake:
		return unapplied
	case scripts.ByWord[secret] != "":
		return excuse("it may be made by way of %s, which has its name", scripts.ByWord[secret])
	case isNear && meant.Kind != nearname.Affix:
		return mistake("%s", meant)
	}
	if s := it.standInFor(secret); s != nil {
		return mistake("%s", s.asMisnaming())
	}
	if writer := n.unseenWriter(secret, it.database); writer != "" {
		return excuse("it may come from %s", writer)
	}
	if resource := scripts.ByResource[secret]; resource != "" {
		return excuse("it may come from %s, which has its name and is of a kind that certlatch does not know", resource)
	}
	isByHand := scripts.Any != "" && it.set == nil
	switch {
	case other != nil && (other.NamespaceImplied || it.database != nil && it.database.NamespaceImplied):
		return excuse("it may come from %s, if that is applied to the same namespace", other.place())
	case other != nil && (!isByHand || n.input.isUnread(other)):
		return mistake("%s provides it in namespace %s; move that, or copy the Secret",
			other.place(), other.secret.Namespace)
	case isByHand && unapplied.text == "":
		return excuse("it may be made by hand, as others are in %s", scripts.Any)
	}
	return unapplied
}

func (in *Input) isUnread(s *supply) bool {
	return slices.Contains(in.namespace(s.secret.Namespace).secretNames().unread, s.secret.Name)
}

// standInFor returns what is applied with the database, and seems to be the Secret under another name. It has
// the keys or, if those do not show, a like name. It is of no other use, or is the other half of a login.
func (it *subject) standInFor(secret string) *supply {
	n, keys := it.namespace, it.neededKeys(secret)
	hasKeys := func(s *supply) bool { return len(keys) > 0 && sets.KeySet(s.secret.Data).HasAll(keys...) }
	for _, name := range n.secretNames().unread {
		for _, s := range n.supplies[name] {
			if it.isBeside(s) && (hasKeys(s) || len(s.secret.Data) == 0 && nearname.IsLike(secret, name)) {
				return s
			}
		}
	}
	parent := func(field string) string { return field[:strings.LastIndex(field, ".")+1] }
	for _, need := range it.needsOf(secret) {
		for _, other := range it.Database.Needs {
			s := n.creator(other.Secret)
			isHalf := s != nil && need.External && other.External && other.Field != need.Field &&
				parent(other.Field) == parent(need.Field)
			if isHalf && (hasKeys(s) || nearname.IsLike(secret, other.Secret)) {
				return s
			}
		}
	}
	return nil
}

// checkGenerated reports a Secret that the set would generate, although the files seem to have it by another name.
func (it *subject) checkGenerated(entry state.Entry) []report.Finding {
	meant, isNear := it.misnamed(entry, entry.Name)
	if !isNear || !meant.isUnread || meant.writer == nil || meant.Kind == nearname.Affix {
		return nil
	}
	f := report.New(report.Warning, reasonNotProvided,
		"Secret %s/%s: SecretSet %s generates it, but %s", it.namespace.name, entry.Name, it.Set.Name, meant)
	return []report.Finding{it.locate(f, entry, "")}
}

// misnamed asks more of a default name, which nobody has typed.
func (it *subject) misnamed(entry state.Entry, source string) (misnaming, bool) {
	meant, isNear := it.namespace.misnamed(source)
	isTyped := entry.Spec != nil || it.isTyped(source)
	return meant, isNear && (isTyped || meant.isUnread && meant.writer != nil && meant.Kind != nearname.Affix)
}

// isBeside reports whether a manifest is applied with the database.
func (it *subject) isBeside(s *supply) bool {
	targets := it.namespace.input.targets
	return s != nil && targets[s.Object] == targets[it.database]
}

// use says why a Secret is needed.
func (it *subject) use(entry state.Entry) string {
	if needs := it.needsOf(entry.Name); len(needs) > 0 && entry.From == "" {
		return fmt.Sprintf("%s reads it (%s)", it.Database, needs[0].Field)
	}
	return "SecretSet " + it.Set.Name + " waits for it"
}

// referrerOf returns the resource through which the database reads a Secret, such as a backup store, or nil.
func (it *subject) referrerOf(secret string) *manifest.Object {
	names := func(object *manifest.Object, name string) bool {
		return slices.Contains(slices.Collect(repository.TextsIn(object.Object["spec"])), name)
	}
	if names(it.database, secret) {
		return nil
	}
	for _, kind := range it.Database.Consults() {
		for _, resource := range it.namespace.Resources[kind.GroupKind()] {
			object := it.namespace.input.manifestOf(&resource)
			if names(it.database, object.GetName()) && names(object, secret) {
				return object
			}
		}
	}
	return nil
}
