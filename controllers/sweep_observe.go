package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/sweep"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=list
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=list
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=list

const sweepPage = 250

// decide reads everything live: a deletion cannot be undone.
func (r *sweeper) decide(ctx context.Context, secret *corev1.Secret) (sweep.Plan, error) {
	facts := &sweep.Facts{Store: openForSweep(secret)}
	if err := r.observeSets(ctx, facts); err != nil || facts.CRD == "" {
		return sweep.Plan{}, err
	}
	type step = func(context.Context, *sweep.Facts) error
	for _, step := range []step{r.observeStores, r.observeMaterial, r.observeDatabases, r.observeWorkloads} {
		if err := step(ctx, facts); err != nil {
			return sweep.Plan{}, err
		}
	}
	if decided := sweep.Decide(facts); len(decided.Delete) == 0 {
		return decided, nil
	}
	// Only now is it worth listing the whole cluster's volumes. The sets come last, to be the freshest.
	for _, step := range []step{r.observeVolumes, r.observeSets} {
		if err := step(ctx, facts); err != nil {
			return sweep.Plan{}, err
		}
	}
	return sweep.Decide(facts), nil
}

func openForSweep(secret *corev1.Secret) sweep.Store {
	// A store that cannot be opened has no content, and the plan says what follows from that.
	content, _ := store.Decode(secret)
	return sweep.Store{Secret: secret, Content: content}
}

// observeSets reads the CRD after the sets, so that it explains any that an uninstall has removed.
func (r *sweeper) observeSets(ctx context.Context, facts *sweep.Facts) (err error) {
	sets, unlisted := listSets(ctx, r.live, client.InNamespace(facts.Store.Secret.Namespace))
	facts.Sets = sets
	facts.CRD, err = installation(ctx, r.live)
	if facts.CRD != "" && unlisted != nil {
		return fmt.Errorf("listing each SecretSet: %w", unlisted)
	}
	return err
}

func (r *sweeper) observeStores(ctx context.Context, facts *sweep.Facts) error {
	namespace, own := facts.Store.Secret.Namespace, store.Summarize(facts.Store.Secret)
	marked, err := listMetadata(ctx, r.live, secretKind, client.InNamespace(namespace),
		client.HasLabels{v1alpha1.SetLabel})
	if err != nil {
		return fmt.Errorf("listing the stores: %w", err)
	}
	var related []string
	for i := range marked {
		other := store.Summarize(&marked[i])
		if other.Database != "" {
			facts.Served = append(facts.Served, other.Database)
		}
		if sweep.Related(own, other) {
			related = append(related, other.Name)
		}
	}
	secrets, err := readAll[corev1.Secret](ctx, r.live, namespace, related)
	for _, name := range related {
		if secret := secrets[name]; secret != nil {
			facts.Others = append(facts.Others, openForSweep(secret))
		}
	}
	return err
}

func (r *sweeper) observeMaterial(ctx context.Context, facts *sweep.Facts) (err error) {
	if facts.Store.Content == nil {
		return nil
	}
	// Only what the store has a copy of can be deleted, so this reads no Secret that is others'.
	records := maps.Clone(facts.Store.Content.Secrets)
	maps.DeleteFunc(records, func(_ string, record *store.Record) bool { return !record.History.Ours() })
	namespace, bundle := facts.Store.Secret.Namespace, store.DeletionOf(facts.Store.Secret).TrustBundle
	facts.Secrets, err = readAll[corev1.Secret](ctx, r.live, namespace, slices.Collect(maps.Keys(records)))
	if err != nil {
		return err
	}
	bundles, err := readAll[corev1.ConfigMap](ctx, r.live, namespace, []string{bundle})
	facts.TrustBundle = bundles[bundle]
	return err
}

func (r *sweeper) observeDatabases(ctx context.Context, facts *sweep.Facts) (err error) {
	namespace := facts.Store.Secret.Namespace
	for _, p := range profile.All() {
		databases, err := snapshot.ReadAll(ctx, r.kinds.in(r.live, namespace), p)
		if err != nil {
			return err
		}
		facts.Databases = append(facts.Databases, databases...)
	}
	if facts.Claims, err = listMetadata(ctx, r.live, volumeKind, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("listing each PersistentVolumeClaim: %w", err)
	}
	return nil
}

// observeWorkloads reads the controllers of pods too, since they may have none at the moment.
func (r *sweeper) observeWorkloads(ctx context.Context, facts *sweep.Facts) error {
	add := func(kind string, object client.Object, pod *corev1.PodSpec) {
		facts.Workloads = append(facts.Workloads, sweep.WorkloadOf(kind, object, pod))
	}
	visit := func(item runtime.Object) {
		switch w := item.(type) {
		case *appsv1.StatefulSet:
			add("StatefulSet", w, &w.Spec.Template.Spec)
		case *appsv1.Deployment:
			add("Deployment", w, &w.Spec.Template.Spec)
		case *appsv1.DaemonSet:
			add("DaemonSet", w, &w.Spec.Template.Spec)
		case *batchv1.CronJob:
			add("CronJob", w, &w.Spec.JobTemplate.Spec.Template.Spec)
		case *corev1.Pod:
			if !reader.HasEnded(w) {
				add("Pod", w, &w.Spec)
			}
		}
	}
	for _, list := range []client.ObjectList{
		&appsv1.StatefulSetList{}, &appsv1.DeploymentList{}, &appsv1.DaemonSetList{},
		&batchv1.CronJobList{}, &corev1.PodList{},
	} {
		if err := r.eachItem(ctx, list, facts.Store.Secret.Namespace, visit); err != nil {
			return fmt.Errorf("listing the workloads: %w", err)
		}
	}
	return nil
}

func (r *sweeper) observeVolumes(ctx context.Context, facts *sweep.Facts) error {
	if err := r.eachItem(ctx, &corev1.PersistentVolumeList{}, "", func(item runtime.Object) {
		volume := item.(*corev1.PersistentVolume)
		if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace == facts.Store.Secret.Namespace {
			facts.Volumes = append(facts.Volumes, sweep.Volume{Name: volume.Name, Claim: claim.Name})
		}
	}); err != nil {
		return fmt.Errorf("listing each PersistentVolume: %w", err)
	}
	return nil
}

// eachItem visits the objects of a kind a page at a time. empty is an empty list of them.
func (r *sweeper) eachItem(
	ctx context.Context, empty client.ObjectList, namespace string, visit func(runtime.Object),
) error {
	for next := ""; ; {
		page := empty.DeepCopyObject().(client.ObjectList)
		err := r.live.List(ctx, page, client.InNamespace(namespace), client.Limit(sweepPage), client.Continue(next))
		if err != nil {
			return err
		}
		items, err := meta.ExtractList(page)
		for _, item := range items {
			visit(item)
		}
		next = page.GetContinue()
		if next == "" || err != nil {
			return err
		}
	}
}
