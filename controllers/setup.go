// Package controllers reads the cluster, calls the pure packages, and writes what they decide.
//
// There are three reconcilers. One looks after a SecretSet: its store, its Secrets and its status.
// One looks after a Namespace: the gate's annotations, and the nudge of released databases. One
// deletes what a deleted set made, if it asked for that. The first tells the others through the store.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// +kubebuilder:rbac:groups=certlatch.io,resources=secretsets,verbs=list;watch
// +kubebuilder:rbac:groups=certlatch.io,resources=secretsets/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch;patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,verbs=list;watch

// For the metrics endpoint to check who asks:
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

const (
	// Workers is how many sets are looked after at once.
	Workers          = 8
	reconcileTimeout = 2 * time.Minute
)

// Settings are what the administrator decides for every set.
type Settings struct {
	Issuers backend.Policy
	// ShareWithoutPolicy turns shareWith and metadata on although no policy checks their authors.
	ShareWithoutPolicy bool
	// ReloadTime is how long a pod that reloads may take over a change.
	ReloadTime time.Duration
	// Build differs between any two programs, so that an upgrade looks at every set afresh.
	Build uint32
}

// NewManager returns a manager that runs certlatch's controllers. It sets the scheme, the cache's
// transform and the field manager, and takes the rest from options. Cache.DefaultNamespaces limits it
// to those namespaces.
func NewManager(
	ctx context.Context, config *rest.Config, options manager.Options, settings Settings,
) (manager.Manager, error) {
	if err := settings.Issuers.Validate(); err != nil {
		return nil, err
	}

	options.Scheme = runtime.NewScheme()
	if err := errors.Join(
		clientgoscheme.AddToScheme(options.Scheme),
		apiextensionsv1.AddToScheme(options.Scheme),
		v1alpha1.AddToScheme(options.Scheme),
	); err != nil {
		return nil, err
	}
	options.Cache.DefaultTransform = trim
	options.Cache.ByObject = map[client.Object]cache.ByObject{}
	for _, kind := range []schema.GroupVersionKind{secretKind, configMapKind, accountKind} {
		options.Cache.ByObject[metadataOf(kind)] = cache.ByObject{Transform: trimToName}
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	options.Cache.NewInformer = informerMaker{len(options.Cache.DefaultNamespaces) > 0, core.RESTClient()}.newInformer
	// The policies know certlatch's own writes by this name, whatever the binary is called.
	options.Client.FieldOwner = ownership.FieldManager
	options.Controller.MaxConcurrentReconciles = Workers
	options.Controller.ReconciliationTimeout = reconcileTimeout

	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("%w; is the SecretSet CRD installed?", err)
	}
	c := newCluster(mgr)
	return mgr, errors.Join(
		mgr.Add(c.metrics),
		addSecretSetController(mgr, c, settings, options.Cache.DefaultNamespaces),
		addGateController(mgr, c, options.Cache.DefaultNamespaces),
		addSweeper(mgr, c),
		c.kinds.followCRDs(mgr),
	)
}
