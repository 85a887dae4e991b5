package model

import (
	"crypto/md5"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// volume is the database's data, and its claim.
type volume struct {
	created     time.Time
	annotations map[string]string
	// values has the passwords and keys that the data depends on, by Secret. They are what the
	// database read, whatever certlatch has recorded.
	values map[string]string
}

// workload is what runs of the database.
type workload struct {
	pods []pod
	// hasStatefulSet is set once an operator has made one.
	hasStatefulSet bool
	// orphaned is set from the deletion of the resource without its pods until a new one takes them.
	orphaned             bool
	paused, bootstrapped bool
	// loggedIn has the Secrets whose password the operator has got in with, and so can change.
	loggedIn map[string]bool
}

// pod is a member. It keeps the Secrets that it started with.
type pod struct {
	// started is when its container last did.
	created, started time.Time
	// template is the annotations that it was created with.
	template   map[string]string
	identities []*identity
	// stuck is set while it runs but is not ready, which also stops a rollout.
	stuck bool
	// excused is set if certlatch could not have kept the pod and later ones in agreement.
	excused bool
	// unseen is set if nothing in the cluster shows that it has other certificates than the Secrets.
	unseen bool
}

func object(fields string) (parsed map[string]any) {
	must.Do(json.Unmarshal([]byte("{"+fields+"}"), &parsed))
	return parsed
}

func (w *world) changeDatabase(value any, path ...string) {
	if w.database != nil {
		w.database = w.database.DeepCopy()
		must.Do(unstructured.SetNestedField(w.database.Object, value, path...))
		w.stamp(w.database)
	}
}

func (w *world) databaseSpec() map[string]any {
	return object(w.kind.spec(options{tls: w.certificates != nobody, feature: w.git.feature, plainClaim: w.plainClaim, set: w.git.name}))
}

func (w *world) applyDatabase() {
	if w.database != nil {
		return
	}
	w.database = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": w.kind.apiVersion, "kind": w.kind.name, "metadata": map[string]any{"namespace": namespace, "name": "db"}, "spec": w.databaseSpec(),
	}}
	w.paused = false
	w.stamp(w.database)
}

// switchFeature changes the spec, and leaves in it what others have set.
func (w *world) switchFeature(on bool) {
	w.git.feature = on
	if w.database == nil {
		return
	}
	revision := w.revision()
	w.changeDatabase(w.databaseSpec(), "spec")
	if revision != "" {
		w.changeDatabase(revision, w.kind.restartField...)
	}
	w.requestMembers()
	w.takeUpValues()
}

func (w *world) deleteDatabase() {
	w.next()
	w.database, w.workload, w.rolled = nil, workload{}, nil
}

// orphanDatabase is kubectl delete --cascade=orphan.
func (w *world) orphanDatabase() {
	w.next()
	w.database, w.orphaned, w.bootstrapped, w.rolled = nil, len(w.pods) > 0 || w.hasStatefulSet, false, nil
}

func (w *world) deleteVolume() {
	if len(w.pods) == 0 {
		w.next()
		w.volume, w.loggedIn = nil, nil
	}
}

// scale sets the number of members that the database asks for, to none or all.
func (w *world) scale(members int) {
	if w.database == nil || w.wanted() == members {
		return
	}
	w.paused = members == 0
	w.requestMembers()
	w.pods = w.pods[:min(members, len(w.pods))]
	if _, hasStatus := w.database.Object["status"]; hasStatus {
		w.reportPods()
	}
}

func (w *world) requestMembers() {
	w.next()
	if w.kind == statefulSet {
		w.changeDatabase(int64(w.wanted()), "spec", "replicas")
	}
}

func (w *world) wanted() int {
	if w.paused {
		return 0
	}
	return replicas
}

func (w *world) revision() string {
	if w.kind.restartField == nil {
		return ""
	}
	revision, _, _ := unstructured.NestedString(w.database.Object, w.kind.restartField...)
	return revision
}

// template returns the annotations that a new pod gets.
func (w *world) template() map[string]string {
	if w.kind == percona {
		hash := func(name string) string { return fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, w.data(name)))) }
		return map[string]string{"percona.com/ssl-hash": hash("db-ssl"), "percona.com/ssl-internal-hash": hash("db-ssl-internal")}
	}
	if revision := w.revision(); revision != "" {
		return map[string]string{w.kind.podAnnotation: revision}
	}
	return nil
}

// canStart reports whether the gate lets a pod through, and the kubelet finds what it needs.
func (w *world) canStart() bool {
	return w.isOpen() && !slices.ContainsFunc(w.needs(), func(n need) bool { return !w.isRight(n, w.data(n.name)) })
}

func (w *world) start(i int) {
	w.pods[i].started = w.now
	w.readSecrets(i)
}

// readSecrets gives a pod the Secrets as they are now.
func (w *world) readSecrets(i int) {
	w.pods[i].identities, w.pods[i].excused = w.delivered(), w.tainted()
	if w.volume == nil {
		w.volume = &volume{created: w.now, values: map[string]string{}}
	}
	w.takeUpValues()
	w.seen["starts of a pod"]++
	w.checkTrust(i)
	w.checkApplications()
}

