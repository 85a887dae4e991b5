package oldplan

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// decision is the working state of one call of Decide.
type decision struct {
	*Snapshot
	now    time.Time
	plan   *Plan
	signer signer
	byName map[string]*item
	// stores bounds the work of opening the set's Java stores.
	stores keystore.Opener
	// fault is the snapshot's, or one that only the store shows. faultToken overrides the latter.
	fault      *Fault
	faultToken string
	// formerUsers has the Secrets that the database no longer reads, by what it read them for.
	formerUsers map[string][]string
	// servesNeighbour is set if another set's database has started on a Secret that this set writes.
	servesNeighbour bool

	// anchor is the member certificate that the others must agree with. Its bundle is nil until it
	// is known to be valid.
	anchor struct {
		name   string
		bundle *pki.Bundle
	}
	// authorityLost is set once a certificate in use has turned out to have no CA in the store.
	authorityLost bool
	// previous is the built-in CA that is being succeeded, or nil.
	previous *pki.Authority

	// What the entries and the trust bundle tell the rotation: whether its step has just begun, a
	// Secret that waits for its issuer, why clients may lack a root, and the earliest expiry among
	// the certificates that wait.
	stepChanged         bool
	behind, unpublished string
	stagedUntil         time.Time
	rotation            *v1alpha1.RotationStatus
	// conditions are those beyond Ready and Released.
	conditions []metav1.Condition
	deeds      []deed
}

// item is one entry with what is known of its Secret.
type item struct {
	Entry
	// live is nil if the Secret does not exist.
	live *corev1.Secret
	// record belongs to the plan's copy of the store, or is new.
	record  *store.Record
	altered bool
	verdict ownership.Verdict
	// signing is the request that was under way. It returns to the record only if it is still wanted.
	signing *store.Signing
	// consent is the override that lets lost material be replaced, while that is still being done.
	consent string
	// obsolete are keys of the Secret that its source no longer has.
	obsolete []string
	// renamed is set while it has other values than the Secret which it replaces.
	renamed bool
	// result is what status is to say of it.
	result result
	// ready is set once the item has been decided and found so.
	ready bool
}

// Decide works out what to write and what to report. It does not change the snapshot.
func Decide(snap *Snapshot, now time.Time) *Plan {
	d := &decision{Snapshot: snap, now: now, plan: &Plan{orders: map[order]recipe{}}}
	d.plan.decision = d
	if d.fault = snap.Fault; d.fault == nil {
		d.fault, d.faultToken = d.guardBinding()
	}
	if d.fault != nil {
		d.plan.Status = d.faultStatus()
		return d.plan
	}
	d.plan.Store, d.formerUsers = snap.nextStore(), d.findFormerUsers()
	d.servesNeighbour = slices.ContainsFunc(snap.Entries, snap.isSharedWithNeighbour)
	d.thaw()
	d.signer, d.previous = d.findSigner(), openAuthority(snap.Store.Previous)
	items := d.items()
	d.takeRequests()

	allReady := true
	for _, it := range items {
		it.result = d.secret(it)
		if it.result.ready() {
			renamed := d.guardRename(it)
			it.result, it.renamed = renamed.and(it.result), renamed.reason != ""
		}
		it.ready = it.result.ready()
		allReady = allReady && it.ready
		d.remember(it)
	}
	d.release(allReady && len(d.plan.Secrets) == 0)
	d.recordDependence(items)
	d.forgetUnneeded()
	d.publish()
	d.rotation = d.rotate(d.rollout())
	d.forgetPrevious()
	d.plan.Store.Shed()
	d.plan.Events = append(d.secretEvents(), d.plan.Events...)
	d.plan.Status = d.status(d.secretStatuses())
	return d.plan
}

// items pairs each entry with its verdict, in the order in which they must be decided.
func (d *decision) items() []*item {
	items := make([]*item, len(d.Entries))
	d.byName = make(map[string]*item, len(items))
	for i, entry := range d.Entries {
		it := &item{Entry: entry, live: d.Secrets[entry.Name], record: cmp.Or(d.plan.Store.Secrets[entry.Name], &store.Record{})}
		d.recall(it)
		it.signing, it.record.Signing = it.record.Signing, nil
		it.altered = d.isAltered(it)
		it.verdict = ownership.Decide(d.facts(it))
		items[i], d.byName[it.Name] = it, it
	}
	slices.SortStableFunc(items, func(a, b *item) int { return slices.Compare(a.rank(), b.rank()) })
	if at := slices.IndexFunc(items, (*item).isMember); at >= 0 {
		d.anchor.name = items[at].Name
	}
	return items
}

// recall adds to the item's record what is known of its past from elsewhere.
func (d *decision) recall(it *item) {
	d.settleRace(it)
	d.inherit(it)
	d.takeFromPredecessor(it)
	if d.Database == nil && d.wasReady(it) {
		it.record.Served = true
	}
	d.pinFound(it)
	if it.record.Served && d.Database != nil && d.plan.Store.Serves(d.Database.String()) {
		// A store of an earlier format has no pins yet.
		d.pin(it)
	}
}

// wasReady reports whether the set's own status shows that the Secret has existed.
func (d *decision) wasReady(it *item) bool {
	return slices.ContainsFunc(d.Set.Status.Secrets, func(s v1alpha1.SecretStatus) bool {
		return s.Name == it.Name && s.State == v1alpha1.SecretReady
	})
}

