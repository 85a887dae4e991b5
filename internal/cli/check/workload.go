package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/pkg/finding"
)

// reasonNotProvided is for a Secret, or a key, that a workload reads and that nothing will provide.
const reasonNotProvided = "NotProvided"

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
	n, path := in.namespace(object.GetNamespace()), podSpecs[object.GroupKind()]
	name := nameOf(object)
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
	if use.Optional || repository.HasPlaceholder(secret) {
		return report.Finding{}, false
	}
	if _, isProvided := in.provided(n, use.Object, maxCopies); isProvided {
		_, isEntry := n.provisions[use.Object]
		f, found := n.checkKeys(workload, use)
		return f, found && (isEntry || len(n.sets) > 0)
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
	if f, found := n.checkSpelling(object, secret); found || len(n.sets) == 0 {
		return f, found
	}
	severity := report.Warning
	if n.isIncomplete || n.mayComeUnseen(secret, object) {
		severity = report.Note
	}
	return report.New(severity, reasonNotProvided,
		"%s reads %s, which nothing among the files provides; correct the name or, "+
			"if it comes from elsewhere, list it in a SecretSet with source: External", workload, use.Object), true
}

// checkKeys reports those that someone reads of an object, and that it will not have.
func (n *namespace) checkKeys(who string, use reader.Use) (_ report.Finding, found bool) {
	provided, _ := n.input.provided(n, use.Object, maxCopies)
	if provided == nil {
		return n.checkKeySpelling(who, use)
	}
	missing := slices.DeleteFunc(slices.Clone(use.Keys), func(key string) bool {
		return provided.Has(key) || repository.HasPlaceholder(key)
	})
	return report.Errorf(reasonNotProvided,
		"%s reads %.300s of %s, which will have only %.300s; correct the key, or add it where that is written",
		who, finding.List(missing), use.Object, finding.List(sets.List(provided))), len(missing) > 0
}
