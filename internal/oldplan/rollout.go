package oldplan

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	// A restart waits this long for changes that belong with the first, and longer for an issuer
	// that has yet to answer.
	gatherChanges = 2 * time.Second
	gatherAnswers = time.Minute
)

// Members are the pods of a database.
type Members struct {
	Pods []corev1.Pod
	// Wanted is how many there should be.
	Wanted int
}

// NeedsMembers reports whether a decision depends on the database's pods. Mostly it does not.
func (s *Snapshot) NeedsMembers() bool {
	return s.Database != nil && s.Database.Exists() && s.Store.Rollout != nil && !s.Store.Rollout.Loaded
}

// rollout follows the certificates that the database reads to its pods, and has those restarted.
// It returns what the pods still lack, or "" if that is nothing.
func (d *decision) rollout() (lack string) {
	db, digests := d.Database, d.digests()
	switch {
	case db == nil:
		return ""
	case !db.Exists() || d.leaving():
		return fmt.Sprintf("%s has no pods to go by; apply it", db)
	case len(digests) == 0 || !d.started():
		return ""
	}
	r := d.noteChanges(digests)
	switch at := slices.IndexFunc(d.Entries, func(e Entry) bool { return digests[e.Name] == unusable }); {
	case at >= 0:
		// A restart would load it.
		return d.inUseIs(metav1.ConditionUnknown, v1alpha1.ReasonNotObservable, "Secret "+d.Entries[at].Name+" is not ready; put that right")
	case r.Since.IsZero() && slices.ContainsFunc(d.plan.Secrets, func(s *corev1.Secret) bool { return digests[s.Name] != "" }):
		return d.inUseIs(metav1.ConditionFalse, v1alpha1.ReasonRollingOut, "new certificates are being delivered; wait")
	case r.Since.IsZero():
		r.Since = d.now.UTC()
		r.Earlier = endedAt(r.Earlier, r.Since)
	}

	if !r.Loaded {
		lack = d.lackOf(r)
		r.Loaded = lack == ""
		r.Earlier = d.stillLoaded(r)
	}
	switch elsewhere := db.Elsewhere(); {
	case !r.Loaded:
		return d.pursue(r, lack)
	case elsewhere != "" && r.Revision != "":
		d.inUseIs(metav1.ConditionUnknown, v1alpha1.ReasonNotObservable, fmt.Sprintf("the pods here have the present certificates, but %s %s", db, elsewhere))
	default:
		d.inUseIs(metav1.ConditionTrue, v1alpha1.ReasonLoaded, fmt.Sprintf("no pod of %s has other certificates than the present ones", db))
	}
	return ""
}

const unusable = "unusable"

// digests stands for the certificates in each Secret that the database reads.
func (d *decision) digests() map[string]string {
	digests := map[string]string{}
	for name, it := range d.byName {
		if d.Database == nil || !it.holdsPEM() || !d.Database.Reads(name) {
			continue
		}
		digests[name] = unusable
		if d.isLoadable(it) {
			digests[name] = d.digest(it, d.current(name))
		}
	}
	return digests
}

// isLoadable reports whether pods may start on the item. A certificate that lacks only what its
// staged successor brings, such as a new name, must do: that successor waits for their restart.
func (d *decision) isLoadable(it *item) bool {
	return it.ready || (it.isGenerated() && d.isStaged(it, d.signer.source()) && it.result.reason == v1alpha1.ReasonIssuerPending && d.now.Before(it.result.expiry))
}

// digest leaves out the encoding and the order, which are no reason for a restart.
func (d *decision) digest(it *item, data map[string][]byte) string {
	opened, _ := d.asPEM(it, data)
	var parts []string
	for key, read := range map[string]bool{pki.CertificateKey: it.tls != nil, pki.TrustKey: it.trust != nil || !it.tls.NoTrust} {
		if certificates, _ := pki.ParseCertificates(key, opened[key]); read {
			parts = append(parts, fingerprints(certificates)...)
		}
	}
	slices.Sort(parts)
	return store.Fingerprint(fmt.Append(nil, parts))
}

