package gitops

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// argoStandIn stands in for Argo CD's application controller. It syncs each Application once for
// each commit, and retries with no pause. It neither prunes nor self-heals.
type argoStandIn struct {
	repo     repository
	client   client.Client
	revision int
	syncs    map[string]*operation
}

// operation is the sync of one Application.
type operation struct {
	operationState
	revision int
	waves    [][]*unstructured.Unstructured
	// started counts the waves that have been applied.
	started int
	// running are the objects of the last of them that are neither Healthy nor Degraded yet.
	running []*unstructured.Unstructured
	fault   error
}

func newArgoStandIn(repo repository, kubeconfig string) *argoStandIn {
	return &argoStandIn{repo: repo, client: must.Get(cluster.Connect(kubeconfig)), syncs: map[string]*operation{}}
}

func (a *argoStandIn) push() { a.revision++ }

func (a *argoStandIn) step() {
	GinkgoHelper()
	checks := installedChecks()
	for _, app := range list("argoproj.io/v1alpha1", "Application", argoNamespace) {
		op := a.syncs[app.GetName()]
		// A sync that is under way keeps its commit.
		if op == nil || op.Phase != "Running" && op.revision != a.revision {
			spec := as[application](&app)
			op = &operation{revision: a.revision, waves: byWave(a.repo.build(spec.Spec.Source.Path, spec.images()...))}
			op.Phase, a.syncs[app.GetName()] = "Running", op
		}
		if op.Phase == "Running" {
			a.sync(op, checks)
		}
		before := app.DeepCopy()
		app.Object["status"] = op.status(checks)
		Expect(a.client.Patch(ctx, &app, client.MergeFrom(before))).To(Succeed())
	}
}

// sync waits for a wave, or applies the next. As in Argo CD, a failure counts only once the rest of
// its wave has settled, and a sync of a single wave waits for nothing.
func (a *argoStandIn) sync(op *operation, checks healthChecks) {
	GinkgoHelper()
	op.running = slices.DeleteFunc(op.running, func(object *unstructured.Unstructured) bool {
		found := checks.assessLive(object)
		if found.Status == degraded {
			op.fault = errors.New(found.Message)
		}
		return found.Status == "" || found.Status == healthy || found.Status == degraded
	})
	switch {
	case len(op.running) > 0 && len(op.waves) > 1:
	case op.fault != nil:
		op.RetryCount++
		op.Message, op.started, op.running, op.fault = op.fault.Error(), 0, nil, nil
	default:
		for _, object := range op.waves[op.started] {
			err := a.put(object.DeepCopy())
			if op.fault = errors.Join(op.fault, err); err == nil {
				op.running = append(op.running, object)
			}
		}
		if op.started++; op.started == len(op.waves) && op.fault == nil {
			op.Phase, op.Message = "Succeeded", ""
		}
	}
}

// put applies an object or, as its sync options ask, replaces it or deletes it first.
func (a *argoStandIn) put(object *unstructured.Unstructured) error {
	const owner = client.FieldOwner("argocd-controller")
	options := object.GetAnnotations()["argocd.argoproj.io/sync-options"]
	switch {
	case !strings.Contains(options, "Replace=true"):
		return a.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), owner, client.ForceOwnership)
	case find(object.GetAPIVersion(), object.GetKind(), client.ObjectKeyFromObject(object)) == nil:
		return a.client.Create(ctx, object, owner)
	case strings.Contains(options, "Force=true"):
		return errors.Join(a.client.Delete(ctx, object.DeepCopy()), a.client.Create(ctx, object, owner))
	}
	return a.client.Update(ctx, object, owner)
}

// status gives an Application the worst health of the objects that exist.
func (op *operation) status(checks healthChecks) applicationStatus {
	GinkgoHelper()
	bestFirst := []string{missing, healthy, suspended, progressing, degraded}
	report := applicationStatus{Health: health{Status: missing}, OperationState: op.operationState}
	report.Sync.Status = "Synced"
	for _, object := range slices.Concat(op.waves...) {
		found := checks.assessLive(object)
		resource := resourceStatus{
			Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
			Status: "Synced", SyncWave: waveOf(object), Health: found,
		}
		if found.Status == missing {
			resource.Status, report.Sync.Status = "OutOfSync", "OutOfSync"
		}
		report.Resources = append(report.Resources, resource)
		if status := cmp.Or(found.Status, healthy); slices.Index(bestFirst, status) > slices.Index(bestFirst, report.Health.Status) {
			report.Health.Status = status
		}
	}
	return report
}

func installedChecks() healthChecks {
	GinkgoHelper()
	return as[corev1.ConfigMap](find("v1", "ConfigMap", client.ObjectKey{Namespace: argoNamespace, Name: "argocd-cm"})).Data
}

// assessLive gives no status for a kind with no check. kstatus stands in for Argo CD's own checks.
func (c healthChecks) assessLive(object *unstructured.Unstructured) health {
	GinkgoHelper()
	live := find(object.GetAPIVersion(), object.GetKind(), client.ObjectKeyFromObject(object))
	switch {
	case live == nil:
		return health{Status: missing}
	case c.script(live) != "":
		return c.assess(live)
	case !slices.Contains([]string{"Certificate", "Deployment"}, live.GetKind()):
		return health{}
	}
	if result := must.Get(status.Compute(live)); result.Status != status.CurrentStatus || live.Object["status"] == nil {
		return health{progressing, result.Message}
	}
	return health{Status: healthy}
}

func (a application) images() (images []kustomize.Image) {
	for _, override := range a.Spec.Source.Kustomize.Images {
		name, replacement, _ := strings.Cut(override, "=")
		newName, newTag, _ := strings.Cut(replacement, ":")
		images = append(images, kustomize.Image{Name: name, NewName: newName, NewTag: newTag})
	}
	return images
}

func waveOf(object *unstructured.Unstructured) int {
	return must.Get(strconv.Atoi(cmp.Or(object.GetAnnotations()["argocd.argoproj.io/sync-wave"], "0")))
}

// byWave groups objects by wave. Within one, Namespaces come first.
func byWave(objects []*unstructured.Unstructured) (ordered [][]*unstructured.Unstructured) {
	GinkgoHelper()
	waves := map[int][]*unstructured.Unstructured{}
	for _, object := range objects {
		wave := waveOf(object)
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
