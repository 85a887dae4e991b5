package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// evidence is everything that a diagnosis depends on.
type evidence struct {
	*snapshot.Objects
	name   string
	labels map[string]string

	cases         []review.Case
	pods          []corev1.Pod
	volumes       []corev1.PersistentVolumeClaim
	workloads     []appsv1.StatefulSet
	events        eventIndex
	controller    []appsv1.Deployment
	clientConfigs []clientConfig
	probes        []probe
	// circles are by the case's set, which may be a stand-in.
	circles map[*v1alpha1.SecretSet][]order.Circle

	// noNamespace and noAPI are set if the Namespace, or the SecretSet's CRD, is known to be absent.
	noNamespace, noAPI bool
	// unread has what could not be read, with the cause. Nothing is concluded from its absence.
	unread map[string]error
}

// What may be unread, as the report calls it.
const (
	theNamespace     = "the Namespace"
	theSets          = "SecretSets"
	theSecrets       = "Secrets"
	theStores        = "the stores of other sets"
	thePullSecrets   = "pull secrets"
	theConfigMaps    = "ConfigMaps"
	theAccounts      = "ServiceAccounts"
	thePods          = "pods"
	theVolumes       = "PersistentVolumeClaims"
	theWorkloads     = "StatefulSets"
	thePolicies      = "the gate's policies"
	theController    = "the controller's Deployment"
	theClientConfigs = "ClientConfigs"
)

func (e *evidence) knows(what ...string) bool {
	return !slices.ContainsFunc(what, func(w string) bool { return e.unread[w] != nil })
}

// gatherer does every read.
type gatherer struct {
	*evidence
	cluster client.Client
}

// gather fails only if the cluster does not answer. What it may not read goes into unread.
func gather(ctx context.Context, cluster client.Client, namespace, name string, now time.Time) (*evidence, error) {
	g := gatherer{&evidence{Objects: snapshot.NewObjects(), name: namespace, unread: map[string]error{}}, cluster}
	declared := &corev1.Namespace{}
	switch err := cluster.Get(ctx, client.ObjectKey{Name: namespace}, declared); {
	case apierrors.IsNotFound(err):
		g.noNamespace = true
	case apierrors.IsForbidden(err):
		g.unread[theNamespace] = err
	case err != nil:
		return nil, fmt.Errorf("reaching the cluster: %w; check --context and --kubeconfig", err)
	}
	g.Gate, g.labels = gate.Read(declared), declared.Labels

	g.readCases(ctx, name)
	if len(g.cases) > 0 {
		g.readWorkloads(ctx)
		g.readInstallation(ctx)
		// The stores settle which set has a database, and so which Secrets each reads.
		g.readStores(ctx)
		g.reload()
		g.readSecrets(ctx)
		g.reload()
		g.readCircles(ctx, now)
	}
	g.readClientConfigs(ctx)
	g.probes = g.probe(ctx)
	return g.evidence, nil
}

// note reports whether a request found something. A kind or an object that does not exist is no failure.
func (g gatherer) note(what string, err error) bool {
	if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) && g.unread[what] == nil {
		g.unread[what] = err
	}
	return err == nil
}

func (g gatherer) list(ctx context.Context, what string, into client.ObjectList, options ...client.ListOption) {
	g.note(what, g.cluster.List(ctx, into, append(options, client.InNamespace(g.name))...))
}

// listKind takes the preferred version if the kind has none.
func (g gatherer) listKind(
	ctx context.Context, kind schema.GroupVersionKind, namespace string,
) ([]unstructured.Unstructured, error) {
	mapping, err := g.cluster.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	err = g.cluster.List(ctx, list, client.InNamespace(namespace))
	return list.Items, err
}

// List implements snapshot.Lister, and keeps what it has read.
func (g gatherer) List(ctx context.Context, kind profile.Kind) ([]unstructured.Unstructured, error) {
	resources, read := g.Resources[kind.GroupKind()]
	if !read {
		var err error
		resources, err = g.listKind(ctx, kind.GroupVersionKind, g.name)
		g.note(kind.Kind+"s", err)
		g.Resources[kind.GroupKind()] = resources
	}
	return resources, nil
}