// noteChanges begins a new revision if a Secret has other certificates than were last seen in it
// or, on first sight, is about to get others.
func (d *decision) noteChanges(digests map[string]string) *store.Rollout {
	r := d.plan.Store.Rollout
	if r == nil {
		r = &store.Rollout{Since: d.now.UTC(), Loaded: d.plan.Releases && !d.Presence.Runs}
		d.plan.Store.Rollout = r
	}
	d.noteEdits(r)
	previous := *r
	before, changed := r.Secrets, false
	r.Secrets = maps.Clone(digests)
	for name, digest := range digests {
		last := before[name]
		if it := d.byName[name]; last == "" && it.live != nil {
			last = d.digest(it, it.live.Data)
		}
		if digest == unusable {
			r.Secrets[name] = last
		}
		changed = changed || (last != "" && last != r.Secrets[name])
	}
	// Pods that were never seen to have these Secrets must be restarted for a rotation to know.
	if changed || (d.needsProof() && !r.Loaded && r.Revision == "") {
		revision := store.Fingerprint(fmt.Append(nil, r.Revision, r.Secrets))
		*r = store.Rollout{Secrets: r.Secrets, Revision: "certlatch-" + revision[len(revision)-12:], Earlier: r.Earlier}
	}
	if d.Database.Profile.Rollout.Reloads {
		// Its pods never keep an earlier version.
		return r
	}
	if changed && len(before) > 0 {
		r.Earlier = withVersion(r.Earlier, d.superseded(&previous, r.Secrets))
	}
	if r.Trust == nil || !maps.Equal(before, r.Secrets) {
		r.Trust = d.describeTrust(digests, previous.Trust)
	}
	return r
}

// lackOf says what keeps the pods from all being ready on the present certificates, or is "".
func (d *decision) lackOf(r *store.Rollout) string {
	db := d.Database
	if d.Members == nil {
		return "the pods have yet to be looked at"
	}
	isMarked, intact := d.markTest(r), intactUntil(r)
	var stale, unready []string
	for _, pod := range d.Members.Pods {
		switch {
		case !isMarked(pod) && !pod.CreationTimestamp.After(r.Since) && !lastStart(pod).Before(intact):
			stale = append(stale, pod.Name)
		case pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, isReady):
			unready = append(unready, pod.Name)
		}
	}
	switch count := len(d.Members.Pods); {
	case len(unready) > 0:
		return fmt.Sprintf("pod %s is not ready; look there if this lasts", slices.Min(unready))
	case len(stale) > 0:
		return fmt.Sprintf("pod %s has yet to restart (%d of %d have)", slices.Min(stale), count-len(stale), count)
	case count == 0 && len(db.Pods) == 0 && r.Requested:
		// Every member is elsewhere.
		return ""
	case count == 0:
		return fmt.Sprintf("%s has no pods to go by; start it", db)
	case count < d.Members.Wanted:
		return fmt.Sprintf("%s has %d of its %d pods; look at its workloads if this lasts", db, count, d.Members.Wanted)
	}
	return ""
}

// markTest returns a test for the marks of a pod that was started for the present revision.
func (d *decision) markTest(r *store.Rollout) func(corev1.Pod) bool {
	marks := d.Database.PodAnnotations(r.Revision, func(name string) map[string][]byte { return ptr.Deref(d.Secrets[name], corev1.Secret{}).Data })
	selector := labels.SelectorFromValidatedSet(marks)
	return func(pod corev1.Pod) bool { return len(marks) > 0 && selector.Matches(labels.Set(pod.Annotations)) }
}

// lastStart is when a pod may last have read its Secrets.
func lastStart(pod corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, container := range pod.Status.ContainerStatuses {
		if running := container.State.Running; running != nil && running.StartedAt.After(last) {
			last = running.StartedAt.Time
		}
	}
	return last
}

func isReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

// pursue reports on pods that are not known to have the present certificates, and gets them there.
func (d *decision) pursue(r *store.Rollout, lack string) string {
	db, how := d.Database, d.Database.Profile.Rollout
	switch {
	case r.Revision == "":
		return d.inUseIs(metav1.ConditionUnknown, v1alpha1.ReasonNotObservable,
			fmt.Sprintf("%s was running before certlatch saw its certificates, which have not changed since", db))
	case how.Reloads && !d.needsProof():
		d.inUseIs(metav1.ConditionUnknown, v1alpha1.ReasonNotObservable, fmt.Sprintf("%s reloads its certificates in place, and its pods do not show when", db))
		return ""
	}

	// Pods are not watched, so they are looked at again, ever less often.
	d.recheckAt(d.now.Add(min(max(d.now.Sub(r.Since)/20, 500*time.Millisecond), pollEvery)))
	byHand, swap := d.whyNoRestart(), d.findSwap(r)
	switch {
	case how.Field == nil:
		d.warnOfSwap(swap, "the operator restarts the pods by itself")
	case byHand != "":
		d.warnOfSwap(swap, "the pods are yours to restart")
		lack += "; " + byHand
	case swap != nil && !r.Requested && !d.overridden(swap.token):
		return d.inUseIs(metav1.ConditionFalse, v1alpha1.ReasonConsentNeeded, d.askAboutSwap(swap))
	default:
		d.requestRestart(r, how.Field)
	}
	return d.inUseIs(metav1.ConditionFalse, v1alpha1.ReasonRollingOut, lack)
}

// whyNoRestart says why certlatch leaves restarts to the user, or is "".
func (d *decision) whyNoRestart() string {
	db := d.Database
	strategy, _, _ := unstructured.NestedString(db.Resource.Object, "spec", "updateStrategy", "type")
	switch restart := d.Set.Spec.Restart; {
	case restart != nil && restart.Mode == v1alpha1.Manual:
		return "spec.restart leaves restarts to you"
	case db.Parent.Name != "":
		return "restart it through K8ssandraCluster " + db.Parent.Name
	case strategy == "OnDelete":
		return "its update strategy is OnDelete, so delete the pods one by one"
	}
	return ""
}

// requestRestart asks once for each revision. Asking again after git has put the field back would
// restart the pods for ever.
func (d *decision) requestRestart(r *store.Rollout, field []string) {
	if value, _, _ := unstructured.NestedString(d.Database.Resource.Object, field...); value == r.Revision {
		r.Requested = true
	}
	if r.Requested {
		return
	}
	awaited, unanswered := d.awaitedRequests(r)
	switch {
	case !awaited:
		r.Gathering = time.Time{}
	case r.Gathering.IsZero():
		r.Gathering = d.now.UTC()
	}
	if !unanswered && d.now.Sub(r.Since) >= gatherChanges && d.now.Sub(r.Gathering) >= gatherAnswers {
		d.plan.Restart = r.Revision
	}
}

// awaitedRequests reports whether an issuer is being asked for a certificate that the database
// reads, and whether it has said nothing at all to one such request, as after a restart of certlatch.
func (d *decision) awaitedRequests(r *store.Rollout) (awaited, unanswered bool) {
	for _, request := range d.plan.Requests {
		for name := range r.Secrets {
			if signing := d.byName[name].record.Signing; signing != nil && bytes.Equal(signing.CSR, request.CSR.Raw) {
				_, answered := d.Answers[request.ID]
				awaited, unanswered = true, unanswered || !answered
			}
		}
	}
	return awaited, unanswered
}

// inUseIs sets the condition InUse, and returns its message.
func (d *decision) inUseIs(status metav1.ConditionStatus, reason, message string) string {
	d.conditions = append(d.conditions, condition(v1alpha1.ConditionInUse, status, reason, message))
	return message
}
