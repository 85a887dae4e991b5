package model

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// ledger is what the checks remember of a history.
type ledger struct {
	knowledge
	// known has every password and key that a Secret has held. None may be reported, and any other
	// that certlatch writes is one that it has generated.
	known map[string]bool
	// fresh has those that it generated unasked, for as long as a store is left to say so, and
	// served those that a database was released on.
	fresh, served map[string]bool
	// rotated has those that it generated on request, until they are delivered.
	rotated map[string]bool
	// planted has those that somebody wrote over a Secret of certlatch's.
	planted map[string]bool
	// lost has the value that each Secret had when it was last deleted or written over.
	lost map[string]string
	// met has the value that was generated on each override.
	met map[string]string
	// adopted has the Secrets that were ever given to certlatch.
	adopted map[string]bool
	// retargeted is set once the owner has said that the set is for something else than it served.
	// strayed is set once its store was written for something else than the database.
	retargeted, strayed bool
	// released is the database that a set has last released.
	released types.UID

	// uninvited has the certificates that reached a Secret without certlatch's say.
	uninvited map[string]bool
	// unexplained has the roots that a Secret had when its record was lost, or while it was not
	// certlatch's to write. Nothing tells them from those that an issuer supplies beside its own, so
	// they stay until the next rotation.
	unexplained []*x509.Certificate
	// outdated is set from when a store with older certificates is put back until the pods have the present ones.
	outdated bool
	// verified remembers what load has found.
	verified map[string]*identity
	// rolled is the certificates that the pods were last restarted for.
	rolled []*identity
	// approved is set from an override for a password or a key until the pods are next restarted.
	approved bool
	// These count restarts that were asked for, steps of rotations, and all writes.
	rolls, steps, writes int
}

// knowledge is the part of the ledger that is about the objects of one moment, and so goes into a
// backup with them.
type knowledge struct {
	// witnessed has, by store and Secret, the values that the store's set saw the database depend
	// on. It is what certlatch has had the chance to know, whether or not it recorded that.
	witnessed map[string]map[string]string
	// guessed has the Secrets that certlatch filled from a source with nothing to go by. Such a copy
	// follows its source until the release, since the source is the only word on what is right.
	guessed map[string]bool
	// harmed has the Secrets to which something was done that only a person can put right. One is
	// taken out once the database runs on it again, and its set has nothing to say of it.
	harmed map[string]bool
	// agreed has, as a Secret's name and a value, the changes that the owner has consented to and
	// that are still to be delivered.
	agreed map[string]bool
	// consents counts the requests that are still to be met: by Secret, and under newCA and approval.
	consents map[string]int
	// requests has the set's annotations as they were when the controller last rested.
	requests map[string]string
	// approvals counts those that the owner has given.
	approvals int
}

const (
	// newCA is the consent to replace the built-in CA, and approval that to the step Switch.
	newCA    = "new CA"
	approval = "approval"
	// release stands among the Secrets that a store has witnessed for the release itself.
	release = "the release"
)

func newLedger() ledger {
	return ledger{
		knowledge: knowledge{witnessed: map[string]map[string]string{}, guessed: map[string]bool{}, harmed: map[string]bool{}, consents: map[string]int{}, agreed: map[string]bool{}},
		known:     map[string]bool{}, fresh: map[string]bool{}, served: map[string]bool{}, planted: map[string]bool{},
		lost: map[string]string{}, rotated: map[string]bool{}, met: map[string]string{}, adopted: map[string]bool{}, uninvited: map[string]bool{}, verified: map[string]*identity{},
	}
}

func (k knowledge) clone() knowledge {
	k.witnessed, k.guessed, k.harmed, k.consents = maps.Clone(k.witnessed), maps.Clone(k.guessed), maps.Clone(k.harmed), maps.Clone(k.consents)
	k.agreed = maps.Clone(k.agreed)
	return k
}

func (l ledger) clone() ledger {
	l.knowledge = l.knowledge.clone()
	l.known, l.fresh, l.served, l.planted = maps.Clone(l.known), maps.Clone(l.fresh), maps.Clone(l.served), maps.Clone(l.planted)
	l.met, l.adopted, l.uninvited = maps.Clone(l.met), maps.Clone(l.adopted), maps.Clone(l.uninvited)
	l.lost, l.rotated, l.verified = maps.Clone(l.lost), maps.Clone(l.rotated), maps.Clone(l.verified)
	return l
}

// note takes in the secret values of a Secret that has been written.
func (w *world) note(secret *corev1.Secret) {
	if key := secret.Data["tls.key"]; key != nil {
		w.known[keyLine(key)] = true
	}
	n, isNeeded := w.need(strings.TrimSuffix(strings.TrimSuffix(secret.Name, "-source"), "-other"))
	if value := secret.Data[n.key]; isNeeded && len(value) > 0 {
		w.known[string(value)] = true
	}
}

// keyLine returns a line of a PEM key that no other key has.
func keyLine(key []byte) string { return string(bytes.Split(key, []byte("\n"))[2]) }

func sameData(a, b data) bool { return maps.EqualFunc(a, b, bytes.Equal) }

func (w *world) grant(consent string) { w.consents[consent]++ }

func (w *world) spend(consent string) bool {
	if w.consents[consent] == 0 {
		return false
	}
	w.consents[consent]--
	return true
}

// harm notes that a Secret may need a person. Certificates share their CA, and so their harm.
func (w *world) harm(n need) {
	for _, other := range w.all {
		if other.name == n.name || (other.content == certificate && n.content == certificate) {
			w.harmed[other.name] = true
		}
	}
}

