package model

import (
	"crypto/rand"
	"crypto/x509"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// This file stands in for package controllers: it reads, has the real code decide, and writes.

// pause is how long the controller has to itself after its last write, as to gather changes.
const pause = 3 * time.Second

type controller struct {
	// stopped is set while it is down, and answers, by set, is all that it keeps in memory.
	stopped bool
	answers map[string]map[string]issuer.Answer
	// recheck is when a set asked to be looked at again, and thaw when the gate did.
	recheck, thaw time.Time
	// stopAt is the number of the write after which it stops.
	stopAt int
	// settledAt is the serial at which it last had nothing to do.
	settledAt int
	// read is what the profile made of readFrom.
	read     *profile.Database
	readFrom *unstructured.Unstructured
}

func (w *world) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}, Annotations: w.annotations,
	}}
}

func (w *world) readDatabase(ref v1alpha1.DatabaseReference) *profile.Database {
	p := must.Get(profile.Find(ref))
	if w.database == nil || ref != *w.reference(theDatabase) {
		return p.Expect(namespace, ref.Name)
	}
	if w.readFrom != w.database {
		w.read, w.readFrom = p.Read(w.database), w.database
	}
	return w.read
}

// settle runs the controller until it has nothing to do, or is stopped.
func (w *world) settle() {
	due := func(at time.Time) bool { return !at.IsZero() && !w.now.Before(at) }
	if w.stopped || (w.settledAt == w.serial && !due(w.recheck) && !due(w.thaw)) {
		return
	}
	rolls, wrote := w.rolls, w.settledAt == 0
	for range 24 {
		switch busy := w.pass(); {
		case w.stopped:
			return
		case busy:
			wrote = true
		case wrote && !w.recheck.IsZero() && w.recheck.Sub(w.now) <= pause:
			wrote, w.now = false, w.now.Add(pause)
		default:
			w.settledAt = w.serial
			w.checkSettled(w.rolls - rolls)
			return
		}
	}
	w.fail("the sets do not settle")
}

func (w *world) stop() { w.stopped, w.answers, w.settledAt = true, nil, 0 }

// pass looks at the gate and at each set once, and reports whether that calls for another look.
func (w *world) pass() (busy bool) {
	w.noteHarm()
	w.annotate()
	w.recheck = time.Time{}
	for _, name := range slices.Sorted(maps.Keys(w.sets)) {
		if !w.stopped && w.reconcile(w.sets[name]) {
			busy = true
		}
	}
	return busy
}

func (w *world) annotate() {
	facts := gate.Facts{Workloads: profile.IndexWorkloads(w.statefulSets())}
	if w.database != nil {
		facts.Databases = append(facts.Databases, w.readDatabase(*w.reference(theDatabase)))
	}
	for _, name := range slices.Sorted(maps.Keys(w.sets)) {
		facts.Sets = append(facts.Sets, *w.sets[name])
	}
	for _, name := range w.storeNames() {
		facts.Stores = append(facts.Stores, store.Summarize(w.secrets[name]))
	}
	annotated, wasOpen := w.namespace(), w.isOpen()
	w.thaw = time.Time{}
	if wait := gate.Annotate(annotated, facts, w.now).Thaw; wait > 0 {
		w.thaw = w.now.Add(wait)
	}
	w.annotations = annotated.Annotations
	w.checkGate(wasOpen)
}

func (w *world) snapshot(set *v1alpha1.SecretSet) *state.Snapshot {
	objects := snapshot.NewObjects()
	objects.Gate = gate.Read(w.namespace())
	objects.Secrets = maps.Clone(w.secrets)
	objects.ConfigMaps[trustBundle] = w.bundle
	objects.Workloads = profile.IndexWorkloads(w.statefulSets())
	objects.Volumes, objects.Pods = w.claims(), w.applicationPods()
	objects.Members = &state.Members{Wanted: w.wanted(), Pods: w.podObjects()}
	if w.database != nil {
		db := w.readDatabase(*w.reference(theDatabase))
		objects.AddDatabase(db)
	}
	for _, other := range w.sets {
		objects.AddSet(other)
	}
	for _, name := range w.storeNames() {
		objects.AddStore(w.secrets[name])
	}
	snap := objects.Load(set)
	snap.Answers = w.answers[set.Name]
	return snap
}

// reconcile decides once and writes. It reports whether that calls for another look.
func (w *world) reconcile(set *v1alpha1.SecretSet) (busy bool) {
	w.seen["decisions"]++
	snap := w.snapshot(set)
	decided := plan.Decide(snap, w.now, state.Random{})
	if at := decided.Recheck; !at.IsZero() && (w.recheck.IsZero() || at.Before(w.recheck)) {
		w.recheck = at
	}

	writes := w.writesOf(snap, decided)
	busy = len(writes) > 0
	if len(decided.Events) > 0 || !equality.Semantic.DeepEqual(set.Status, decided.Status) {
		writes = append(writes, func() { w.report(set, decided) })
		// Sets go by each other's status.
		busy = busy || len(w.sets) > 1
	}
	for _, write := range writes {
		write()
		w.writes++
		if w.writes == w.stopAt {
			w.tell("    the controller stops")
			w.seen["stops after a write"]++
			w.stop()
			return true
		}
	}
	if len(writes) > 0 && decided.Store != nil {
		w.checkSkip(snap, decided)
	}
	return w.answer(set.Name, decided.Requests) || busy
}

