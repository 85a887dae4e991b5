package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/pkg/finding"
)

// reasonNotProvided is for a Secret, or a key, that a workload reads and that nothing will provide.
const reasonNotProvided = "NotProvided"

const helmReleaseKind = "HelmRelease"

var podTemplate = []string{"spec", "template", "spec"}

// podSpecs has the path of the pods' spec in each kind of workload.
var podSpecs = map[schema.GroupKind][]string{
	{Kind: "Pod"}:                        {"spec"},
	{Group: "apps", Kind: "Deployment"}:  podTemplate,
	{Group: "apps", Kind: "StatefulSet"}: podTemplate,
	{Group: "apps", Kind: "DaemonSet"}:   podTemplate,
	{Group: "batch", Kind: "Job"}:        podTemplate,
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template", "spec"},
}

// checkWorkload reports what a workload reads and will not find, and an annotation that says nothing.
func (in *Input) checkWorkload(object *manifest.Object) (findings []report.Finding) {
	n, path := in.namespace(object.GetNamespace()), podSpecs[object.GroupVersionKind().GroupKind()]
	name := fmt.Sprintf("%s %s/%s", object.GetKind(), n.name, object.GetName())
	if object.GetKind() == helmReleaseKind {
		return n.checkValues(object, name)
	}
	if value, has := object.GetAnnotations()[v1alpha1.OnChangeAnnotation]; has &&
		value != v1alpha1.OnChangeRestart && value != v1alpha1.OnChangeReload {
		findings = append(findings, report.New(report.Warning, v1alpha1.ReasonInvalidSpec,
			"%s: its annotation %s is %.40q; write %s or %s", name, v1alpha1.OnChangeAnnotation, value,
			v1alpha1.OnChangeRestart, v1alpha1.OnChangeReload).At(object.File, object.Line("metadata.annotations")))
	}

	// A database is judged with its set, and a manifest that the API server would refuse has no pods.
	var pod corev1.PodSpec
	if n.judged.Has(object.GetKind()+"/"+object.GetName()) ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(mapping(object, path...), &pod) != nil {
		return findings
	}
	seen := sets.New[string]()
	for _, use := range reader.UsesOf(&pod) {
		if f, found := in.checkUse(object, name, use); found && !seen.Has(f.Message) {
			seen.Insert(f.Message)
			findings = append(findings, f.At(object.File, object.LineOf(use.Object.Name(), strings.Join(path, "."))))
		}
	}
	return findings
}

func (in *Input) checkUse(object *manifest.Object, workload string, use reader.Use) (_ report.Finding, found bool) {
	n, secret := in.of(object), use.Object.Name()
	if use.Optional || repository.HasPlaceholder(use.Object.Name()+strings.Join(use.Keys, "")) {
		return report.Finding{}, false
	}
	provided, isProvided := in.provided(n, use.Object, maxCopies)
	if isProvided {
		_, isDatabases := n.provisions[use.Object]
		missing := slices.DeleteFunc(slices.Clone(use.Keys), provided.Has)
		return report.Errorf(reasonNotProvided,
			"%s reads %.300s of %s, which will have only %.300s; correct the key, or add it where that is written",
			workload, finding.List(missing), use.Object, finding.List(sets.List(provided)),
		), provided != nil && len(missing) > 0 && (isDatabases || len(n.sets) > 0)
	}
	if giver := in.writers[use.Object]; giver != nil && n.ConfigMaps[use.Object.Name()] == nil {
		return report.New(report.Warning, reasonNotProvided,
			"%s reads %s, which SecretSet %s/%s provides only in its own namespace; "+
				"share it with shareWith, and add a set here that asks for it with from",
			workload, use.Object, giver.Namespace, giver.Name), true
	}
	if !use.Object.IsSecret() {
		return report.Finding{}, false
	}
	if f, found := n.checkSpelling(workload, secret); found || len(n.sets) == 0 {
		return f, found
	}
	severity := report.Warning
	if n.isIncomplete || n.unseenWriter(secret, object) != "" || in.files.Scripts().ByWord[secret] != "" {
		severity = report.Note
	}
	return report.New(severity, reasonNotProvided,
		"%s reads %s, which nothing among the files provides; correct the name or, "+
			"if it comes from elsewhere, list it in a SecretSet with source: External", workload, use.Object), true
}

// checkSpelling reports a Secret that nothing provides, if it is all but the name of one that concerns a database.
func (n *namespace) checkSpelling(workload, secret string) (_ report.Finding, found bool) {
	if len(n.input.databases) == 0 && len(n.sets) == 0 {
		return report.Finding{}, false
	}
	meant, isNear := n.misnamed(secret)
	if !isNear || meant.Kind == nearname.Affix || !n.concernsDatabase(meant) ||
		!meant.isUnread && n.input.files.Scripts().ByWord[secret] != "" {
		return report.Finding{}, false
	}
	return report.New(report.Warning, reasonNotProvided,
		"%s reads Secret %s, which nothing among the files provides, but %s", workload, secret, meant), true
}

// secretField matches the values of a chart that name a Secret.
var secretField = regexp.MustCompile(`(?i)(secret(Name|Ref\.name|KeyRef\.name)?)$`)

// checkValues finds typos in the names that a HelmRelease gives its chart. Any other name may be the chart's own.
func (n *namespace) checkValues(release *manifest.Object, name string) (findings []report.Finding) {
	if target, _ := mapping(release, "spec")["targetNamespace"].(string); target != "" {
		n = n.input.namespace(target)
	}
	for _, secret := range secretsIn(mapping(release, "spec", "values"), "") {
		if _, isProvided := n.input.provided(n, reader.Secret(secret), maxCopies); isProvided {
			continue
		}
		if f, found := n.checkSpelling(name, secret); found {
			findings = append(findings, f.At(release.File, release.LineOf(secret, "spec.values")))
		}
	}
	return findings
}

// secretsIn returns the names in a chart's values. field is the path that leads to them.
func secretsIn(values any, field string) (names []string) {
	switch values := values.(type) {
	case string:
		// A field such as clientSecret may have the secret itself, so nothing but a near match may be shown.
		if secretField.MatchString(field) && len(validation.IsDNS1123Subdomain(values)) == 0 {
			return []string{values}
		}
	case []any:
		for _, item := range values {
			names = append(names, secretsIn(item, field)...)
		}
	case map[string]any:
		for key, value := range values {
			names = append(names, secretsIn(value, field[strings.LastIndex(field, ".")+1:]+"."+key)...)
		}
	}
	return names
}
