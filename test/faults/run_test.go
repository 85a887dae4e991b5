package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	// name is that of the set and of its StatefulSet.
	name           = "db"
	passwordSecret = "db-admin"
	host           = "db.shop.svc"
	// patience covers the wait of a stopped run for all the others.
	patience = 10 * time.Minute
)

// run is one scenario in one namespace. Its methods stop at the first error, and keep it.
type run struct {
	*scenario
	ctx       context.Context
	namespace string
	tap       *tap
	// done is closed once the scenario has been played.
	done chan struct{}
	err  error
	// generation is one that the set is known to have reached, whatever the cache says.
	generation int64

	// byHand is set if the Secrets are there before the set is.
	byHand bool
	// pod is nil until the database starts. loaded has what it and each pod before it started with.
	pod    *corev1.Pod
	loaded []material
}

func (r *run) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

func (r *run) do(action func() error) {
	if r.err == nil {
		r.err = action()
	}
}

func (r *run) create(objects ...client.Object) {
	for _, object := range objects {
		r.do(func() error { return kube.Client.Create(r.ctx, object) })
	}
}

func (r *run) patch(object client.Object, format string, args ...any) {
	r.do(func() error { return kube.Client.Patch(r.ctx, object, merge(format, args...)) })
}

func merge(format string, args ...any) client.Patch { return MergePatch(fmt.Sprintf(format, args...)) }

func (r *run) get(reader client.Reader, object client.Object) error {
	return reader.Get(r.ctx, client.ObjectKey{Namespace: r.namespace, Name: name}, object)
}

func (r *run) set() *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{ObjectMeta: r.meta(name), Spec: v1alpha1.SecretSetSpec{
		Database: &v1alpha1.DatabaseReference{Kind: "StatefulSet", Name: name},
		Issuer:   r.issuer,
		Secrets: []v1alpha1.SecretEntry{
			{Name: passwordSecret, Role: v1alpha1.RolePassword, Source: v1alpha1.SourceGenerate, Keys: []v1alpha1.Key{{Name: "password"}}},
		},
	}}
	for _, secret := range r.certificates {
		set.Spec.Secrets = append(set.Spec.Secrets, v1alpha1.SecretEntry{
			Name: v1alpha1.SecretName(secret), Role: v1alpha1.RoleTLS, Source: v1alpha1.SourceGenerate, TLS: &v1alpha1.TLS{DNSNames: []string{host}},
		})
	}
	return set
}

func (r *run) statefulSet() *appsv1.StatefulSet {
	sts := operators.StatefulSet(r.meta(name), map[string]string{"app": name, v1alpha1.SetLabel: name})
	pod := &sts.Spec.Template.Spec
	for _, secret := range append([]string{passwordSecret}, r.certificates...) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: secret, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}})
	}
	return sts
}

// arm ends the setup: the writes from here on are the scenario's.
func (r *run) arm() { r.tap.locked(func() { r.tap.armed = true }) }

// await plays the pod until the check passes.
func (r *run) await(check func() error) {
	r.do(func() error {
		var unmet error
		err := wait.PollUntilContextTimeout(r.ctx, 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
			if err := r.playPod(); err != nil {
				return false, err
			}
			unmet = check()
			return unmet == nil, nil
		})
		if err != nil {
			return errors.Join(err, unmet)
		}
		return nil
	})
}

// playPod stands in for the StatefulSet controller and the kubelet.
func (r *run) playPod() error {
	sts, namespace := &appsv1.StatefulSet{}, &corev1.Namespace{}
	if err := errors.Join(r.get(cached, sts), cached.Get(r.ctx, client.ObjectKey{Name: r.namespace}, namespace)); err != nil {
		return client.IgnoreNotFound(err)
	}
	held := namespace.Labels[v1alpha1.GateLabel] != "" && !strings.Contains(namespace.Annotations["certlatch.io/released"], string(sts.UID))
	if held || (r.pod != nil && maps.Equal(r.pod.Annotations, sts.Spec.Template.Annotations)) {
		return nil
	}
	if r.pod == nil && !r.byHand && namespace.Labels[v1alpha1.GateLabel] == "" && !r.isReleased() {
		return nil
	}
	// What the cache returns is its own.
	sts = sts.DeepCopy()
	if r.pod != nil {
		if err := kube.Client.Delete(r.ctx, r.pod); client.IgnoreNotFound(err) != nil {
			return err
		}
	}

	pod := &corev1.Pod{ObjectMeta: sts.Spec.Template.ObjectMeta, Spec: sts.Spec.Template.Spec}
	pod.Namespace, pod.Name = r.namespace, name+"-0"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(sts, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	if err := kube.Client.Create(r.ctx, pod); err != nil {
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			// The gate's policies hear of a release a moment late.
			return nil
		}
		return err
	}
	loaded, err := r.read(kube.Client)
	r.pod, r.loaded = pod, append(r.loaded, loaded)
	return errors.Join(err,
		kube.Client.Status().Patch(r.ctx, pod.DeepCopy(), merge(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)),
		kube.Client.Status().Patch(r.ctx, sts, merge(`{"status": {"observedGeneration": %d, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1}}`, sts.Generation)))
}

// isReleased is for a namespace with no gate. A set reports on its pods from the release on.
func (r *run) isReleased() bool {
	set := &v1alpha1.SecretSet{}
	return r.get(cached, set) == nil && meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionInUse) != nil
}

// unsettled is the error of a set that still waits. Its text is costly, and seldom needed.
type unsettled struct{ *v1alpha1.SecretSetStatus }

func (u unsettled) Error() string {
	return fmt.Sprintf("the set has not settled: %+v, rotation %+v", u.Conditions, u.Rotation)
}

// settled returns nil if the set is ready, and none of these conditions is false.
func (r *run) settled(conditions ...string) error {
	set := &v1alpha1.SecretSet{}
	if err := r.get(cached, set); err != nil {
		return err
	}
	status := &set.Status
	if status.ObservedGeneration < max(set.Generation, r.generation) || status.Freeze != nil || status.Rotation != nil ||
		!meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) ||
		slices.ContainsFunc(conditions, func(c string) bool { return meta.IsStatusConditionFalse(status.Conditions, c) }) {
		return unsettled{status}
	}
	return nil
}

// awaitPods waits until so many pods have started one after the other, and the set has settled.
func (r *run) awaitPods(count int) {
	r.await(func() error {
		return errors.Join(r.started(count), r.settled(v1alpha1.ConditionReleased, v1alpha1.ConditionInUse))
	})
}

func (r *run) started(pods int) error {
	if len(r.loaded) < pods {
		return errors.New("a pod has yet to start")
	}
	return nil
}

// lookAgain has the controller go over the set once more, so that whatever it would still do is done.
func (r *run) lookAgain() {
	set := r.set()
	r.patch(set, `{"spec": {"overrides": [{"token": "of-nothing"}]}}`)
	r.generation = set.Generation
	r.awaitPods(1)
}
