package model

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// backup is a namespace at one moment. Git is not part of it, and so may be ahead.
type backup struct {
	objects
	knowledge
}

// part is what a restore brings at one time.
type part string

const (
	ofVolume   part = "the volume"
	ofSecrets  part = "the Secrets and their sources"
	ofStores   part = "the store"
	ofDatabase part = "the database"
	ofSet      part = "the set"
)

// parts are in Velero's order.
var parts = []part{ofVolume, ofSecrets, ofStores, ofDatabase, ofSet}

func (w *world) takeBackup() {
	if w.restoring == nil {
		w.backup = &backup{w.objects.clone(), w.knowledge.clone()}
	}
}

// beginRestore moves to an empty cluster, where only the Namespace is back, with its annotations.
func (w *world) beginRestore() {
	if w.backup == nil {
		return
	}
	w.next()
	w.restoring = w.backup
	w.objects = objects{annotations: w.backup.annotations, sets: map[string]*v1alpha1.SecretSet{}, secrets: map[string]*corev1.Secret{}}
	w.workload, w.answers, w.rolled = workload{}, nil, nil
	w.harmed, w.guessed = maps.Clone(w.backup.harmed), maps.Clone(w.backup.guessed)
	clear(w.witnessed)
	clear(w.fresh)
	w.agreed = maps.Clone(w.backup.agreed)
}

// restore puts back those objects of a part that do not exist, with new UIDs and no status.
func (w *world) restore(p part) {
	from := w.restoring
	switch {
	case from == nil:
	case p == ofSet && w.set() == nil:
		w.applySet()
	case p == ofDatabase && from.database != nil:
		w.applyDatabase()
	case p == ofVolume && from.volume != nil && w.volume == nil:
		w.restoreVolume(from.volume)
	case p == ofSecrets || p == ofStores:
		for _, name := range slices.Sorted(maps.Keys(from.secrets)) {
			if strings.HasSuffix(name, storeSuffix) == (p == ofStores) && w.secrets[name] == nil {
				w.restoreSecret(from, name)
			}
		}
	}
}

func (w *world) restoreRest() {
	for _, p := range parts {
		w.restore(p)
	}
	w.restoring = nil
}

func (w *world) restoreVolume(old *volume) {
	w.next()
	w.volume = &volume{created: w.now, annotations: old.annotations, values: old.values}
	if w.isOpen() {
		w.seen["volumes that came after the release"]++
	}
	for _, n := range w.all {
		if value := w.dependedOn(n); value != "" && w.secrets[n.name] != nil && value != w.value(n) {
			w.harm(n)
		}
	}
}

func (w *world) restoreSecret(from *backup, name string) {
	secret := from.secrets[name].DeepCopy()
	secret.UID = ""
	if strings.HasSuffix(name, storeSuffix) {
		w.witnessed[name] = from.witnessed[name]
		w.goBack(from)
		defer w.harmIfMarkedByOthers()
	} else if n, isNeeded := w.need(name); isNeeded {
		if len(w.sets) > 0 && n.provider != external {
			w.harm(n)
		}
		if len(w.pods) > 0 {
			defer w.noteUninvited(n)
		}
	}
	w.save(secret)
}

// rollBackStores puts the backup's stores in place of the present ones, and leaves all else.
func (w *world) rollBackStores() {
	if w.backup == nil || w.restoring != nil || len(w.backup.storeNames()) == 0 {
		return
	}
	w.seen["older stores restored"]++
	for _, name := range w.storeNames() {
		w.remove(name)
	}
	clear(w.witnessed)
	maps.Copy(w.harmed, w.backup.harmed)
	for _, n := range w.all {
		if !sameData(w.data(n.name), w.backup.data(n.name)) {
			w.harm(n)
		}
	}
	for _, name := range w.backup.storeNames() {
		w.restoreSecret(w.backup, name)
	}
	maps.DeleteFunc(w.fresh, func(value string, _ bool) bool { return !w.isStored(value) })
}

// harmIfMarkedByOthers: only a person can say that a store fits a volume that another has marked.
func (w *world) harmIfMarkedByOthers() {
	if w.volume != nil && w.hasOtherMark() {
		for _, n := range w.all {
			w.harm(n)
		}
	}
}

// allowForOlderCertificates: a store that is put back learns of later certificates only from a
// Secret that still has them.
func (w *world) allowForOlderCertificates(secretIsSame bool) {
	if !secretIsSame {
		w.outdated = true
		w.excuseRoots()
		return
	}
	for i, p := range w.pods {
		w.pods[i].unseen = p.unseen || !p.has(w.delivered())
	}
}

// goBack allows for a store from an earlier time.
func (w *world) goBack(from *backup) {
	for _, n := range w.all {
		switch {
		case w.secrets[n.name] != nil && !sameData(from.data(n.name), w.data(n.name)):
			w.harm(n)
		case w.secrets[n.name] == nil && n.content == certificate:
			w.excuseTrust()
		}
		if n.content == certificate && w.secrets[n.name] != nil {
			w.allowForOlderCertificates(sameData(from.data(n.name), w.data(n.name)))
		}
		if w.secrets[n.name] == nil && w.git.annotations[v1alpha1.RotatePasswordsAnnotation] != w.requests[v1alpha1.RotatePasswordsAnnotation] {
			// Neither the Secret nor the status is there to show that the request was met.
			w.grant(n.name)
		}
		if value := w.dependedOn(n); value != "" && (from.volume == nil || from.volume.values[n.name] != value) {
			w.harm(n)
		}
	}
	// What was still to be met then is still to be met in that store.
	for consent, count := range from.consents {
		w.consents[consent] = max(w.consents[consent], count)
	}
	// So is the rotation that an approval in git names.
	if w.approvals > from.approvals {
		w.grant(approval)
	}
	// It has the very CA and certificates that a later request was to retire. Not so for passwords:
	// the data may have the new one, and a third would serve nobody.
	if w.git.annotations[v1alpha1.RotateAnnotation] != from.requests[v1alpha1.RotateAnnotation] {
		w.grant(newCA)
		w.expectCertificates()
	}
	if w.git.annotations[v1alpha1.RenewAnnotation] != from.requests[v1alpha1.RenewAnnotation] {
		w.expectCertificates()
	}
}