// everywhere lists a kind in the whole cluster. Few users may, so a failure is not noted.
type everywhere struct{ g gatherer }

func (e everywhere) List(ctx context.Context, kind profile.Kind) ([]unstructured.Unstructured, error) {
	return e.g.listKind(ctx, kind.GroupVersionKind, "")
}

func (g gatherer) reload() {
	for i, c := range g.cases {
		g.cases[i] = c.Reload(g.Objects)
	}
}

// readCases pairs sets with databases. name, if set, is that of a set or a database.
func (g gatherer) readCases(ctx context.Context, name string) {
	var all v1alpha1.SecretSetList
	err := g.cluster.List(ctx, &all, client.InNamespace(g.name))
	g.note(theSets, err)
	g.noAPI = meta.IsNoMatchError(err)

	for _, p := range profile.All() {
		databases, _ := snapshot.ReadAll(ctx, g, p)
		for _, db := range databases {
			g.AddDatabase(db)
		}
	}
	var secretSets []*v1alpha1.SecretSet
	for i := range all.Items {
		secretSets = append(secretSets, &all.Items[i])
		g.AddSet(&all.Items[i])
	}
	g.cases = slices.DeleteFunc(review.Cases(g.Objects, secretSets), func(c review.Case) bool {
		db := c.Database
		if name == "" {
			return isBystander(c) && (db.Idle() || g.isOperated(db))
		}
		return c.Set.Name != name && (db == nil || (db.Resource.GetName() != name && db.Parent.Name != name))
	})
}

// isOperated reports whether a StatefulSet is part of a database that has an operator.
func (e *evidence) isOperated(sts *profile.Database) bool {
	podLabels, _, _ := unstructured.NestedStringMap(sts.Resource.Object, "spec", "template", "metadata", "labels")
	for _, db := range e.Databases {
		if db.Profile.Operator != nil && selects(db, podLabels) {
			return true
		}
	}
	return false
}

func (g gatherer) readWorkloads(ctx context.Context) {
	var (
		pods    corev1.PodList
		volumes corev1.PersistentVolumeClaimList
		typed   appsv1.StatefulSetList
		events  corev1.EventList
	)
	g.list(ctx, thePods, &pods)
	g.list(ctx, theVolumes, &volumes)
	g.list(ctx, theWorkloads, &typed)
	g.list(ctx, "events", &events)
	g.pods, g.volumes, g.workloads, g.events = pods.Items, volumes.Items, typed.Items, indexEvents(events.Items)

	for _, volume := range g.volumes {
		g.Volumes = append(g.Volumes, metav1.PartialObjectMetadata{ObjectMeta: volume.ObjectMeta})
	}
	g.Workloads = profile.IndexWorkloads(g.Resources[schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}])
	for _, c := range g.cases {
		if c.Database != nil && c.Database.Profile.RestoreKind != nil {
			_, _ = g.List(ctx, *c.Database.Profile.RestoreKind)
		}
	}
}

// readStores reads those of other sets too, since a set may have inherited one.
func (g gatherer) readStores(ctx context.Context) {
	var stores corev1.SecretList
	unlisted := g.cluster.List(ctx, &stores, client.InNamespace(g.name),
		client.MatchingFields{"type": store.SecretType})
	for i := range stores.Items {
		g.AddStore(&stores.Items[i])
	}
	for _, c := range g.cases {
		name := store.Name(c.Set.Name)
		g.readSecret(ctx, name)
		if g.Secrets[name] == nil && !c.StandIn && g.knows(theSecrets) {
			g.note(theStores, unlisted)
		}
	}
}

func (g gatherer) readSecret(ctx context.Context, name string) {
	secret, key := &corev1.Secret{}, client.ObjectKey{Namespace: g.name, Name: name}
	if g.Secrets[name] == nil && g.note(theSecrets, g.cluster.Get(ctx, key, secret)) {
		g.Secrets[name] = secret
	}
}

