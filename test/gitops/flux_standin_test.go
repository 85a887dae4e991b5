package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/statusreaders"
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/google/cel-go/cel"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// fluxStandIn stands in for kustomize-controller, around Flux's own library for applying, pruning
// and waiting. Each of its steps counts as ten seconds, and it retries with no pause.
type fluxStandIn struct {
	repo     repository
	client   client.Client
	clock    time.Time
	revision int
	last     map[string]*reconciliation
}

// reconciliation is the latest of one Kustomization.
type reconciliation struct {
	revision  int
	outcome   string
	inventory []*unstructured.Unstructured
	// waitsUntil is when the health checks time out. Until they end, no commit is taken.
	waitsUntil time.Time
}

func newFluxStandIn(repo repository, kubeconfig string) *fluxStandIn {
	return &fluxStandIn{repo: repo, client: must.Get(cluster.Connect(kubeconfig)), clock: time.Now(), last: map[string]*reconciliation{}}
}

func (f *fluxStandIn) now() time.Time { return f.clock }

func (f *fluxStandIn) push() { f.revision++ }

func (f *fluxStandIn) advance() map[string]string {
	GinkgoHelper()
	f.clock = f.clock.Add(10 * time.Second)
	outcomes := map[string]string{}
	for _, k := range kustomizations() {
		name := k.Metadata.Name
		if f.last[name] == nil {
			f.last[name] = &reconciliation{}
		}
		if f.outcome(name) != reconciled {
			f.last[name].outcome = reconciled
			if err := f.reconcile(k, f.last[name]); err != nil {
				f.last[name].outcome = err.Error()
			}
		}
		outcomes[name] = f.outcome(name)
	}
	return outcomes
}

func (f *fluxStandIn) outcome(name string) string {
	if last := f.last[name]; last != nil && last.revision == f.revision {
		return last.outcome
	}
	return behind
}

func (f *fluxStandIn) reconcile(k kustomization, r *reconciliation) error {
	GinkgoHelper()
	manager := k.manager(f.client)
	if !f.clock.Before(r.waitsUntil) {
		r.revision = f.revision
		if err := f.apply(k, r, manager); err != nil || !k.Spec.Wait {
			return err
		}
		r.waitsUntil = f.clock.Add(max(k.Spec.Timeout.Duration, 30*time.Second))
	}
	// Flux says why it waits only once the timeout has passed. Here every step does.
	err := manager.Wait(r.inventory, ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: 500 * time.Millisecond, FailFast: true})
	if err == nil || strings.HasPrefix(err.Error(), "failed early") {
		r.waitsUntil = time.Time{}
	}
	return err
}

func (f *fluxStandIn) apply(k kustomization, r *reconciliation, manager *ssa.ResourceManager) error {
	GinkgoHelper()
	source := client.ObjectKey{Namespace: fluxNamespace, Name: k.Spec.SourceRef.Name}
	Expect(find("source.toolkit.fluxcd.io/v1", k.Spec.SourceRef.Kind, source)).NotTo(BeNil())
	for _, dependency := range k.Spec.DependsOn {
		if f.outcome(dependency.Name) != reconciled {
			return fmt.Errorf("dependency '%s/%s' is not ready", fluxNamespace, dependency.Name)
		}
	}

	objects := f.repo.build(k.Spec.Path, k.Spec.Images...)
	Expect(normalize.UnstructuredList(objects)).To(Succeed())
	manager.SetOwnerLabels(objects, k.Metadata.Name, fluxNamespace)
	if _, err := manager.ApplyAllStaged(ctx, objects, k.applyOptions()); err != nil {
		return err
	}
	if k.Spec.Prune {
		keep := object.UnstructuredSetToObjMetadataSet(objects)
		stale := slices.DeleteFunc(r.inventory, func(old *unstructured.Unstructured) bool {
			return keep.Contains(object.UnstructuredToObjMetadata(old))
		})
		must.Get(manager.DeleteAll(ctx, stale, ssa.DeleteOptions{
			PropagationPolicy: metav1.DeletePropagationBackground,
			Inclusions:        manager.GetOwnerLabels(k.Metadata.Name, fluxNamespace),
			Exclusions:        map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"},
		}))
	}
	r.inventory = objects
	return nil
}

func (k kustomization) manager(c client.Client) *ssa.ResourceManager {
	mapper := c.RESTMapper()
	options := polling.Options{ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader)}
	for _, exprs := range k.Spec.HealthCheckExprs {
		options.CustomStatusReaders = append(options.CustomStatusReaders,
			kindReader{statusreaders.NewGenericStatusReader(mapper, exprs.evaluate), exprs.GroupVersionKind().GroupKind()})
	}
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	return ssa.NewResourceManager(c, polling.NewStatusPoller(c, mapper, options), owner)
}

func (k kustomization) applyOptions() ssa.ApplyOptions {
	options := ssa.DefaultApplyOptions()
	options.Force, options.WaitInterval = k.Spec.Force, 100*time.Millisecond
	// Flux takes over, and so removes, whatever kubectl wrote.
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	return options
}

// kindReader limits a status reader to one kind.
type kindReader struct {
	engine.StatusReader
	kind schema.GroupKind
}

func (r kindReader) Supports(kind schema.GroupKind) bool { return kind == r.kind }

type healthExprs struct {
	metav1.TypeMeta `json:",inline"`
	InProgress      string `json:"inProgress"`
	Failed          string `json:"failed"`
	Current         string `json:"current"`
}

// evaluate tries the expressions in Flux's order. Each top-level field of the object is a variable.
func (h healthExprs) evaluate(live *unstructured.Unstructured) (*status.Result, error) {
	if observed, found, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration"); found && observed != live.GetGeneration() {
		return &status.Result{Status: status.InProgressStatus}, nil
	}
	env := must.Get(cel.NewEnv(cel.OptionalTypes()))
	for _, check := range []struct {
		expression string
		verdict    status.Status
	}{{h.InProgress, status.InProgressStatus}, {h.Failed, status.FailedStatus}, {h.Current, status.CurrentStatus}} {
		ast, issues := env.Parse(cmp.Or(check.expression, "false"))
		if issues.Err() != nil {
			return nil, issues.Err()
		}
		value, _, err := must.Get(env.Program(ast)).Eval(live.Object)
		if err != nil {
			return nil, err
		}
		if value.Value() == true {
			return &status.Result{Status: check.verdict}, nil
		}
	}
	return &status.Result{Status: status.InProgressStatus}, nil
}