// checkSkip wants nothing left to do where the controller would spare itself a second look.
func (w *world) checkSkip(snap *state.Snapshot, done *plan.Plan) {
	after := done.After(snap, w.secrets[store.Name(snap.Set.Name)])
	for _, secret := range done.Secrets {
		after.Secrets[secret.Name] = w.secrets[secret.Name]
	}
	if _, settles := done.Settles(after, w.now); !settles || len(w.sets) > 1 {
		return
	}
	w.seen["second looks skipped"]++
	fresh := w.snapshot(w.sets[snap.Set.Name])
	if !fresh.ReadersAreInDoubt() {
		fresh.Readers = nil
	}
	if fresh.Database == nil || !fresh.PodsAreInDoubt() {
		fresh.Members = nil
	}
	next := plan.Decide(fresh, w.now, state.DryRun{})
	if len(w.writesOf(fresh, next)) > 0 || !equality.Semantic.DeepEqual(next.Status, done.Status) {
		w.fail("a set that was taken for settled has more to do")
	}
}

// writesOf returns a plan's writes, but for the status, in the controller's order.
func (w *world) writesOf(snap *state.Snapshot, decided *plan.Plan) (writes []func()) {
	if decided.Store == nil {
		return nil
	}
	set := snap.Set
	before := w.secrets[store.Name(set.Name)]
	if before == nil && !decided.Store.IsWorthSaving() {
		return nil
	}
	stored := before.DeepCopy()
	if stored == nil {
		stored = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: store.Name(set.Name)}}
	}
	must.Do(decided.Store.EncodeInto(stored, set.Name))
	if before == nil || !sameData(stored.Data, before.Data) {
		writes = append(writes, func() {
			w.tell("    %s writes its store", set.Name)
			if before != nil && len(snap.Predecessors) > 0 && must.Get(store.Decode(before)).Origin != decided.Store.Origin {
				// The store that generated them has given way.
				clear(w.fresh)
			}
			if feature := w.all[len(w.all)-1]; before == nil && decided.Store.Origin == set.UID && !isNeighbour(set) && len(w.storeNames()) > 0 {
				// A store that begins beside another has not seen what the database started with.
				w.harm(feature)
			}
			w.checkStore(set, snap.Store, decided.Store)
			w.save(stored)
		})
	}
	for _, secret := range decided.Secrets {
		writes = append(writes, func() {
			w.tell("    %s writes %s", set.Name, secret.Name)
			w.checkDelivery(set, secret)
			w.write(secret, byCertlatch)
		})
	}
	if bundle := decided.TrustBundle; bundle != nil {
		writes = append(writes, func() {
			w.stamp(bundle)
			w.bundle, w.lastWrite = bundle, w.now
			bundle.ManagedFields = []metav1.ManagedFieldsEntry{{
				Manager: byCertlatch, Time: new(metav1.NewTime(w.now.Truncate(time.Second))), FieldsV1: metav1.NewFieldsV1(`{"f:data":{}}`),
			}}
			w.noteFiles()
		})
	}
	if len(decided.Marks) > 0 {
		writes = append(writes, func() {
			w.tell("    %s marks the claim", set.Name)
			marked := *w.volume
			marked.annotations = with(maps.Clone(marked.annotations), profile.MarkAnnotation(snap.Database.ID()), decided.Store.Mark)
			w.next()
			w.volume = &marked
		})
	}
	if decided.Restart != "" {
		writes = append(writes, func() {
			w.tell("    %s restarts the pods", set.Name)
			w.checkRestart(decided.Restart)
			w.changeDatabase(decided.Restart, snap.Database.Profile.Rollout.Field...)
		})
	}
	for _, restart := range decided.Restarts {
		writes = append(writes, func() { w.restartApplication(restart) })
	}
	return writes
}

func (w *world) report(set *v1alpha1.SecretSet, decided *plan.Plan) {
	for _, event := range decided.Events {
		w.tell("      %s: %s", event.Reason, event.Message)
	}
	w.checkReport(set, decided)
	set = new(*set)
	set.Status = decided.Status
	w.stamp(set)
	w.sets[set.Name] = set
}

// answer plays the remote issuer, and reports whether it has said anything new.
func (w *world) answer(set string, requests []issuer.Request) (news bool) {
	before, answers := w.answers[set], map[string]issuer.Answer{}
	for _, request := range requests {
		answer, known := before[request.ID]
		if !known {
			answer.Certificate = issuer.Certificate{Chain: []*x509.Certificate{w.signRemotely(request)}, Roots: []*x509.Certificate{w.remoteCA.Certificate}}
			news = true
		}
		answers[request.ID] = answer
	}
	w.answers = with(w.answers, set, answers)
	return news
}

func (w *world) signRemotely(request issuer.Request) *x509.Certificate {
	csr := request.CSR
	template := &x509.Certificate{RawSubject: csr.RawSubject, DNSNames: csr.DNSNames, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: request.Usages}
	w.lifetime()(template)
	return must.Get(x509.ParseCertificate(must.Get(x509.CreateCertificate(rand.Reader, template, w.remoteCA.Certificate, csr.PublicKey, w.remoteCA.Key))))
}
