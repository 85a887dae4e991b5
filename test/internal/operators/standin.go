package operators

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// standIn is what a stand-in works with. Like the real operators, each does its steps in order up
// to the first workload, and retries an error with the stock backoff. Its clients have no cache.
type standIn struct {
	client.Client
	manager manager.Manager
	// clusters has a client for each context, and the local one under "".
	clusters map[string]client.Client
	hasNode  bool
}

func (o *Operator) startStandIn(ctx context.Context, c *cluster.Cluster, remotes map[string]*cluster.Cluster) {
	configFor := func(c *cluster.Cluster) *rest.Config {
		config := must.Get(clientcmd.BuildConfigFromFlags("", must.Get(c.AddAdmin(ctx, o.Account))))
		config.UserAgent, config.QPS = o.userAgent, -1
		return config
	}
	local := configFor(c)
	s := &standIn{Client: must.Get(client.New(local, client.Options{})), hasNode: c.HasNode}
	s.clusters = map[string]client.Client{"": s.Client}
	for name, remote := range remotes {
		s.clusters[name] = must.Get(client.New(configFor(remote), client.Options{}))
	}
	s.manager = must.Get(manager.New(local, manager.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 2},
	}))
	must.Do(o.standIn(s))
	c.Go(s.manager.Start)
}

// fields is a part of a resource for which there is no Go type.
type fields = map[string]any

// resource is an object together with the part of it that a stand-in reads.
type resource[Spec any] struct {
	*unstructured.Unstructured
	spec Spec
}

// reconciler reads a resource of a kind and hands it to a stand-in.
func reconciler[Spec any](s *standIn, kind schema.GroupVersionKind, step func(context.Context, resource[Spec]) (reconcile.Result, error)) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		r := resource[Spec]{Unstructured: object(kind, request.Namespace, request.Name)}
		if err := s.Get(ctx, request.NamespacedName, r.Unstructured); err != nil || r.GetDeletionTimestamp() != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if err := convert(r.Object["spec"], &r.spec); err != nil {
			return reconcile.Result{}, err
		}
		return step(ctx, r)
	}
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

func object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

// child returns the metadata of an object that the resource controls.
func (r resource[Spec]) child(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: r.GetNamespace(), Name: name, Labels: maps.Clone(labels),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r, r.GroupVersionKind())},
	}
}

// sibling returns the metadata of an object beside the resource, with no owner.
func (r resource[Spec]) sibling(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.GetNamespace(), Name: name}
}

// ensure creates an object, or reads it into wanted if it exists.
func ensure(ctx context.Context, c client.Client, wanted client.Object) error {
	live := reflect.New(reflect.TypeOf(wanted).Elem())
	// An empty object is read into, since decoding would merge the maps.
	found := live.Interface().(client.Object)
	found.GetObjectKind().SetGroupVersionKind(wanted.GetObjectKind().GroupVersionKind())
	err := c.Get(ctx, client.ObjectKeyFromObject(wanted), found)
	if apierrors.IsNotFound(err) {
		return c.Create(ctx, wanted)
	}
	reflect.ValueOf(wanted).Elem().Set(live.Elem())
	return err
}

func getSecret(ctx context.Context, c client.Client, namespace, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	return secret, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)
}

// madeUp returns a Secret with a random value under each key.
func madeUp(meta metav1.ObjectMeta, keys ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{}}
	for _, key := range keys {
		secret.Data[key] = []byte(rand.Text())
	}
	return secret
}

func madeUpLogin(meta metav1.ObjectMeta, user string) *corev1.Secret {
	secret := madeUp(meta, "password")
	secret.Data["username"] = []byte(user)
	return secret
}

func podTemplate(labels map[string]string, volumes ...corev1.Volume) corev1.PodTemplateSpec {
	const anyPort = 9000
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: PodSpec(anyPort, volumes...)}
}

// Volume returns a small PersistentVolumeClaim.
func Volume(meta metav1.ObjectMeta) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: quantity.MustParse("1Gi")}},
	}}
}

// StatefulSet returns one whose pods have these labels and one container.
func StatefulSet(meta metav1.ObjectMeta, labels map[string]string, volumes ...corev1.Volume) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: podTemplate(labels, volumes...)}}
}

// ensureStatefulSet creates a StatefulSet, and from then on keeps the annotations of its pods.
func ensureStatefulSet(ctx context.Context, c client.Client, meta metav1.ObjectMeta, replicas int32, annotations map[string]string, volumes []corev1.Volume) error {
	sts := StatefulSet(meta, meta.Labels, volumes...)
	sts.Spec.Replicas = new(max(replicas, 1))
	sts.Spec.Template.Annotations = annotations
	live := &appsv1.StatefulSet{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(sts), live); apierrors.IsNotFound(err) {
		return c.Create(ctx, sts)
	} else if err != nil || maps.Equal(live.Spec.Template.Annotations, annotations) {
		return err
	}
	live.Spec.Template.Annotations = annotations
	return c.Update(ctx, live)
}

func setStatus(ctx context.Context, c client.Client, target *unstructured.Unstructured, status fields) error {
	patch, err := json.Marshal(fields{"status": status})
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

// amend adds labels and annotations to a Secret, by an update, unless it has them.
func amend(ctx context.Context, c client.Client, secret *corev1.Secret, labels, annotations map[string]string) error {
	before := secret.DeepCopy()
	for key, value := range labels {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, key, value)
	}
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
	}
	if maps.Equal(before.Labels, secret.Labels) && maps.Equal(before.Annotations, secret.Annotations) {
		return nil
	}
	return c.Update(ctx, secret)
}
