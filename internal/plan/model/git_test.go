package model

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// git is the set and the database as their owner last wrote them.
type git struct {
	name   string
	target target
	// edits has the entries that differ from the setup.
	edits map[string]edit
	// feature is switched on in the database, and listsFeature gives its Secret an entry.
	feature, listsFeature bool
	unlisted              bool
	issuer                *v1alpha1.Issuer
	annotations           map[string]string
	overrides             []v1alpha1.Override
}

// target is what spec.database says.
type target string

const (
	theDatabase target = "the database"
	mistyped    target = "a mistyped name"
	anotherKind target = "another kind"
	noDatabase  target = "no database"
)

// edit is a change to one entry.
type edit string

const (
	removed    edit = "is removed"
	toGenerate edit = "says Generate"
	toExternal edit = "says External"
	toFrom     edit = "is copied from another source"
	toOpaque   edit = "gets the role opaque"
	wrongRole  edit = "gets a role that does not exist"
	otherKeys  edit = "lists another key"
	fixedValue edit = "gives its key a value"
)

// specValue is what fixedValue gives. It is no secret.
func (n need) specValue() string {
	return when(n.key == scyllaAgentKey, "auth_token: ") + "0123456789abcdefghijklmn"
}

func otherSource(n need) string { return n.name + "-other" }

// manifest returns the set that git describes.
func (w *world) manifest(g git) *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: g.name, Annotations: g.annotations},
		Spec: v1alpha1.SecretSetSpec{
			Database: w.reference(g.target), Issuer: g.issuer, Overrides: g.overrides, Rotation: &v1alpha1.Rotation{Approval: w.approval},
		},
	}
	if g.unlisted && g.target != noDatabase {
		set.Spec.Unlisted = v1alpha1.UnlistedGenerate
	}
	if w.approval == v1alpha1.Manual || w.hasApplications {
		set.Spec.TrustBundle = &v1alpha1.TrustBundle{Name: trustBundle}
	}
	for _, n := range w.all {
		if g.edits[n.name] == removed || (n.ofFeature && !g.listsFeature) {
			continue
		}
		if g.target == anotherKind || g.target == noDatabase {
			n.role = genericRole(n)
		}
		set.Spec.Secrets = append(set.Spec.Secrets, edited(entryFor(n), n, g.edits[n.name]))
	}
	return set
}

func (w *world) reference(t target) *v1alpha1.DatabaseReference {
	other := statefulSet
	if w.kind == statefulSet {
		other = percona
	}
	return map[target]*v1alpha1.DatabaseReference{
		theDatabase: {Kind: w.kind.name, Name: "db"},
		mistyped:    {Kind: w.kind.name, Name: "bd"},
		anotherKind: {Kind: other.name, Name: "db"},
	}[t]
}

func genericRole(n need) v1alpha1.Role {
	switch {
	case n.inStores:
		return v1alpha1.RoleKeystore
	case n.content == certificate:
		return v1alpha1.RoleTLS
	}
	return v1alpha1.RolePassword
}

func entryFor(n need) v1alpha1.SecretEntry {
	entry := v1alpha1.SecretEntry{Name: v1alpha1.SecretName(n.name), Role: n.role}
	switch n.provider {
	case generated:
		entry.Source = v1alpha1.SourceGenerate
	case copied:
		entry.From = &v1alpha1.SourceReference{Name: v1alpha1.SecretName(n.source())}
	case external, nobody:
	}
	if n.content == certificate {
		entry.TLS = &v1alpha1.TLS{DNSNames: []string{memberNames}}
	}
	if n.inStores {
		// PKCS#12 stretches its password, which would be most of a history's time.
		entry.Keystore = &v1alpha1.Keystore{Format: "JKS"}
	}
	if n.role == v1alpha1.RolePassword {
		entry.Keys = []v1alpha1.Key{{Name: n.key}}
	}
	return entry
}

func edited(entry v1alpha1.SecretEntry, n need, e edit) v1alpha1.SecretEntry {
	switch e {
	case toGenerate:
		entry.Source, entry.From = v1alpha1.SourceGenerate, nil
	case toExternal:
		entry.Source, entry.From = v1alpha1.SourceExternal, nil
	case toFrom:
		entry.Source, entry.From = "", &v1alpha1.SourceReference{Name: v1alpha1.SecretName(otherSource(n))}
	case toOpaque:
		entry.Role, entry.Keys = v1alpha1.RoleOpaque, nil
	case wrongRole:
		entry.Role = "pasword"
	case otherKeys:
		entry.Keys = []v1alpha1.Key{{Name: "token"}}
	case fixedValue:
		entry.Keys = []v1alpha1.Key{{Name: n.key, Value: n.specValue()}}
	case removed:
	}
	return entry
}

// set returns the owner's set, or nil if it is not in the cluster.
func (w *world) set() *v1alpha1.SecretSet { return w.sets[w.git.name] }

func (w *world) apply(set *v1alpha1.SecretSet) {
	if before := w.sets[set.Name]; before != nil {
		set.UID, set.CreationTimestamp, set.Generation, set.Status = before.UID, before.CreationTimestamp, before.Generation, before.Status
	}
	set.Generation++
	w.stamp(set)
	w.sets[set.Name] = set
}

func (w *world) applySet() { w.apply(w.manifest(w.git)) }

func (w *world) deleteSet(name string) {
	w.next()
	delete(w.sets, name)
	delete(w.answers, name)
}

