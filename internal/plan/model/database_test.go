package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// pod is a member. It keeps the Secrets that it started with.
type pod struct {
	created time.Time
	// template is the annotations that it was created with.
	template   map[string]string
	identities []*identity
	// stuck is set while it runs but is not ready, which also stops a rollout.
	stuck bool
	// excused is set if certlatch could not have kept the pod and later ones in agreement.
	excused bool
}

func (w *world) changeDatabase(value any, path ...string) {
	if w.database != nil {
		w.database = w.database.DeepCopy()
		check(unstructured.SetNestedField(w.database.Object, value, path...))
		w.stamp(w.database)
	}
}

func (w *world) applyDatabase() {
	if w.database == nil {
		w.database = w.manifest()
		w.stamp(w.database)
	}
}

func (w *world) deleteDatabase() {
	w.next()
	w.database, w.pods, w.hasWorkload, w.rolled = nil, nil, false, nil
}

func (w *world) deleteVolume() {
	if len(w.pods) == 0 {
		w.next()
		w.volume = nil
	}
}

// scale sets the number of members that the database asks for.
func (w *world) scale(members int) {
	if w.database == nil || w.wanted() == members {
		return
	}
	if w.kind == percona {
		w.changeDatabase(members == 0, "spec", "pause")
	} else {
		w.changeDatabase(int64(members), "spec", "replicas")
	}
	w.pods = w.pods[:min(members, len(w.pods))]
	w.reportPods()
}

func (w *world) wanted() int {
	paused, _, _ := unstructured.NestedBool(w.database.Object, "spec", "pause")
	members, given, _ := unstructured.NestedInt64(w.database.Object, "spec", "replicas")
	if paused || (given && members == 0) {
		return 0
	}
	return replicas
}

// template returns the annotations that a new pod gets. Percona's operator puts digests of the
// certificates there.
func (w *world) template() map[string]string {
	if w.kind == statefulSet {
		annotations, _, _ := unstructured.NestedStringMap(w.database.Object, "spec", "template", "metadata", "annotations")
		return annotations
	}
	return map[string]string{"percona.com/ssl-hash": perconaHash(w.data("db-ssl")), "percona.com/ssl-internal-hash": perconaHash(w.data("db-ssl-internal"))}
}

// canStart reports whether the gate lets a pod through, and the kubelet finds what it needs.
func (w *world) canStart() bool {
	return w.database != nil && w.isOpen() && !slices.ContainsFunc(w.needs(), func(n need) bool { return !w.isRight(n, w.data(n.name)) })
}

// start gives a pod the Secrets as they are now.
func (w *world) start(i int) {
	w.pods[i].identities, w.pods[i].excused = w.delivered(), w.tainted()
	if w.volume == nil {
		w.volume = &volume{created: w.now, values: w.values()}
	}
	w.seen["starts of a pod"]++
	w.checkTrust(i)
}

func (w *world) values() map[string]string {
	values := map[string]string{}
	for _, n := range w.needs() {
		if n.content != certificate {
			values[n.name] = string(w.data(n.name)[n.key])
		}
	}
	return values
}

func (w *world) recreate(i int, template map[string]string) {
	w.now = w.now.Add(2 * time.Second)
	if i == len(w.pods) {
		w.pods = append(w.pods, pod{})
	}
	w.pods[i], w.hasWorkload = pod{created: w.now, template: template}, true
	w.start(i)
	w.reportPods()
}

// rollOne creates a missing pod or replaces one that is out of date, and reports whether it did.
func (w *world) rollOne() bool {
	if !w.canStart() || slices.ContainsFunc(w.pods, func(p pod) bool { return p.stuck }) {
		return false
	}
	template := w.template()
	at := slices.IndexFunc(w.pods, func(p pod) bool { return !maps.Equal(p.template, template) })
	if len(w.pods) < w.wanted() {
		at = len(w.pods)
	}
	if at >= 0 {
		w.recreate(at, template)
	}
	return at >= 0
}

func (w *world) rollAll() (moved bool) {
	for w.rollOne() {
		moved = true
	}
	return moved
}

// evict replaces a pod with one of the same revision, as happens to those that a rollout has yet to reach.
func (w *world) evict(i int) {
	if i < len(w.pods) && w.canStart() {
		w.recreate(i, w.pods[i].template)
	}
}

// crash restarts a pod's container, which leaves no trace on the pod.
func (w *world) crash(i int) {
	if i < len(w.pods) && w.canStart() {
		w.start(i)
	}
}

func (w *world) stick(i int)   { w.setStuck(i, true) }
func (w *world) unstick(i int) { w.setStuck(i, false) }

func (w *world) setStuck(i int, stuck bool) {
	if i < len(w.pods) && w.pods[i].stuck != stuck {
		w.pods[i].stuck = stuck
		w.reportPods()
	}
}

func (w *world) reportPods() {
	var ready int64
	for _, p := range w.pods {
		if !p.stuck {
			ready++
		}
	}
	status := map[string]any{"replicas": int64(len(w.pods)), "readyReplicas": ready}
	if w.kind == percona {
		status = map[string]any{"size": int64(w.wanted()), "ready": ready, "state": "initializing"}
		if ready == replicas {
			status["state"] = "ready"
		}
	}
	w.changeDatabase(status, "status")
}

func (w *world) podObjects() []corev1.Pod {
	objects := make([]corev1.Pod, len(w.pods))
	for i, p := range w.pods {
		objects[i].ObjectMeta = metav1.ObjectMeta{Name: fmt.Sprint("db-", i), Annotations: p.template, CreationTimestamp: metav1.NewTime(p.created.Truncate(time.Second))}
		if !p.stuck {
			objects[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
	}
	return objects
}

// workloads returns the StatefulSets that an operator has made.
func (w *world) workloads() []unstructured.Unstructured {
	if w.kind != percona || !w.hasWorkload {
		return nil
	}
	var workload unstructured.Unstructured
	workload.SetOwnerReferences([]metav1.OwnerReference{{Kind: percona, Name: "db", UID: w.database.GetUID()}})
	return []unstructured.Unstructured{workload}
}

func (w *world) claims() []metav1.PartialObjectMetadata {
	if w.volume == nil {
		return nil
	}
	name := map[string]string{statefulSet: "mongod-data-db-0", percona: "mongod-data-db-rs0-0"}[w.kind]
	return []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(w.volume.created.Truncate(time.Second))}}}
}
