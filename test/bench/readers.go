package main

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// measureReaders takes a CA through a rotation in a namespace that is full of pods which read other Secrets.
func measureReaders(r *rig) {
	const unrelated = 5000
	namespace := r.namespace(nil)
	inParallel(unrelated, func(i int) { r.create(podReading(namespace, fmt.Sprint("other-", i), fmt.Sprint("other-", i%500))) })

	var peak, cpu, seconds samples
	for run := range *runs {
		c := r.startController("--reload-time=20s")
		set := setOf(namespace, "orders", 1, v1alpha1.SecretEntry{
			Name: v1alpha1.SecretName(fmt.Sprint("tls-", run)), Role: v1alpha1.RoleTLS, Source: v1alpha1.SourceGenerate,
			TLS: &v1alpha1.TLS{DNSNames: []string{host("app")}},
		})
		set.Name = fmt.Sprint("orders-", run)
		setsAre(v1alpha1.ConditionReady, 1).timed(r, namespace, func() { r.create(set) })
		reader := podReading(namespace, set.Name, string(set.Spec.Secrets[0].Name))
		reader.Annotations[v1alpha1.OnChangeAnnotation] = v1alpha1.OnChangeReload
		r.create(reader)

		var hasBegun bool
		rotated := goal[*v1alpha1.SecretSet]{&v1alpha1.SecretSetList{}, 1, func(set *v1alpha1.SecretSet) bool {
			hasBegun = hasBegun || set.Status.Rotation != nil
			return hasBegun && set.Status.Rotation == nil
		}}
		seconds.add(rotated.timed(r, namespace, func() {
			before := set.DeepCopy()
			set.Annotations = map[string]string{v1alpha1.RotateAnnotation: "now"}
			must.Do(r.user.Patch(r.ctx, set, client.MergeFrom(before)))
		}))
		used := usageOf(c.Process)
		peak.add(used.peakMiB)
		cpu.add(used.cpuSeconds)
		c.Stop()
		must.Do(r.user.Delete(r.ctx, set))
	}
	fmt.Printf("A rotation of three steps of 20 s, beside %d pods: %s s, peak %s MiB, %s s of CPU\n",
		unrelated, seconds.spread(0), peak.spread(0), cpu.spread(1))
}

// podReading has two containers with forty variables each, as many real pods do.
func podReading(namespace, name, secret string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Annotations: map[string]string{"example.com/checksum": strings.Repeat("0", 64)},
		Labels: map[string]string{"app.kubernetes.io/name": secret, "app.kubernetes.io/instance": name, "pod-template-hash": "5d8f7c9b6d"},
	}}
	pod.Spec.Volumes = []corev1.Volume{operators.SecretVolume("files", secret)}
	for _, name := range []string{"main", "sidecar"} {
		container := corev1.Container{Name: name, Image: "registry.invalid/" + name, VolumeMounts: []corev1.VolumeMount{{Name: "files", MountPath: "/files"}}}
		for i := range 40 {
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "https://service.example.com/some/path"})
		}
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	return pod
}
