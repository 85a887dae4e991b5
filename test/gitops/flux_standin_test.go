package gitops

import (
	"fmt"
	"slices"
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
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const (
	fluxNamespace = "flux-system"
	// reconciled is the outcome of a Kustomization that is ready.
	reconciled = "Ready"
)

type reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type kustomization struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		SourceRef        reference         `json:"sourceRef"`
		Path             string            `json:"path"`
		Images           []kustomize.Image `json:"images"`
		DependsOn        []reference       `json:"dependsOn"`
		Prune            bool              `json:"prune"`
		Force            bool              `json:"force"`
		Wait             bool              `json:"wait"`
		HealthCheckExprs []healthExprs     `json:"healthCheckExprs"`
	} `json:"spec"`
}

// flux stands in for kustomize-controller, around Flux's own library for applying, pruning and
// waiting. It moves only when a spec calls advance.
type flux struct {
	repo      repository
	outcomes  map[string]string
	inventory map[string][]*unstructured.Unstructured
	// changes lists what has been created, changed or deleted since the last call of pull.
	changes []string
}

// startFlux runs the commands of docs/guides/flux.md.
func startFlux(repo repository) *flux {
	GinkgoHelper()
	DeferCleanup(func() { kubectl("delete", "kustomizations,gitrepositories", "--all", "-n", fluxNamespace) })
	Expect(repo.documented("guides/flux.md").Run()).To(Succeed())
	return &flux{repo: repo, outcomes: map[string]string{}, inventory: map[string][]*unstructured.Unstructured{}}
}

// pull makes every Kustomization due again, as a new commit does.
func (f *flux) pull() { f.outcomes, f.changes = map[string]string{}, nil }

// advance reconciles the Kustomizations that are not ready, and returns the outcome of each.
func (f *flux) advance() map[string]string {
	GinkgoHelper()
	for _, k := range list("kustomize.toolkit.fluxcd.io/v1", "Kustomization", fluxNamespace) {
		if name := k.GetName(); f.outcomes[name] != reconciled {
			f.outcomes[name] = reconciled
			if err := f.reconcile(as[kustomization](&k)); err != nil {
				f.outcomes[name] = err.Error()
			}
		}
	}
	return f.outcomes
}

func (f *flux) reconcile(k kustomization) error {
	GinkgoHelper()
	source := client.ObjectKey{Namespace: fluxNamespace, Name: k.Spec.SourceRef.Name}
	Expect(find("source.toolkit.fluxcd.io/v1", k.Spec.SourceRef.Kind, source)).NotTo(BeNil())
	for _, dependency := range k.Spec.DependsOn {
		if f.outcomes[dependency.Name] != reconciled {
			return fmt.Errorf("dependency %s is not ready", dependency.Name)
		}
	}

	manager := k.manager()
	objects := f.repo.build(k.Spec.Path, k.Spec.Images...)
	Expect(normalize.UnstructuredList(objects)).To(Succeed())
	manager.SetOwnerLabels(objects, k.Metadata.Name, fluxNamespace)
	applied, err := manager.ApplyAllStaged(ctx, objects, k.applyOptions())
	f.record(applied)
	if err != nil {
		return err
	}
	if k.Spec.Prune {
		f.prune(manager, k.Metadata.Name, objects)
	}
	f.inventory[k.Metadata.Name] = objects
	if !k.Spec.Wait {
		return nil
	}
	// The real timeout is minutes. Here the spec retries instead, and sees why the wait goes on.
	return manager.WaitForSet(applied.ToObjMetadataSet(), ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: 500 * time.Millisecond, FailFast: true})
}

func (f *flux) prune(manager *ssa.ResourceManager, name string, wanted []*unstructured.Unstructured) {
	GinkgoHelper()
	keep := object.UnstructuredSetToObjMetadataSet(wanted)
	stale := slices.DeleteFunc(f.inventory[name], func(old *unstructured.Unstructured) bool {
		return keep.Contains(object.UnstructuredToObjMetadata(old))
	})
	f.record(must.Get(manager.DeleteAll(ctx, stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        manager.GetOwnerLabels(name, fluxNamespace),
		Exclusions:        map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"},
	})))
}

func (f *flux) record(set *ssa.ChangeSet) {
	for _, entry := range set.Entries {
		if entry.Action != ssa.UnchangedAction {
			f.changes = append(f.changes, entry.String())
		}
	}
}

func (k kustomization) manager() *ssa.ResourceManager {
	mapper := kube.Client.RESTMapper()
	options := polling.Options{ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader)}
	for _, exprs := range k.Spec.HealthCheckExprs {
		options.CustomStatusReaders = append(options.CustomStatusReaders,
			kindReader{statusreaders.NewGenericStatusReader(mapper, exprs.evaluate), exprs.GroupVersionKind().GroupKind()})
	}
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	return ssa.NewResourceManager(kube.Client, polling.NewStatusPoller(kube.Client, mapper, options), owner)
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
	Failed          string `json:"failed"`
	Current         string `json:"current"`
}

// evaluate tries the expressions in Flux's order.
func (h healthExprs) evaluate(live *unstructured.Unstructured) (*status.Result, error) {
	env := must.Get(cel.NewEnv(cel.Variable("status", cel.DynType)))
	for _, check := range []struct {
		expression string
		verdict    status.Status
	}{{h.Failed, status.FailedStatus}, {h.Current, status.CurrentStatus}} {
		ast, issues := env.Compile(check.expression)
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
