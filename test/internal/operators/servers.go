package operators

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file has what the stand-ins share that run a server in one StatefulSet, and report on it.

// valueOf fails unless a Secret has the key.
func (s *standIn) valueOf(ctx context.Context, namespace, name, key string) ([]byte, error) {
	secret, err := getSecret(ctx, s, namespace, name)
	if _, found := secret.Data[key]; err == nil && !found {
		err = fmt.Errorf("the Secret %s has no key %s", name, key)
	}
	return secret.Data[key], err
}

func projection(secret, key, path string) corev1.VolumeProjection {
	return corev1.VolumeProjection{Secret: &corev1.SecretProjection{
		LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Items: []corev1.KeyToPath{{Key: key, Path: path}},
	}}
}

// emptyProjection returns a volume whose sources are yet to be set.
func emptyProjection(name string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}}
}

// addClaim gives each pod a volume that outlasts it.
func addClaim(sts *appsv1.StatefulSet, name, path string) {
	container := &sts.Spec.Template.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
	sts.Spec.VolumeClaimTemplates = append(sts.Spec.VolumeClaimTemplates, *Volume(metav1.ObjectMeta{Name: name}))
}

// serviceOf returns a Service for the pods that have its own labels.
func serviceOf(service metav1.ObjectMeta, port int32) *corev1.Service {
	return &corev1.Service{ObjectMeta: service, Spec: corev1.ServiceSpec{Selector: service.Labels, Ports: []corev1.ServicePort{{Port: port}}}}
}

// readiness returns a condition that is true if all the pods are ready.
func readiness(kind string, sts *appsv1.StatefulSet) metav1.Condition {
	if sts.Status.ReadyReplicas == *sts.Spec.Replicas {
		return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Up"}
	}
	return metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: "Down"}
}

// setCondition keeps the resource's other conditions, and writes only a change.
func (s *standIn) setCondition(ctx context.Context, target *unstructured.Unstructured, condition metav1.Condition) error {
	var status struct{ Conditions []metav1.Condition }
	if err := convert(target.Object["status"], &status); err != nil || !meta.SetStatusCondition(&status.Conditions, condition) {
		return err
	}
	return setStatus(ctx, s, target, fields{"conditions": status.Conditions})
}