// commit changes the set in git, and in the cluster if it is there.
func (w *world) commit(change func(*git)) {
	w.git.edits, w.git.annotations, w.git.overrides = maps.Clone(w.git.edits), maps.Clone(w.git.annotations), slices.Clone(w.git.overrides)
	change(&w.git)
	if w.set() != nil {
		w.applySet()
	}
}

func (w *world) edit(n need, e edit) {
	if e == toFrom && w.secrets[otherSource(n)] == nil {
		w.put(otherSource(n), w.newContent(n))
	}
	w.commit(func(g *git) { g.edits[n.name] = e })
}

// correctSpec takes back every edit and mistake.
func (w *world) correctSpec() {
	w.commit(func(g *git) {
		g.target, g.unlisted, g.listsFeature = theDatabase, false, g.listsFeature || g.feature
		clear(g.edits)
	})
}

// replaceSet deletes the set, and applies a namesake for another target.
func (w *world) replaceSet(t target) {
	w.deleteSet(w.git.name)
	w.git.target = t
	w.applySet()
}

// rename applies the set under its other name. The old one stays until it is pruned.
func (w *world) rename() {
	w.git.name = map[string]string{"set": "renamed", "renamed": "set"}[w.git.name]
	w.applySet()
	if w.kind == statefulSet {
		w.changeDatabase(w.git.name, "spec", "template", "metadata", "labels", v1alpha1.SetLabel)
	}
}

// pruneOthers deletes every set but the owner's.
func (w *world) pruneOthers() {
	for name := range w.sets {
		if name != w.git.name {
			w.deleteSet(name)
		}
	}
}

// applyDuplicate adds a second set for the database, whose name comes first.
func (w *world) applyDuplicate() {
	w.apply(w.manifest(git{name: "duplicate", target: theDatabase, issuer: w.git.issuer, listsFeature: w.git.listsFeature}))
}

// applyNeighbour adds a set without a database that lists the same passwords and keys, all with one edit.
func (w *world) applyNeighbour(name string, e edit) {
	edits := map[string]edit{}
	for _, n := range w.all {
		edits[n.name] = e
		if n.content == certificate {
			edits[n.name] = removed
		} else if e == toFrom && w.secrets[otherSource(n)] == nil {
			w.put(otherSource(n), w.newContent(n))
		}
	}
	set := w.manifest(git{name: name, target: noDatabase, edits: edits})
	set.Spec.TrustBundle = nil
	w.apply(set)
}

func (w *world) ask(annotation, prefix string) {
	w.commit(func(g *git) { g.annotations[annotation] = prefix + w.next() })
}

func (w *world) askRotation() {
	w.grant(newCA)
	w.expectCertificates()
	w.ask(v1alpha1.RotateAnnotation, "")
}

func (w *world) askPassword(n need) {
	w.grant(n.name)
	w.ask(v1alpha1.RotatePasswordsAnnotation, n.name+"@")
}

// expectCertificates notes a cause for each certificate to be replaced before its time.
func (w *world) expectCertificates() {
	for _, n := range w.all {
		if n.content == certificate {
			w.grant(n.name)
		}
	}
}

// override adds a token to the spec, and reports whether it is new there.
func (w *world) override(token string) bool {
	override := v1alpha1.Override{Token: token}
	if token == "" || slices.Contains(w.git.overrides, override) {
		return false
	}
	w.commit(func(g *git) { g.overrides = append(g.overrides, override) })
	return true
}

func (w *world) overrideSecrets() {
	if w.set() == nil {
		return
	}
	for _, s := range w.set().Status.Secrets {
		if !w.override(s.OverrideToken) {
			continue
		}
		w.seen["overrides for a Secret"]++
		w.retargeted = w.retargeted || w.git.target != theDatabase
		if n, isNeeded := w.need(s.Name); isNeeded && n.content == certificate {
			w.grant(n.name)
			w.grant(newCA)
		}
	}
}

// overrideTarget says that the set is meant for what spec.database now names.
func (w *world) overrideTarget() bool {
	if w.set() == nil || !w.override(w.set().Status.OverrideToken) {
		return false
	}
	w.seen["overrides for another database"]++
	w.retargeted = true
	return true
}

func (w *world) approve() bool {
	if w.set() == nil || w.set().Status.Rotation == nil || !w.override(w.set().Status.Rotation.OverrideToken) {
		return false
	}
	w.excuseBehind()
	w.grant(approval)
	w.approvals++
	return true
}

func isNeighbour(set *v1alpha1.SecretSet) bool { return set.Name == "reader" || set.Name == "rival" }

// isForDatabase reports whether a set names the database.
func (w *world) isForDatabase(set *v1alpha1.SecretSet) bool {
	ref := set.Spec.Database
	return ref != nil && ref.Kind == w.kind.name && ref.Name == "db"
}

// providerIn returns where a set's spec says that a Secret comes from, and the name of its source.
func providerIn(set *v1alpha1.SecretSet, name string) (_ provider, source string) {
	at := slices.IndexFunc(set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool { return string(e.Name) == name })
	switch {
	case at < 0 && set.Spec.Unlisted == v1alpha1.UnlistedGenerate, at >= 0 && set.Spec.Secrets[at].Source == v1alpha1.SourceGenerate:
		return generated, ""
	case at >= 0 && set.Spec.Secrets[at].From != nil:
		return copied, string(set.Spec.Secrets[at].From.Name)
	}
	return external, ""
}