// noteHarm finds the harm that takes two mistakes, in either order.
func (w *world) noteHarm() {
	if w.certificates != nobody && (w.hasUnseenPods() || w.hasStrangers()) {
		w.harm(w.all[0])
	}
	for _, n := range w.all {
		secret := w.secrets[n.name]
		// Only a store that has followed the database can tell a new value from a lost one.
		isWanted := n.ofFeature && (w.git.feature || w.git.listsFeature) && !w.isRight(n, w.data(n.name))
		if isWanted && (w.volume != nil || w.showsWorkload()) && !w.isRemembered(n) && (!w.hasSeenRelease() || w.retargeted) {
			w.harm(n)
		}
		if secret == nil {
			// A store that was given to something else is not inherited.
			if w.retargeted && slices.ContainsFunc(w.storeNames(), w.isStrangersStore) {
				w.harm(n)
			}
			continue
		}
		// A set succeeds one of another name only through its store.
		if writer := secret.Labels[v1alpha1.SetLabel]; writer != "" && writer != w.git.name && !w.hasStoreForDatabase(writer) {
			w.harm(n)
		}
	}
}

func (w *world) hasStoreForDatabase(set string) bool {
	secret := w.secrets[set+storeSuffix]
	return secret != nil && store.Summarize(secret).Database.String() == w.kind.name+"/db"
}

func (w *world) isStrangersStore(name string) bool {
	set := strings.TrimSuffix(name, storeSuffix)
	return set != w.git.name && !w.hasStoreForDatabase(set)
}

// hasUnseenPods reports whether a pod has other certificates than the Secrets, and no store says so.
func (w *world) hasUnseenPods() bool {
	return slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(w.delivered()) }) &&
		!slices.ContainsFunc(w.storeNames(), func(name string) bool { return contains(w.data(name)["store.json"], `"rollout"`) })
}

// hasStrangers reports whether others have put a certificate beside one whose CAs did not issue it.
func (w *world) hasStrangers() bool {
	all := w.delivered()
	if len(all) < 2 || slices.Contains(all, nil) || !w.tainted() {
		return false
	}
	return !slices.ContainsFunc(all[0].roots, all[1].isFrom) || !slices.ContainsFunc(all[1].roots, all[0].isFrom)
}

func (w *world) certificatesHarmed() bool {
	return w.all[0].content == certificate && w.harmed[w.all[0].name]
}

// dependedOn returns the value that the data depends on, or "".
func (w *world) dependedOn(n need) string {
	if w.volume == nil {
		return ""
	}
	return w.volume.values[n.name]
}

// witness notes that a set has seen the database depend on what is in a Secret.
func (w *world) witness(set string, n need) {
	if name := set + storeSuffix; w.witnessed[name][n.name] != w.value(n) || n.content == certificate {
		w.witnessed[name] = with(maps.Clone(w.witnessed[name]), n.name, w.value(n))
	}
	delete(w.guessed, n.name)
}

// isWitnessed reports whether a store in the cluster has seen the database depend on a value.
func (w *world) isWitnessed(n need, value string) bool {
	for _, values := range w.witnessed {
		if seen, has := values[n.name]; has && seen == value {
			return true
		}
	}
	return false
}

// isRemembered reports whether a store in the cluster has seen the database use a Secret at all.
func (w *world) isRemembered(n need) bool {
	for _, values := range w.witnessed {
		if _, has := values[n.name]; has {
			return true
		}
	}
	return false
}

// hasSeenRelease reports whether a store in the cluster has had the database's resource before it,
// and so knows which Secrets that read.
func (w *world) hasSeenRelease() bool { return w.isRemembered(need{name: release}) }

// isStored searches the bytes of every store for a value.
func (w *world) isStored(value string) bool {
	encoded := base64.StdEncoding.AppendEncode(nil, []byte(value))
	return slices.ContainsFunc(w.storeNames(), func(name string) bool { return bytes.Contains(w.data(name)["store.json"], encoded) })
}

func statusOf(set *v1alpha1.SecretSet, n need) v1alpha1.SecretStatus {
	if at := slices.IndexFunc(set.Status.Secrets, func(s v1alpha1.SecretStatus) bool { return s.Name == n.name }); at >= 0 {
		return set.Status.Secrets[at]
	}
	return v1alpha1.SecretStatus{}
}

// isIntact reports whether the owner's set is alone, and says of a Secret what the setup does.
func (w *world) isIntact(n need) bool {
	set := w.set()
	return set != nil && len(w.sets) == 1 && w.git.target == theDatabase && !isStalled(set) && w.git.edits[n.name] == "" &&
		(!n.ofFeature || w.git.listsFeature)
}

// takeStock updates the ledger when the controller rests.
func (w *world) takeStock() {
	set := w.set()
	if set == nil || isStalled(set) {
		return
	}
	w.requests = set.Annotations
	certificatesWell := set.Status.Rotation == nil && !w.tainted()
	for _, n := range w.needs() {
		valid := w.isIntact(n) && statusOf(set, n).Reason == v1alpha1.ReasonValid
		inUse := valid && w.showsWorkload() && len(w.pods) > 0 && w.value(n) == w.dependedOn(n)
		if inUse {
			w.witness(set.Name, n)
		}
		if n.content == certificate {
			certificatesWell = certificatesWell && inUse
			continue
		}
		if valid {
			delete(w.consents, n.name)
		}
		if inUse {
			delete(w.harmed, n.name)
		}
	}
	if certificatesWell && !slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(w.delivered()) }) {
		w.outdated = false
		maps.DeleteFunc(w.harmed, func(name string, _ bool) bool {
			n, _ := w.need(name)
			return n.content == certificate
		})
	}
}
