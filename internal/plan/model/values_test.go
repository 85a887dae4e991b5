package model

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// These checks are of passwords and encryption keys: once data may depend on one, it stays.

// openOverride returns the token that a set's status offers for a Secret, if its spec has that too.
func openOverride(set *v1alpha1.SecretSet, n need) string {
	if token := statusOf(set, n).OverrideToken; slices.Contains(set.Spec.Overrides, v1alpha1.Override{Token: token}) {
		return token
	}
	return ""
}

// checkStoredValue comes before a store is written. It notes what the owner has consented to.
func (w *world) checkStoredValue(set *v1alpha1.SecretSet, n need, before, after *store.Record) {
	if after == nil {
		return
	}
	value, token := string(after.Data[n.key]), openOverride(set, n)
	w.approved = w.approved || token != ""
	_, source := providerIn(set, n.name)
	// To the database, a neighbour that rightly writes a Secret is like any other issuer.
	mayChange := (w.bootstrapped && w.isForDatabase(set)) || isNeighbour(set)
	switch {
	case value == "":
	case !w.known[value] && value != n.specValue():
		w.checkGenerated(set, n, before, value)
		w.known[value] = true
	case token != "":
		w.agreed[n.name+value] = true
		// The owner has said that the value fits the data.
		delete(w.fresh, value)
	case n.applied && mayChange && value == string(w.data(source)[n.key]) && (before == nil || !before.History.Ours() || value != string(before.Data[n.key])):
		w.agreed[n.name+value] = true
	}
	if value != "" && value != w.value(n) && value == string(w.data(source)[n.key]) && !w.isRemembered(n) && !w.seesData(set) {
		// The guess is made here, although a crash may put off its delivery.
		w.guessed[n.name] = true
	}
	if before == nil && value == w.value(n) {
		// This store takes the value as it finds it.
		delete(w.fresh, value)
	}
	if (value != "" && isNeighbour(set)) || (value == n.specValue() && n.content == encryptionKey) {
		w.harm(n)
	}
	if token != "" && value == "" {
		// The consent is to what others have written, or to the key's removal.
		w.agreed[n.name+w.value(n)], w.agreed[n.name] = true, source != ""
	}
}

// checkGenerated: nothing is generated unless the spec says so, and nothing twice.
func (w *world) checkGenerated(set *v1alpha1.SecretSet, n need, before *store.Record, value string) {
	w.seen["passwords and keys generated"]++
	token := openOverride(set, n)
	// A crash may keep the status from telling that an override was met. If every copy of its value
	// is then deleted, nothing at all does.
	unmet := token != "" && (w.met[token] == "" || (w.met[token] != w.value(n) && !w.isStored(w.met[token])))
	// Under a generic role the value may not be what the database takes.
	isMisfit := set.Spec.Database == nil || set.Spec.Database.Kind != w.kind.name
	if isMisfit || (unmet && !w.isForDatabase(set)) {
		w.harm(n)
	}
	exists := (before != nil && len(before.Data[n.key]) > 0) || w.value(n) != ""
	switch provider, _ := providerIn(set, n.name); {
	case provider != generated && !w.adopted[n.name]:
		w.fail("a value was generated for %s, which is %s", n.name, provider)
	case unmet:
		w.met[token], w.agreed[n.name+value] = value, true
	case (exists || (w.adopted[n.name] && w.secrets[n.name] != nil)) && w.consents[n.name] > 0 && (n.content == password || isMisfit):
		// The request is met once the value is delivered.
		w.rotated[value] = true
		w.seen["passwords rotated"]++
		if w.dependedOn(n) != "" && w.knowsOfData(set, n) && (!n.applied || !w.bootstrapped) {
			w.fail("%s was rotated, although no operator would apply that", n.name)
		}
		w.agreed[n.name+value] = (w.dependedOn(n) == "" && w.restoring == nil) || w.knowsOfData(set, n) || (n.applied && w.bootstrapped && w.isForDatabase(set))
	case exists:
		w.fail("%s was generated again while its value still existed", n.name)
	case w.isRemembered(n):
		w.fail("%s was generated again, although a store has seen the database use it", n.name)
	case w.dependedOn(n) != "" && w.seesData(set) && !w.hasSeenStart():
		w.fail("%s was generated for a database that has data", n.name)
	default:
		w.fresh[value], w.served[value] = !isNeighbour(set), w.hasSeenStart()
		if n.ofFeature && len(w.pods) > 0 {
			w.seen["Secrets generated for a running database"]++
		}
		if w.dependedOn(n) != "" || w.restoring != nil {
			w.harm(n)
		}
	}
}

// hasSeenStart reports whether a store has seen the database start. Such a store takes a Secret
// that it has no record of for a new one.
func (w *world) hasSeenStart() bool {
	for _, values := range w.witnessed {
		if len(values) > 0 {
			return true
		}
	}
	return false
}

// seesData reports whether the cluster shows a set that the database has data. Only a StatefulSet
// itself, or a mark, says which claims are its own.
func (w *world) seesData(set *v1alpha1.SecretSet) bool {
	if !w.isForDatabase(set) {
		return false
	}
	return w.showsWorkload() || (w.volume != nil && (w.kind != statefulSet || w.database != nil || len(w.volume.annotations) > 0))
}

