package check

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
)

// needsOf returns the database's references to a Secret.
func (it *subject) needsOf(secret string) (needs []profile.Need) {
	if it.Database != nil {
		needs = slices.DeleteFunc(slices.Clone(it.Database.Needs), func(n profile.Need) bool { return n.Secret != secret })
	}
	return needs
}

// isLeftToOperator reports whether the operator makes a Secret that is not there, and the database works with that.
func (it *subject) isLeftToOperator(secret string) bool {
	needs := it.needsOf(secret)
	return it.set == nil && slices.ContainsFunc(needs, func(n profile.Need) bool { return n.Invented && !n.External })
}

// checkMissing judges the source of an entry that nothing among the files provides. status says that it is awaited.
func (it *subject) checkMissing(entry state.Entry, source string, status v1alpha1.SecretStatus) []report.Finding {
	n, isListed := it.namespace, it.listedAt(entry.Name) >= 0
	tell := func(severity report.Severity, format string, args ...any) []report.Finding {
		return []report.Finding{it.locate(report.New(severity, status.Reason, format, args...), entry, "")}
	}
	absent := fmt.Sprintf("Secret %s/%s: %s, and nothing among the files provides it", n.name, source, it.use(entry))
	meant, isNear := it.misnamed(entry, source)
	script := ""
	if !it.isLeftToOperator(source) && !isListed {
		script = n.input.files.MadeBy(source)
	}
	switch other := n.elsewhere(source); {
	case isNear && meant.isUnread && (meant.Kind != nearname.Affix || it.isBeside(meant.writer)):
		return tell(report.Error, "%s, but %s", absent, meant)
	case it.isLeftToOperator(source):
		return nil
	case isListed:
		// The set says that someone else writes it, and that may well happen outside these files.
		return tell(report.Note, "%s", status.Message)
	case script != "":
		return tell(report.Note, "%s; it seems to be made by way of %s, so it is not checked", absent, script)
	case isNear && meant.Kind != nearname.Affix:
		return tell(report.Error, "%s, but %s", absent, meant)
	case n.unseenWriter(source) != "":
		return tell(report.Note, "%s; it may come from %s", absent, n.unseenWriter(source))
	case other != nil && (other.NamespaceImplied || it.database != nil && it.database.NamespaceImplied):
		return tell(report.Note, "%s; it may come from %s (%s:%d), but the files do not show the namespace of both",
			absent, other, other.File, other.Line(""))
	case other != nil:
		return tell(report.Error, "%s; %s (%s:%d) provides it only in namespace %s; move that, or copy the Secret",
			absent, other, other.File, other.Line(""), other.secret.Namespace)
	case isNear:
		return tell(report.Error, "%s, but %s", absent, meant)
	}
	return tell(report.Error, "%s", status.Message)
}

// checkGenerated reports a Secret that the set would generate, although the files seem to have it by another name.
func (it *subject) checkGenerated(entry state.Entry) []report.Finding {
	meant, isNear := it.misnamed(entry, entry.Name)
	if !isNear || !meant.isUnread || meant.writer == nil || meant.Kind == nearname.Affix {
		return nil
	}
	return []report.Finding{it.locate(report.New(report.Warning, reasonNotProvided,
		"Secret %s/%s: SecretSet %s generates it, but %s", it.namespace.name, entry.Name, it.Set.Name, meant), entry, "")}
}

// misnamed asks more of a default name, which nobody has typed.
func (it *subject) misnamed(entry state.Entry, source string) (misnaming, bool) {
	meant, isNear := it.namespace.misnamed(source)
	isTyped := entry.Spec != nil || slices.ContainsFunc(it.needsOf(source), func(n profile.Need) bool { return n.Named })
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
