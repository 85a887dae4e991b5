package gitops

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kustomize "sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	// fluxNamespace is also the name of Flux's ServiceAccount.
	fluxNamespace = "flux-system"
	// reconciled is the outcome of a Kustomization that is ready.
	reconciled = "Ready"
	// behind is that of one which has not taken the last commit.
	behind = "Behind"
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
		Timeout          metav1.Duration   `json:"timeout"`
		HealthCheckExprs []healthExprs     `json:"healthCheckExprs"`
	} `json:"spec"`
	Status struct {
		Conditions            []metav1.Condition `json:"conditions"`
		LastAttemptedRevision string             `json:"lastAttemptedRevision"`
		LastAppliedRevision   string             `json:"lastAppliedRevision"`
	} `json:"status"`
}

func kustomizations() (all []kustomization) {
	GinkgoHelper()
	for _, k := range list("kustomize.toolkit.fluxcd.io/v1", "Kustomization", fluxNamespace) {
		all = append(all, as[kustomization](&k))
	}
	return all
}

// flux is the real one or its stand-in.
type flux interface {
	// push commits the files as they are.
	push()
	// advance takes a stand-in one step on, and returns the outcome of each Kustomization.
	advance() map[string]string
	// now is the time by which it counts its timeouts.
	now() time.Time
}

// startFlux installs Flux with no Kustomization.
func startFlux(repo repository) flux {
	GinkgoHelper()
	// The controllers have stopped by then, and so do not prune certlatch itself.
	DeferCleanup(func() {
		for _, object := range slices.Concat(
			list("kustomize.toolkit.fluxcd.io/v1", "Kustomization", fluxNamespace),
			list("source.toolkit.fluxcd.io/v1", "GitRepository", fluxNamespace),
		) {
			Expect(kube.Client.Patch(ctx, &object, MergePatch("metadata: {finalizers: null}"))).To(Succeed())
			Expect(kube.Client.Delete(ctx, &object)).To(Succeed())
		}
	})
	kubeconfig := must.Get(kube.AddAdmin(ctx, fluxNamespace))
	if realFlux.isSet() {
		return startFluxControllers(repo, kubeconfig)
	}
	return newFluxStandIn(repo, kubeconfig)
}
