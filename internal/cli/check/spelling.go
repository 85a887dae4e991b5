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
		meant, isNear := nearname.Find(key, known)
		if isNear && meant.Kind == nearname.Typo && !slices.Contains(known, key) {
			return report.New(report.Warning, reasonNotProvided,
				"%s reads %s of %s, but the operator writes %s; correct the key", workload, key, use.Object, meant.Name,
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
	for _, secret := range secretsIn(spec, "") {
		if _, isProvided := in.provided(n, reader.Secret(secret), maxCopies); isProvided {
			continue
		}
		if meant, _ := n.misnamed(secret); meant.Kind == nearname.Affix {
			// The word that differs may be a password.
			continue
		}
		if f, found := n.checkSpelling(object, secret); found {
			findings = append(findings, f.At(object.File, object.LineOf(secret, "spec")))
		}
	}
	return findings
}

// secretField matches the last two steps of a field that names a Secret.
var secretField = regexp.MustCompile(`(?i)secrets?(Name|(Ref|KeyRef)?\.name)?$`)

// secretsIn returns the names in a spec. A field such as clientSecret may have the secret itself, so only one
// that is near the name of a Secret may be shown.
func secretsIn(value any, field string) (names []string) {
	switch value := value.(type) {
	case string:
		if secretField.MatchString(field) && len(validation.IsDNS1123Subdomain(value)) == 0 {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			names = append(names, secretsIn(item, field)...)
		}
	case map[string]any:
		for key, inner := range value {
			names = append(names, secretsIn(inner, field[strings.LastIndex(field, ".")+1:]+"."+key)...)
		}
	}
	return names
}