// readSecrets reads only the Secrets that a set, a database or a waiting pod refers to.
func (g gatherer) readSecrets(ctx context.Context) {
	secrets, configMaps := sets.New[string](), sets.New[string]()
	for _, c := range g.cases {
		wanted := c.Wanted()
		secrets.Insert(wanted.Secrets...)
		configMaps.Insert(wanted.ConfigMaps...)
	}
	var accounts corev1.ServiceAccountList
	g.list(ctx, theAccounts, &accounts)
	for i := range accounts.Items {
		g.ServiceAccounts[accounts.Items[i].Name] = &accounts.Items[i]
	}

	pullFails := false
	for _, c := range g.cases {
		for _, pod := range g.podsOf(c.Database) {
			secrets.Insert(g.events.unmounted(pod)...)
			if len(failedPulls(pod)) > 0 {
				pullFails = true
				secrets.Insert(pull.Names(pod.Spec.ImagePullSecrets)...)
			}
		}
	}
	if pullFails {
		g.readPullSecrets(ctx)
	}
	for name := range secrets {
		g.readSecret(ctx, name)
	}
	for name := range configMaps {
		configMap, key := &corev1.ConfigMap{}, client.ObjectKey{Namespace: g.name, Name: name}
		if g.note(theConfigMaps, g.cluster.Get(ctx, key, configMap)) {
			g.ConfigMaps[name] = configMap
		}
	}
	g.Claims, _ = snapshot.ReadClaims(ctx, ownership.Namespace{Name: g.name, Labels: g.labels}, g, everywhere{g})
}

func (g gatherer) readPullSecrets(ctx context.Context) {
	for _, secretType := range []corev1.SecretType{corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg} {
		var list corev1.SecretList
		g.list(ctx, thePullSecrets, &list, client.MatchingFields{"type": string(secretType)})
		for i, secret := range list.Items {
			g.Secrets[secret.Name] = &list.Items[i]
		}
	}
}

// readInstallation looks for the gate's policies and for the controller.
func (g gatherer) readInstallation(ctx context.Context) {
	policies := sets.New[string]()
	for _, c := range g.cases {
		if c.Database != nil && (!c.StandIn || g.Gate.Gates(c.Database.ID())) {
			policies.Insert(gate.PoliciesOf(c.Database.Profile)...)
		}
	}
	for name := range policies {
		key := client.ObjectKey{Name: name}
		found := g.note(thePolicies, g.cluster.Get(ctx, key, &admissionv1.ValidatingAdmissionPolicy{})) &&
			g.note(thePolicies, g.cluster.Get(ctx, key, &admissionv1.ValidatingAdmissionPolicyBinding{}))
		if !found && g.knows(thePolicies) {
			g.MissingPolicies.Insert(name)
		}
	}
	if slices.ContainsFunc(g.cases, func(c review.Case) bool { return !c.StandIn }) {
		var deployments appsv1.DeploymentList
		g.note(theController,
			g.cluster.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "certlatch"}))
		g.controller = deployments.Items
	}
}

// readCircles looks at Argo CD and Flux, for the cases that wait for something to be applied.
func (g gatherer) readCircles(ctx context.Context, now time.Time) {
	deployers := order.NewCluster(g.cluster)
	g.circles = map[*v1alpha1.SecretSet][]order.Circle{}
	for _, c := range g.cases {
		if !c.StandIn {
			set := *c.Set
			set.Status, _ = g.status(c, now)
			g.circles[c.Set] = deployers.OfSet(ctx, &set)
		} else if g.holds(c) && g.knows(theSets) {
			g.circles[c.Set] = deployers.OfDatabase(ctx, c.Database)
		}
	}
}

// gaps tells what was not examined.
func (e *evidence) gaps() []report.Finding {
	var findings []report.Finding
	for _, what := range sets.List(sets.KeySet(e.unread)) {
		fix := "try again"
		if apierrors.IsForbidden(e.unread[what]) {
			fix = "run doctor as someone who may"
		}
		findings = append(findings,
			report.New(report.Warning, reasonNotExamined, "could not examine %s: %v; %s", what, e.unread[what], fix))
	}
	return findings
}