// rank puts passwords and supplied CAs before the certificates that need them, and generated lists
// of CAs after. Members come before other certificates, and first among them the one that certlatch
// is least free to change, because it becomes the anchor. Certificates that exist precede new ones,
// which need to know if the CA is lost.
func (it *item) rank() []int {
	last := func(first bool) int {
		if first {
			return 0
		}
		return 1
	}
	return []int{
		last(!it.holdsPEM()),
		last(it.tls == nil && !it.isGenerated()),
		last(it.tls != nil),
		last(it.isMember()),
		last(it.verdict.Action == ownership.Read || it.From != ""),
		last(it.verdict.History == ownership.Adopted),
		last(it.isMember() && it.tls.Subject.Membership() != ""),
		last(it.live != nil || len(it.record.Data) > 0),
	}
}

// owner is what status reports. Other sets go by it to find a Secret's writer.
func (it *item) owner() v1alpha1.Owner {
	if it.verdict.Action == ownership.Write || it.verdict.Action == ownership.Take {
		return v1alpha1.OwnerCertlatch
	}
	return v1alpha1.OwnerExternal
}

// isGenerated reports whether certlatch decides what is in the Secret. The item may be nil.
func (it *item) isGenerated() bool {
	return it != nil && it.owner() == v1alpha1.OwnerCertlatch && it.From == ""
}

// current returns what one of the set's Secrets holds, or will once the plan so far is written.
func (d *decision) current(name string) map[string][]byte {
	switch it := d.byName[name]; {
	case it == nil:
		return nil
	case it.owner() == v1alpha1.OwnerCertlatch && len(it.record.Data) > 0:
		return it.record.Data
	case it.live != nil:
		return it.live.Data
	}
	return nil
}

func (d *decision) facts(it *item) ownership.Facts {
	facts := ownership.Facts{
		Set:          d.Set.Name,
		Predecessors: d.formerWriters(),
		Writes:       it.Writes(),
		Yields:       it.spec == nil && d.plan.Store.Released != "" && d.started(),
		Secret:       it.live,
		History:      it.record.History,
		Altered:      it.altered,
		Relied:       it.record.Served && d.inUse(),
		OtherSet:     ownership.Writer(it.Name, it.live, d.Set, d.Others),
		Started:      d.started(),
	}
	for _, claim := range d.Claims {
		if claim.Secret == it.Name {
			facts.Claims = append(facts.Claims, claim)
		}
	}
	if d.Database != nil {
		facts.Operator = d.Database.Profile.Maker()
	}
	return facts
}

// isAltered reports whether someone else has changed what the store says belongs in the Secret.
// Keys that others have added are theirs, and a missing key of our own Secret is simply put back.
func (d *decision) isAltered(it *item) bool {
	if it.live == nil || !it.record.History.Ours() {
		return false
	}
	marked := it.live.Labels[v1alpha1.SetLabel] == d.Set.Name
	for key, stored := range it.record.Data {
		value, present := it.live.Data[key]
		if (present || !marked) && !bytes.Equal(value, stored) && store.Fingerprint(value) != it.record.Superseded[key] {
			return true
		}
	}
	return false
}

func (d *decision) secret(it *item) result {
	if why, unread := d.Unread[it.Name]; unread {
		return faulty(v1alpha1.ReasonLimitExceeded, "%s", why)
	}
	if it.live != nil && it.live.DeletionTimestamp != nil {
		return waiting(v1alpha1.ReasonWaitingForSecret, "it is being deleted; remove its finalizers if this lasts")
	}
	switch it.verdict.Action {
	case ownership.Refuse:
		return faulty(v1alpha1.ReasonOwnershipConflict, "%s", it.verdict.Why)
	case ownership.Read:
		return d.read(it)
	case ownership.Take:
		if refusal := d.take(it); !refusal.ready() {
			return refusal
		}
	case ownership.Write:
	}
	return d.write(it)
}

// remember puts the item's record in the store, unless nothing of the Secret has existed yet.
func (d *decision) remember(it *item) {
	record, stored := it.record, d.plan.Store
	if d.isLeftToOperator(it) {
		return
	}
	// A running database has read its Secret, right or not. One in conflict may have been made up.
	read := d.Presence.Runs && it.live != nil && len(record.Data) == 0 && d.Database.Reads(it.Name) &&
		(it.verdict.Action != ownership.Refuse || stored.Released != "")
	if read || (it.ready && (d.Database == nil || d.Presence.Runs)) {
		record.Served = true
	}
	_, known := stored.Secrets[it.Name]
	record.Contested = record.Contested || (!known && d.racesOperator(it))
	if known || it.ready || record.Served || record.History != ownership.NotOurs || record.Signing != nil {
		stored.Secrets[it.Name] = record
	}
}

// hasData reports whether the database has workloads or volumes.
func (d *decision) hasData() bool { return d.Presence.Runs || d.Presence.Volume != "" }

// started reports whether the database has had the chance to read its Secrets.
func (d *decision) started() bool {
	db := d.Database
	return d.hasData() || (db != nil && db.Exists() && d.plan.Store.Released == db.Resource.GetUID())
}

// inUse is like started, but a set without a database must assume that its Secrets are read, and
// any set's may be read by another database.
func (d *decision) inUse() bool { return d.Database == nil || d.mayHaveData() || d.servesNeighbour }

// leaving reports whether the database is being deleted. Its finalizers may delete Secrets.
func (d *decision) leaving() bool {
	return d.Database != nil && d.Database.Resource.GetDeletionTimestamp() != nil
}

func (d *decision) recheckAt(t time.Time) {
	if t.After(d.now) && (d.plan.Recheck.IsZero() || t.Before(d.plan.Recheck)) {
		d.plan.Recheck = t
	}
}

func (d *decision) about(it *item, message string) string {
	return "Secret " + d.Set.Namespace + "/" + it.Name + ": " + message
}
