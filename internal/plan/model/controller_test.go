package model

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/gate"
	"github.com/certlatch/certlatch/pkg/issuer"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/pkg/profile"
	"github.com/certlatch/certlatch/pkg/store"
)

// This file stands in for package controllers: it reads, has the real code decide, and writes.

// pause is how long the controller has to itself after its last write, as to gather changes.
const pause = 3 * time.Second

func perconaHash(content data) string {
	return fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, content)))
}

func (w *world) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}, Annotations: w.annotations,
	}}
}

func (w *world) readDatabase() *profile.Database {
	p := must(profile.Find(*w.git.Spec.Database))
	if w.database == nil {
		return p.Expect(namespace, "db")
	}
	return p.Read(w.database)
}

// settle runs the controller until it has nothing to do, or is stopped.
func (w *world) settle() {
	due := func(at time.Time) bool { return !at.IsZero() && !w.now.Before(at) }
	if w.stopped || (w.settledAt == w.serial && !due(w.recheck) && !due(w.thaw)) {
		return
	}
	rolls, wrote := w.rolls, false
	if w.settledAt == 0 {
		// A controller that was stopped may have written just before, and owe a restart for that.
		rolls, wrote = rolls+1, true
	}
	for range 24 {
		db := w.readDatabase()
		w.annotate(db)
		switch busy := w.reconcile(db); {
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
	w.fail("the set does not settle")
}

func (w *world) stop() { w.stopped, w.answers, w.settledAt = true, nil, 0 }

func (w *world) annotate(db *profile.Database) {
	facts := gate.Facts{Workloads: profile.IndexWorkloads(w.workloads())}
	if w.database != nil {
		facts.Databases = append(facts.Databases, db)
	}
	if w.set != nil {
		facts.Sets = append(facts.Sets, *w.set)
	}
	if secret := w.secrets[storeName]; secret != nil {
		facts.Stores = append(facts.Stores, store.Summarize(secret))
	}
	annotated, wasOpen := w.namespace(), w.isOpen()
	w.thaw = time.Time{}
	if wait := gate.Annotate(annotated, facts, w.now); wait > 0 {
		w.thaw = w.now.Add(wait)
	}
	w.annotations = annotated.Annotations
	w.checkGate(wasOpen)
}

func (w *world) snapshot(db *profile.Database) *plan.Snapshot {
	snap := &plan.Snapshot{
		Set: w.set, Database: db, Gate: gate.Read(w.namespace()), HasPolicy: true,
		Entries: must(plan.Entries(w.set, db)), Secrets: w.secrets, Answers: w.answers, Store: &store.Store{Origin: w.set.UID},
	}
	snap.Presence = db.Presence(profile.IndexWorkloads(w.workloads()), w.claims(), snap.Gate.Open(db))
	snap.FreezeUnconfirmed = !snap.Gate.Open(db) && !snap.Gate.Frozen(db)
	if secret := w.secrets[storeName]; secret != nil {
		snap.Store = must(store.Decode(secret))
	}
	if ca := snap.Store.Authority; ca != nil {
		snap.Authority = must(pki.ParseAuthority(ca.Certificate, ca.Key))
	}
	snap.ConfigMaps = map[string]*corev1.ConfigMap{trustBundle: w.bundle}
	if snap.NeedsMembers() {
		snap.Members = &plan.Members{Wanted: w.wanted(), Pods: w.podObjects()}
	}
	return snap
}

// reconcile decides once and writes. It reports whether that calls for another look.
func (w *world) reconcile(db *profile.Database) (busy bool) {
	if w.recheck = (time.Time{}); w.set == nil {
		return false
	}
	w.seen["decisions"]++
	decided := must(plan.Complete(w.t.Context(), w.snapshot(db), func() time.Time { return w.now }))
	w.recheck = decided.Recheck

	writes := w.writesOf(decided)
	busy = len(writes) > 0
	if len(decided.Events) > 0 || !equality.Semantic.DeepEqual(w.set.Status, decided.Status) {
		writes = append(writes, func() { w.report(decided) })
	}
	for _, write := range writes {
		write()
		if w.writes++; w.writes == w.stopAt {
			w.seen["stops after a write"]++
			w.stop()
			return true
		}
	}
	return w.answer(decided.Requests) || busy
}

// writesOf returns a plan's writes, but for the status, in the controller's order.
func (w *world) writesOf(decided *plan.Plan) (writes []func()) {
	before := w.secrets[storeName]
	stored := before.DeepCopy()
	if stored == nil {
		stored = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: storeName}}
	}
	check(decided.Store.EncodeInto(stored, setName))
	isEmpty := before == nil && len(decided.Store.Secrets) == 0 && decided.Store.Released == "" && decided.Store.Freeze == nil
	if !isEmpty && !maps.EqualFunc(stored.Data, w.data(storeName), bytes.Equal) {
		writes = append(writes, func() {
			w.checkStore(decided)
			w.save(stored)
		})
	}
	for _, secret := range decided.Secrets {
		writes = append(writes, func() {
			w.checkDelivery(secret)
			w.save(secret)
		})
	}
	if bundle := decided.TrustBundle; bundle != nil {
		writes = append(writes, func() {
			w.stamp(bundle)
			w.bundle = bundle
		})
	}
	if decided.Restart != "" {
		writes = append(writes, func() {
			w.checkRestart(decided.Restart)
			w.changeDatabase(decided.Restart, w.readDatabase().Profile.Rollout.Field...)
		})
	}
	return writes
}

func (w *world) report(decided *plan.Plan) {
	w.checkReport(decided)
	w.set = new(*w.set)
	w.set.Status = decided.Status
	w.stamp(w.set)
}

// answer plays the remote issuer, and reports whether it has said anything new.
func (w *world) answer(requests []issuer.Request) (news bool) {
	before := w.answers
	w.answers = map[string]plan.Answer{}
	for _, request := range requests {
		answer, known := before[request.ID]
		if !known {
			csr := request.CSR
			template := &x509.Certificate{RawSubject: csr.RawSubject, DNSNames: csr.DNSNames, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: request.Usages}
			w.lifetime()(template)
			answer.Certificate = issuer.Certificate{Chain: []*x509.Certificate{sign(w.remoteCA, template, csr)}, Roots: []*x509.Certificate{w.remoteCA.Certificate}}
		}
		w.answers[request.ID], news = answer, news || !known
	}
	return news
}

func sign(ca *testpki.Pair, template *x509.Certificate, csr *x509.CertificateRequest) *x509.Certificate {
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, ca.Certificate, csr.PublicKey, ca.Key))))
}
