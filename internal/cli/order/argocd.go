package order

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	waveAnnotation         = "argocd.argoproj.io/sync-wave"
	hookAnnotation         = "argocd.argoproj.io/hook"
	ignoreHealthAnnotation = "argocd.argoproj.io/ignore-healthcheck"
)

var applicationKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

type phase int

const (
	preSync phase = iota - 1
	sync
	postSync
)

func (p phase) String() string { return [...]string{"PreSync", "Sync", "PostSync"}[p-preSync] }

// phases are by the names of Argo CD's hooks, and of those of Helm that it takes for its own.
var phases = map[string]phase{
	"PreSync": preSync, "Sync": sync, "PostSync": postSync,
	"pre-install": preSync, "pre-upgrade": preSync, "post-install": postSync, "post-upgrade": postSync,
}

// application is what matters here of an Application.
type application struct {
	Spec struct {
		Destination struct {
			Server string `json:"server"`
			Name   string `json:"name"`
		} `json:"destination"`
	} `json:"spec"`
	Status struct {
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		Sync struct {
			Status string `json:"status"`
		} `json:"sync"`
		// Resources has all that is in git, applied or not.
		Resources      []applicationResource `json:"resources"`
		OperationState struct {
			SyncResult struct {
				// Resources has what the latest sync has got to.
				Resources []applicationResource `json:"resources"`
			} `json:"syncResult"`
		} `json:"operationState"`
	} `json:"status"`
}

type applicationResource struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	SyncWave        int    `json:"syncWave"`
	RequiresPruning bool   `json:"requiresPruning"`
	SyncPhase       string `json:"syncPhase"`
	HookPhase       string `json:"hookPhase"`
}

func (r applicationResource) ref() Ref {
	return NewRef(schema.GroupKind{Group: r.Group, Kind: r.Kind}, r.Namespace, r.Name)
}

// isLocal reports whether the Application deploys to the cluster that it is in.
func (a *application) isLocal() bool {
	to := a.Spec.Destination
	return slices.Contains([]string{"", "in-cluster", "https://kubernetes.default.svc"},
		cmp.Or(strings.TrimSuffix(to.Server, "/"), to.Name))
}

// live returns the deployer that the status describes.
func (a *application) live(ref Ref) *deployer {
	results := map[Ref]applicationResource{}
	for _, result := range a.Status.OperationState.SyncResult.Resources {
		results[result.ref()] = result
	}
	settled := a.Status.Health.Status == "Healthy" && a.Status.Sync.Status == "Synced"
	d := &deployer{Ref: ref}
	for _, resource := range a.Status.Resources {
		if resource.RequiresPruning {
			continue
		}
		result := results[resource.ref()]
		d.members = append(d.members, member{
			Ref:     resource.ref(),
			stage:   stage{phases[result.SyncPhase], resource.SyncWave},
			pending: resource.Status != "Synced",
			// A kind with no health check succeeds as soon as it is applied.
			holds: result.HookPhase != "Succeeded",
		})
		if !settled {
			d.awaits = append(d.awaits, awaited{Ref: resource.ref()})
		}
	}
	return d
}

// addManifest adds an object from git to an Application. Every kind is taken to have a health check.
func (d *deployer) addManifest(object Ref, annotations map[string]string) {
	at, isHook := stage{}, false
	if hooks := cmp.Or(annotations[hookAnnotation], annotations["helm.sh/hook"]); hooks != "" {
		var runs []phase
		for hook := range strings.SplitSeq(hooks, ",") {
			if p, known := phases[strings.TrimSpace(hook)]; known {
				runs = append(runs, p)
			}
		}
		if len(runs) == 0 {
			// It is skipped, or is for a failed sync or a deletion.
			return
		}
		at.phase, isHook = slices.Min(runs), true
	}
	for _, key := range []string{"helm.sh/hook-weight", waveAnnotation} {
		if wave, err := strconv.Atoi(annotations[key]); err == nil {
			at.wave = wave
		}
	}
	d.members = append(d.members, member{Ref: object, stage: at, pending: true, holds: true})
	if !isHook && annotations[ignoreHealthAnnotation] != "true" {
		d.awaits = append(d.awaits, awaited{Ref: object})
	}
}
