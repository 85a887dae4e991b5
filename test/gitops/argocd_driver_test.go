package gitops

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// argoNamespace is also the name of Argo CD's ServiceAccount.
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
	Status applicationStatus `json:"status"`
}

type applicationStatus struct {
	Health health `json:"health"`
	Sync   struct {
		Status string `json:"status"`
	} `json:"sync"`
	Resources      []resourceStatus `json:"resources"`
	OperationState operationState   `json:"operationState"`
}

type resourceStatus struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	SyncWave  int    `json:"syncWave"`
	Health    health `json:"health"`
}

type operationState struct {
	Phase      string `json:"phase"`
	Message    string `json:"message"`
	RetryCount int    `json:"retryCount"`
}

// argoCD is the real one or its stand-in. Both report in the status of the Applications.
type argoCD struct {
	syncer interface {
		// push commits the files as they are.
		push()
		// step takes a stand-in's syncs one step on.
		step()
	}
}

// startArgoCD installs Argo CD with no Application, and with a setting of the user's own.
func startArgoCD(repo repository) argoCD {
	GinkgoHelper()
	DeferCleanup(func() { kubectl("delete", "applications,configmaps", "--all", "-n", argoNamespace) })
	const installed = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"argocd-cm"},"data":{"admin.enabled":"false"}}`
	kubeconfig := must.Get(kube.AddAdmin(ctx, argoNamespace))
	must.Get(kube.Kubectl(ctx, installed, "apply", "-n", argoNamespace, "-f", "-"))
	if realArgoCD.isSet() {
		return argoCD{startArgoControllers(repo, kubeconfig)}
	}
	return argoCD{newArgoStandIn(repo, kubeconfig)}
}

func (a argoCD) push() { a.syncer.push() }

func (a argoCD) statuses() map[string]applicationStatus {
	GinkgoHelper()
	a.syncer.step()
	all := map[string]applicationStatus{}
	for _, app := range list("argoproj.io/v1alpha1", "Application", argoNamespace) {
		all[app.GetName()] = as[application](&app).Status
	}
	return all
}

// advance returns the health of each Application, with the messages of its sync and of all that is
// not healthy. One whose sync has not ended is not healthy yet. A Degraded set or database fails the
// spec, since it costs a sync one of its retries.
func (a argoCD) advance() map[string]health {
	GinkgoHelper()
	all := map[string]health{}
	for name, status := range a.statuses() {
		summary := health{status.Health.Status, status.OperationState.Message}
		if summary.Status == healthy && (status.Sync.Status != "Synced" || status.OperationState.Phase == "Running") {
			summary.Status = progressing
		}
		for _, resource := range status.Resources {
			// The real check calls a Certificate so between two of cert-manager's writes, and its Application follows.
			if !realArgoCD.isSet() || (resource.Kind != "Certificate" && resource.Kind != "Application") {
				Expect(resource.Health).NotTo(haveHealth(degraded), "%s %s", resource.Kind, resource.Name)
			}
			if resource.Health.Status != "" && resource.Health.Status != healthy {
				summary.Message += fmt.Sprintf("\n%s %s is %s: %s", resource.Kind, resource.Name, resource.Health.Status, resource.Health.Message)
			}
		}
		all[name] = summary
	}
	return all
}
