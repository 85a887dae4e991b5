package gitops

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const argoNamespace = "argocd"

type application struct {
	Spec struct {
		Source struct {
			Path      string `json:"path"`
			Kustomize struct {
				Images []string `json:"images"`
			} `json:"kustomize"`
		} `json:"source"`
		SyncPolicy struct {
			SyncOptions []string `json:"syncOptions"`
			Retry       struct {
				Limit   int `json:"limit"`
				Backoff struct {
					Duration    metav1.Duration `json:"duration"`
					Factor      int             `json:"factor"`
					MaxDuration metav1.Duration `json:"maxDuration"`
				} `json:"backoff"`
			} `json:"retry"`
		} `json:"syncPolicy"`
	} `json:"spec"`
}

func (a application) images() (images []kustomize.Image) {
	for _, override := range a.Spec.Source.Kustomize.Images {
		name, replacement, _ := strings.Cut(override, "=")
		newName, newTag, _ := strings.Cut(replacement, ":")
		images = append(images, kustomize.Image{Name: name, NewName: newName, NewTag: newTag})
	}
	return images
}

// argoCD stands in for Argo CD's application controller. It syncs each Application once, a wave at
// a time, and moves only when a spec calls advance. It neither prunes nor self-heals.
type argoCD struct {
	repo   repository
	checks healthChecks
	syncs  map[string]*operation
	// paused names an Application that is left alone.
	paused string
}

// operation is the sync of one Application.
type operation struct {
	waves   [][]*unstructured.Unstructured
	applied []*unstructured.Unstructured
}

// startArgoCD runs the commands of docs/guides/argocd.md, and takes its health checks from the cluster.
func startArgoCD(repo repository) *argoCD {
	GinkgoHelper()
	DeferCleanup(func() { kubectl("delete", "applications,configmaps", "--all", "-n", argoNamespace) })
	const installed = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"argocd-cm"},"data":{"admin.enabled":"false"}}`
	must.Get(kube.Kubectl(ctx, installed, "apply", "-n", argoNamespace, "-f", "-"))
	Expect(repo.documented("guides/argocd.md").Run()).To(Succeed())
	settings := as[corev1.ConfigMap](find("v1", "ConfigMap", client.ObjectKey{Namespace: argoNamespace, Name: "argocd-cm"}))
	return &argoCD{repo: repo, checks: settings.Data, syncs: map[string]*operation{}}
}

// advance takes every sync one step on, and returns the health of each Application. Any Degraded
// object fails the spec, since it would cost a real sync one of its retries.
func (a *argoCD) advance() map[string]health {
	GinkgoHelper()
	all := map[string]health{}
	for _, app := range list("argoproj.io/v1alpha1", "Application", argoNamespace) {
		name := app.GetName()
		if name == a.paused {
			continue
		}
		if a.syncs[name] == nil {
			spec := as[application](&app)
			a.syncs[name] = &operation{waves: byWave(a.repo.build(spec.Spec.Source.Path, spec.images()...))}
		}
		all[name] = a.step(a.syncs[name])
		Expect(all[name]).NotTo(haveHealth(degraded), name)

		synced := "OutOfSync"
		if len(a.syncs[name].waves) == 0 {
			synced = "Synced"
		}
		before := app.DeepCopy()
		app.Object["status"] = map[string]any{"health": all[name], "sync": map[string]string{"status": synced}}
		Expect(kube.Client.Patch(ctx, &app, client.MergeFrom(before))).To(Succeed())
	}
	return all
}

// step applies the next wave if all that came before is healthy.
func (a *argoCD) step(op *operation) health {
	GinkgoHelper()
	if worst := a.worst(op.applied); worst.Status != healthy || len(op.waves) == 0 {
		return worst
	}
	for _, object := range op.waves[0] {
		err := kube.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("argocd-controller"), client.ForceOwnership)
		if err != nil {
			return health{"Missing", err.Error()}
		}
	}
	op.applied, op.waves = append(op.applied, op.waves[0]...), op.waves[1:]
	return health{progressing, "applied a wave"}
}

func (a *argoCD) worst(objects []*unstructured.Unstructured) health {
	GinkgoHelper()
	worst := health{Status: healthy}
	for _, object := range objects {
		found := a.assess(find(object.GetAPIVersion(), object.GetKind(), client.ObjectKeyFromObject(object)))
		if found.Status != healthy && worst.Status != degraded {
			worst = health{found.Status, worst.Message + object.GetKind() + " " + object.GetName() + ": " + found.Message + "\n"}
		}
	}
	return worst
}

// assess passes a kind with no check at once, as Argo CD does. kstatus stands in for the built-in
// check of a Deployment. That of a Certificate is left out, so that only the SecretSet holds a wave.
func (a *argoCD) assess(live *unstructured.Unstructured) health {
	GinkgoHelper()
	if a.checks.script(live) != "" {
		return a.checks.assess(live)
	}
	if live.GetKind() == "Deployment" {
		if result := must.Get(status.Compute(live)); result.Status != status.CurrentStatus {
			return health{progressing, result.Message}
		}
	}
	return health{Status: healthy}
}

// byWave groups objects by wave. Within one, Namespaces come first.
func byWave(objects []*unstructured.Unstructured) (ordered [][]*unstructured.Unstructured) {
	GinkgoHelper()
	waves := map[int][]*unstructured.Unstructured{}
	for _, object := range objects {
		wave := must.Get(strconv.Atoi(cmp.Or(object.GetAnnotations()["argocd.argoproj.io/sync-wave"], "0")))
		if object.GetKind() == "Namespace" {
			waves[wave] = slices.Insert(waves[wave], 0, object)
		} else {
			waves[wave] = append(waves[wave], object)
		}
	}
	for _, wave := range slices.Sorted(maps.Keys(waves)) {
		ordered = append(ordered, waves[wave])
	}
	return ordered
}