// knowsOfData reports whether a set could know that data depends on what is in a Secret.
func (w *world) knowsOfData(set *v1alpha1.SecretSet, n need) bool {
	// Without the database's resource, only the entry's role says which keys it reads.
	isDescribed := w.database != nil || w.git.edits[n.name] != toOpaque
	return w.isWitnessed(n, w.dependedOn(n)) || (w.seesData(set) && isDescribed && !w.guessed[n.name] && !w.fresh[w.value(n)])
}

// checkValue comes before certlatch writes a Secret.
func (w *world) checkValue(set *v1alpha1.SecretSet, n need, content data) {
	value, held, needed := string(content[n.key]), w.value(n), w.dependedOn(n)
	if value != held && value != "" && value != n.specValue() && !w.isStored(value) {
		w.fail("%s was given a value that is not in a store", n.name)
	}
	if provider, _ := providerIn(set, n.name); provider == copied && value != held && !w.isRemembered(n) && (held == "" || w.guessed[n.name]) {
		defer func() { w.guessed[n.name] = true }()
	}
	if w.rotated[value] && value != held {
		delete(w.rotated, value)
		w.spend(n.name)
	}
	if needed == "" || value == needed || value == held {
		return
	}
	_, source := providerIn(set, n.name)
	isApplied := n.applied && w.bootstrapped && value != "" && value == string(w.data(source)[n.key])
	consented, isOverwritten := w.agreed[n.name+value] || isApplied, held == needed
	// To give certlatch a Secret that has the wrong value is to say that the value is right.
	isMisadopted := w.adopted[n.name] && w.harmed[n.name]
	// A set that puts back what it had delivered makes nothing worse.
	isPutBack := !isOverwritten && value == w.lost[n.name] && w.harmed[n.name] && (!w.planted[value] || n.applied)
	// To delete a Secret is how the owner chooses the value of a store from a backup.
	isFromBackup := held == "" && w.harmed[n.name] && w.backup != nil && value == string(w.backup.data(n.name)[n.key])
	switch {
	case isPutBack, isFromBackup:
	case !isOverwritten && w.planted[held] && !w.isForDatabase(set):
		// One wrong value follows another, from a set that cannot see the database.
	case !w.isWitnessed(n, needed) && (!isOverwritten || !w.knowsOfData(set, n)):
		// Nothing that is left in the cluster says what the data depends on.
		w.harm(n)
	case n.content == encryptionKey && isOverwritten:
		w.fail("the key that the data is encrypted with was overwritten")
	case isOverwritten && !consented && !w.planted[held]:
		w.fail("the value of %s that the data depends on was overwritten", n.name)
	case isOverwritten && !w.isStored(held):
		w.fail("the former value of %s was not kept", n.name)
	case !isOverwritten && !consented && !w.planted[needed] && !isMisadopted:
		w.fail("%s was given another value than the one that a store has seen the data depend on", n.name)
	default:
		w.seen["values replaced on purpose"]++
	}
}

// isForeign reports whether a Secret has what certlatch generated, and the volume shows that its
// data is from other material. Once a value has served, only a mark can show that.
func (w *world) isForeign(n need) bool {
	value, needed := w.value(n), w.dependedOn(n)
	return needed != "" && needed != value && w.fresh[value] && !w.agreed[n.name+value] && (!w.served[value] || w.hasOtherMark())
}

// hasOtherMark reports whether the volume has a mark that is in no store.
func (w *world) hasOtherMark() bool {
	for _, mark := range w.volume.annotations {
		return !slices.ContainsFunc(w.storeNames(), func(name string) bool { return contains(w.data(name)["store.json"], mark) })
	}
	return false
}

// checkSettledValue: what certlatch generated is not called ready over data that it never served,
// and a copy keeps no key that its source has lost and nothing needs.
func (w *world) checkSettledValue(n need) {
	if !w.isIntact(n) || w.database == nil {
		return
	}
	s := statusOf(w.set(), n)
	if w.isForeign(n) && s.Owner == v1alpha1.OwnerCertlatch {
		w.seen["generated values that met other data"]++
		if s.State == v1alpha1.SecretReady {
			w.fail("%s is Ready, although it was generated and the volume is from other material", n.name)
		}
	}
	if value := w.dependedOn(n); value != "" && w.isWitnessed(n, value) && !w.harmed[n.name] && s.Owner == v1alpha1.OwnerCertlatch && w.value(n) != value {
		w.fail("%s does not have the value that the data depends on, although nothing harmed it", n.name)
	}
	source, delivered := w.data(n.source()), w.data(n.name)
	if n.provider != copied || s.Owner != v1alpha1.OwnerCertlatch || w.harmed[n.name] || source == nil {
		return
	}
	if string(source[n.key]) != w.value(n) {
		w.seen["changes of a source that were withheld"]++
	} else if source[spareKey] == nil && s.Reason == v1alpha1.ReasonValid {
		w.seen["copies of a source that lost a key"]++
		if delivered[spareKey] != nil {
			w.fail("%s keeps a key that its source has lost: it has %v", n.name, slices.Sorted(maps.Keys(delivered)))
		}
	}
}
