package order

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	helmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)

// fluxResource is what matters here of a Kustomization or a HelmRelease.
type fluxResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// KubeConfig is set if it deploys to another cluster.
		KubeConfig       *struct{}       `json:"kubeConfig"`
		DependsOn        []fluxReference `json:"dependsOn"`
		Wait             bool            `json:"wait"`
		HealthChecks     []fluxReference `json:"healthChecks"`
		HealthCheckExprs []fluxReference `json:"healthCheckExprs"`
		Install          struct {
			DisableWait bool `json:"disableWait"`
		} `json:"install"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
		Inventory          struct {
			Entries []struct {
				ID string `json:"id"`
			} `json:"entries"`
		} `json:"inventory"`
	} `json:"status"`
}

type fluxReference struct {
	metav1.TypeMeta `json:",inline"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	ReadyExpr       string `json:"readyExpr"`
}

func (r fluxReference) ref() Ref {
	return NewRef(r.GroupVersionKind().GroupKind(), r.Namespace, r.Name)
}

// labelledOwners returns the deployers that Flux has named in an object's labels.
func labelledOwners(labels map[string]string) (owners []Ref) {
	for _, kind := range []schema.GroupKind{kustomizationKind, helmReleaseKind} {
		if name := labels[kind.Group+"/name"]; name != "" {
			owners = append(owners, Ref{kind, labels[kind.Group+"/namespace"], name})
		}
	}
	return owners
}

func (f *fluxResource) ref() Ref { return Ref{f.GroupVersionKind().GroupKind(), f.Namespace, f.Name} }

// deployer returns what the spec makes of the objects that it applies.
func (f *fluxResource) deployer(objects []Ref) *deployer {
	d := &deployer{Ref: f.ref()}
	for _, dependency := range f.Spec.DependsOn {
		// An expression replaces the wait for the condition Ready, unless it asks for that itself.
		if dependency.ReadyExpr == "" || strings.Contains(dependency.ReadyExpr, "Ready") {
			namespace := cmp.Or(dependency.Namespace, f.Namespace)
			d.dependsOn = append(d.dependsOn, Ref{d.GroupKind, namespace, dependency.Name})
		}
	}
	for _, object := range objects {
		d.members = append(d.members, member{Ref: object, pending: true})
	}
	if !f.Spec.Wait && (d.GroupKind != helmReleaseKind || f.Spec.Install.DisableWait) {
		objects = f.checked()
	}
	for _, object := range objects {
		d.awaits = append(d.awaits, awaited{Ref: object})
	}
	return d
}

func (f *fluxResource) checked() (objects []Ref) {
	for _, check := range f.Spec.HealthChecks {
		objects = append(objects, check.ref())
	}
	return objects
}

// live returns the deployer as it is in a cluster. labelled are objects whose labels name it.
func (f *fluxResource) live(labelled []Ref) *deployer {
	if f.Status.ObservedGeneration == f.Generation && meta.IsStatusConditionTrue(f.Status.Conditions, "Ready") {
		return &deployer{Ref: f.ref()}
	}
	// The inventory has only what was applied before, but a health check may tell of more.
	objects := slices.Concat(labelled, f.checked())
	for _, entry := range f.Status.Inventory.Entries {
		if id := strings.Split(entry.ID, "_"); len(id) == 4 {
			objects = append(objects, NewRef(schema.GroupKind{Group: id[2], Kind: id[3]}, id[0], id[1]))
		}
	}
	d := f.deployer(objects)
	d.opaque = true
	return d
}

// judges reports whether Flux can tell that an object of a kind is held. The databases that are not
// listed have no condition Ready by then, so without an expression it takes them for healthy.
func (f *fluxResource) judges(kind schema.GroupKind) bool {
	hasExpression := slices.ContainsFunc(f.Spec.HealthCheckExprs, func(e fluxReference) bool {
		return e.GroupVersionKind().Group == kind.Group && cmp.Or(e.Kind, kind.Kind) == kind.Kind
	})
	showsHealth := slices.Contains([]string{"SecretSet", "StatefulSet", "Cluster"}, kind.Kind)
	return hasExpression || showsHealth || isDeployer(kind)
}