// takeUpValues has the data depend on a value that it has not had yet, on a new password that the
// operator applies, and on one that the owner has agreed to and so sets by hand.
func (w *world) takeUpValues() {
	if w.volume == nil {
		return
	}
	for _, n := range w.needs() {
		value, held := w.value(n), w.volume.values[n.name]
		runs := len(w.pods) > 0
		if value == "" {
			continue
		}
		if value != held && ((held == "" && runs) || w.agreed[n.name+value] || (n.applied && w.isReady() && w.loggedIn[n.name])) {
			changed := *w.volume
			changed.values = maps.Clone(changed.values)
			changed.values[n.name], held = value, value
			w.volume = &changed
		}
		if value == held {
			delete(w.agreed, n.name+value)
		}
		if value == held && runs {
			w.loggedIn = with(w.loggedIn, n.name, true)
		}
	}
}

// with sets a key of a map that may be nil.
func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

func (w *world) isReady() bool { return w.bootstrapped && len(w.pods) > 0 }

func (w *world) recreate(i int, template map[string]string) {
	w.now = w.now.Add(2 * time.Second)
	if i == len(w.pods) {
		w.pods = append(w.pods, pod{})
	}
	w.pods[i], w.hasStatefulSet = pod{created: w.now, template: template}, w.kind.workloadLabels != nil
	w.start(i)
	w.reportPods()
}

// rollOne takes orphans back, creates a missing pod, or renews one that is out of date. It reports
// whether it did.
func (w *world) rollOne() bool {
	if w.orphaned && w.database != nil && (w.kind == statefulSet || w.isOpen()) {
		w.orphaned = false
		w.reportPods()
		return true
	}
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
		return true
	}
	if at = slices.IndexFunc(w.pods, func(p pod) bool { return w.kind.reloads && !p.has(w.delivered()) }); at >= 0 {
		w.readSecrets(at)
		return true
	}
	return w.kind.reloads && w.noteVersions()
}

// noteVersions comes once every pod has reloaded. The operator does it a moment before, and
// certlatch allows minutes for that moment.
func (w *world) noteVersions() (changed bool) {
	secret := w.secrets["db-tls"]
	if secret == nil || len(w.pods) == 0 {
		return false
	}
	versions := map[string]any{"serverSecretVersion": secret.ResourceVersion, "serverCaSecretVersion": secret.ResourceVersion}
	noted, _, _ := unstructured.NestedMap(w.database.Object, "status", "secretsResourceVersion")
	if maps.Equal(noted, versions) {
		return false
	}
	w.changeDatabase(versions, "status", "secretsResourceVersion")
	return true
}

// awaitReload lets the time pass that the set gives pods to reload, and reports whether it gives any.
func (w *world) awaitReload() bool {
	if w.set() == nil {
		return false
	}
	inUse := meta.FindStatusCondition(w.set().Status.Conditions, "InUse")
	said := ptr.Deref(inUse, metav1.Condition{}).Message + ptr.Deref(w.set().Status.Rotation, v1alpha1.RotationStatus{}).Message
	if !strings.Contains(said, "may take until") && !strings.Contains(said, "certlatch restarts it") {
		return false
	}
	w.now = w.now.Add(2 * time.Minute)
	w.settle()
	return true
}

func (w *world) rollAll() (moved bool) {
	for w.rollOne() {
		moved = true
	}
	return moved
}

// evict replaces a pod with one of the same revision, as happens to those that a rollout has yet to reach.
func (w *world) evict(i int) {
	if i < len(w.pods) && !w.orphaned && w.canStart() {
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
	w.next()
	if w.orphaned {
		return
	}
	ready := 0
	for _, p := range w.pods {
		if !p.stuck {
			ready++
		}
	}
	w.bootstrapped = ready == replicas || (w.bootstrapped && w.kind.staysBootstrapped)
	w.changeDatabase(object(w.kind.status(progress{len(w.pods), ready, w.bootstrapped})), "status")
	w.takeUpValues()
}

// showsWorkload reports whether the resource's status or an operator's StatefulSet shows that it runs.
func (w *world) showsWorkload() bool {
	if w.database == nil || w.hasStatefulSet {
		return w.hasStatefulSet
	}
	_, hasStatus := w.database.Object["status"]
	return hasStatus && (w.kind != statefulSet || len(w.pods) > 0)
}

func (w *world) podObjects() []corev1.Pod {
	objects := make([]corev1.Pod, len(w.pods))
	for i, p := range w.pods {
		objects[i].ObjectMeta = metav1.ObjectMeta{Name: fmt.Sprint("db-", i), Annotations: p.template, CreationTimestamp: metav1.NewTime(p.created.Truncate(time.Second))}
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.started.Truncate(time.Second))}
		objects[i].Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: running}}}
		if !p.stuck {
			objects[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
	}
	return objects
}

// statefulSets returns those that an operator has made.
func (w *world) statefulSets() []unstructured.Unstructured {
	if !w.hasStatefulSet {
		return nil
	}
	var made unstructured.Unstructured
	made.SetLabels(w.kind.workloadLabels)
	if !w.orphaned {
		made.SetOwnerReferences([]metav1.OwnerReference{{Kind: w.kind.name, Name: "db", UID: w.database.GetUID()}})
	}
	return []unstructured.Unstructured{made}
}

func (w *world) claims() []metav1.PartialObjectMetadata {
	if w.volume == nil {
		return nil
	}
	claim := metav1.ObjectMeta{
		Name: w.kind.claim, Labels: w.kind.claimLabels, Annotations: w.volume.annotations,
		CreationTimestamp: metav1.NewTime(w.volume.created.Truncate(time.Second)),
	}
	if w.plainClaim {
		claim.Name = plainClaim
		claim.Annotations = with(maps.Clone(claim.Annotations), "volume.kubernetes.io/selected-node", "node")
	}
	return []metav1.PartialObjectMetadata{{ObjectMeta: claim}}
}
