package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
)

// Where the files do not show all that is provided, only a near miss is a sign of a mistake.

const helmReleaseKind = "HelmRelease"

// checkSpelling reports a Secret that nothing provides, if it is all but the name of one that concerns a database.
func (n *namespace) checkSpelling(object *manifest.Object, secret string) (_ report.Finding, found bool) {
	if len(n.input.databases) == 0 && len(n.sets) == 0 {
		return report.Finding{}, false
	}
	meant, isNear := n.misnamed(secret)
	if !isNear || !n.concernsDatabase(meant) {
		return report.Finding{}, false
	}
	// The weaker the likeness, the less it takes to explain it away.
	switch scripts := n.input.files.Scripts; {
	case !meant.isUnread && scripts().ByWord[secret] != "",
		meant.Kind == nearname.Affix && (n.mayComeUnseen(secret, object) || scripts().Any != "" && meant.writer != nil):
		return report.Finding{}, false
	}
	return report.New(report.Warning, reasonNotProvided,
		"%s reads Secret %s, which nothing among the files provides, but %s", nameOf(object), secret, meant), true
}

func nameOf(object *manifest.Object) string {
	return fmt.Sprintf("%s %s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
}

// checkKeySpelling is for a Secret that the operator makes. A later release of that may add keys.
func (n *namespace) checkKeySpelling(workload string, use reader.Use) (_ report.Finding, found bool) {
	known := n.provisions[use.Object].inventedKeys
	for _, key := range use.Keys {
		at := slices.IndexFunc(known, func(other string) bool { return nearname.IsLike(key, other) })
		if at >= 0 && !slices.Contains(known, key) {
			return report.New(report.Warning, reasonNotProvided,
				"%s reads %s of %s, but the operator writes %s; correct the key", workload, key, use.Object, known[at],
			), len(n.supplies[use.Object.Name()]) == 0
		}
	}
	return report.Finding{}, false
}

// checkReferences finds typos in a resource that no profile describes in full: the values of a chart, a database's
// backups and users, and the fields of the database that it can start without.
func (in *Input) checkReferences(object *manifest.Object) (findings []report.Finding) {
	n, spec := in.of(object), mapping(object, "spec")
	if target, _ := spec["targetNamespace"].(string); target != "" {
		n = in.namespace(target)
	}
	for _, ref := range referencesIn(spec, "") {
		if f, found := n.checkReference(object, ref); found {
			findings = append(findings, f.At(object.File, object.LineOf(ref.Object.Name(), "spec")))
		}
	}
	return findings
}

func (n *namespace) checkReference(object *manifest.Object, ref reference) (_ report.Finding, found bool) {
	secret := ref.Object.Name()
	if _, isProvided := n.input.provided(n, ref.Object, maxCopies); isProvided {
		// A database's own entries have been judged, and a chart's other Secrets are not our concern.
		_, isEntry := n.provisions[ref.Object]
		if n.input.files.kinds.isSubject(object) || object.GetKind() == helmReleaseKind && !isEntry {
			return report.Finding{}, false
		}
		return n.checkKeys(nameOf(object), ref.Use)
	}
	if meant, _ := n.misnamed(secret); meant.Kind == nearname.Affix && ref.mayBeValue {
		return report.Finding{}, false
	}
	return n.checkSpelling(object, secret)
}

// reference is a field that seems to name a Secret.
type reference struct {
	reader.Use
	// mayBeValue is set for a field such as clientSecret, which may have the secret itself. That may be
	// shown only if it is all but the name of a Secret.
	mayBeValue bool
}

// secretField matches the last two steps of such a field.
var secretField = regexp.MustCompile(`(?i)secrets?(Name|(Ref|KeyRef)?\.name)?$`)

func referencesIn(value any, field string) (refs []reference) {
	switch value := value.(type) {
	case string:
		match := secretField.FindStringSubmatch(field)
		if match != nil && len(validation.IsDNS1123Subdomain(value)) == 0 {
			return []reference{{reader.Use{Object: reader.Secret(value)}, match[1] == ""}}
		}
	case []any:
		for _, item := range value {
			refs = append(refs, referencesIn(item, field)...)
		}
	case map[string]any:
		for name, inner := range value {
			found := referencesIn(inner, field[strings.LastIndex(field, ".")+1:]+"."+name)
			key, _ := value["key"].(string)
			// An operator may add a key that it is asked to generate.
			isRequired := value["optional"] != true && value["generate"] != true
			if name == "name" && len(found) == 1 && key != "" && isRequired {
				found[0].Keys = []string{key}
			}
			refs = append(refs, found...)
		}
	}
	return refs
}
