package model

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

const (
	day = 24 * time.Hour
	// spareKey is in a source, and nothing reads it.
	spareKey = "comment"
)

func (w *world) newCA() *testpki.Pair {
	// They share a name, so that only the key tells them apart.
	return testpki.Root("Example Root", testpki.Valid(w.now.Add(-time.Hour), w.now.AddDate(200, 0, 0)))
}

func (w *world) lifetime() testpki.Option {
	return testpki.Valid(w.now.Add(-time.Minute), w.now.Add(90*day))
}

// newContent makes good content for a Secret's source, as its issuer would.
func (w *world) newContent(n need) data {
	random := sha256.Sum256([]byte(w.next()))
	value := hex.EncodeToString(random[:12])
	switch {
	case n.content == certificate:
		return w.sourceCA.Leaf("db", w.lifetime(), testpki.Names(memberNames, "db-rw"), testpki.Organization("Example")).Data(w.sourceCA)
	case n.content == encryptionKey:
		value = base64.StdEncoding.EncodeToString(random[:])
	case n.role == "scyllaAgentConfig":
		value = fmt.Sprintf("auth_token: %q\n", value)
	}
	return contentWith(n, value)
}

func contentWith(n need, value string) data {
	content := data{n.key: []byte(value)}
	if n.user != "" {
		content["username"] = []byte(n.user)
	}
	if n.role == "users" {
		for user, name := range map[string]string{
			"BACKUP": "backup", "CLUSTER_ADMIN": "clusterAdmin", "CLUSTER_MONITOR": "clusterMonitor", "DATABASE_ADMIN": "databaseAdmin", "USER_ADMIN": "userAdmin",
		} {
			content["MONGODB_"+user+"_USER"], content["MONGODB_"+user+"_PASSWORD"] = []byte(name), []byte(value)
		}
	}
	return content
}

// putInPlace writes where the database reads.
func (w *world) putInPlace(n need, content data) {
	if n.inStores {
		content = asStores(content, w.now)
	}
	before, isOurs := w.secrets[n.name], w.adopted[n.name] || n.provider != external || w.git.edits[n.name] != ""
	if before != nil && before.Annotations[v1alpha1.OwnerAnnotation] == string(v1alpha1.OwnerExternal) {
		isOurs = false
	}
	if value := string(content[n.key]); isOurs && value != w.dependedOn(n) {
		w.planted[value] = true
	}
	if isOurs || (n.content == encryptionKey && w.released != "" && !w.isWitnessed(n, string(content[n.key]))) {
		w.harm(n)
	}
	delete(w.guessed, n.name)
	w.put(n.name, content)
	w.noteUninvited(n)
}

// supply has others write where they are meant to.
func (w *world) supply(n need, content data) {
	if n.provider == external {
		w.putInPlace(n, content)
		return
	}
	if n.content != certificate {
		content[spareKey] = []byte("from the vault")
	}
	w.put(n.source(), content)
}

func (w *world) issue(n need) { w.supply(n, w.newContent(n)) }

// rightContent has the value that the data depends on, which its issuer still knows, or a new one.
func (w *world) rightContent(n need) data {
	if value := w.dependedOn(n); value != "" {
		return contentWith(n, value)
	}
	return w.newContent(n)
}

func (w *world) supplySources() {
	for _, n := range w.needs() {
		n.inStores = false
		if n.provider == copied && !w.isRight(n, w.data(n.source())) {
			w.supply(n, w.rightContent(n))
		}
	}
}

// supplyInPlace puts right the Secrets that the set says are somebody else's.
func (w *world) supplyInPlace() {
	for _, n := range w.all {
		if s := statusOf(w.set(), n); s.Owner == v1alpha1.OwnerExternal && !w.isRight(n, w.data(n.name)) {
			w.putInPlace(n, w.rightContent(n))
		}
	}
}

func (w *world) swapCA() {
	w.sourceCA = w.newCA()
	w.renewSources()
}

func (w *world) renewSources() {
	for _, n := range w.all {
		if n.content == certificate {
			w.issue(n)
		}
	}
}

// spoil empties a value, as a failed sync does.
func (w *world) spoil(n need) {
	content := w.newContent(n)
	if n.content == certificate {
		content["tls.key"] = w.newContent(n)["tls.key"]
	} else {
		content[n.key] = []byte{}
	}
	w.supply(n, content)
}

func (w *world) removeFromSource(n need, key string) {
	if content := maps.Clone(w.data(n.source())); content != nil {
		delete(content, key)
		w.put(n.source(), content)
	}
}

// tamper writes over one of certlatch's Secrets, as is possible where the gate's policies are absent.
func (w *world) tamper(n need) {
	if w.secrets[n.name] != nil {
		w.lost[n.name] = w.value(n)
		w.putInPlace(n, w.newContent(n))
	}
}

func (w *world) declareOwner(n need, owner v1alpha1.Owner) {
	secret := w.secrets[n.name].DeepCopy()
	if secret == nil {
		return
	}
	if owner == v1alpha1.OwnerCertlatch {
		w.adopted[n.name] = true
		// To a set that did not see the handover, a change since then is an edit.
		isEdit := (w.stopped || !w.isIntact(n)) && n.content != certificate && n.provider != external && !w.isStored(w.value(n))
		if needed := w.dependedOn(n); isEdit || !w.isRight(n, secret.Data) || (needed != "" && needed != w.value(n)) {
			w.harm(n)
		}
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OwnerAnnotation, string(owner))
	w.save(secret)
}

// lose deletes a Secret, which does no harm while a store has what was in it.
func (w *world) lose(n need) {
	if w.secrets[n.name] == nil {
		return
	}
	isKept := w.isWitnessed(n, w.value(n)) && !w.harmed[n.name]
	if !isKept && (n.provider != external || w.adopted[n.name]) {
		w.harm(n)
	}
	if !isKept && n.content == certificate {
		// Nothing is left to say what the pods trust.
		w.excuseTrust()
	}
	w.lost[n.name] = w.value(n)
	w.remove(n.name)
}

// loseStores deletes every store. The Secrets that are there say what their values are.
func (w *world) loseStores() {
	for _, name := range w.storeNames() {
		w.remove(name)
	}
	clear(w.witnessed)
	clear(w.fresh)
	w.excuseRoots()
	// Only a restart can show a new store what the pods have.
	w.rolled = nil
	for _, n := range w.all {
		isMissing := !w.isRight(n, w.data(n.name)) && (!n.ofFeature || w.git.feature || w.secrets[n.name] != nil)
		if n.content == certificate && isMissing {
			w.excuseTrust()
		}
		// The key of the built-in CA was nowhere else, nor the handover of a Secret that was then made anew.
		isUnmarked := n.provider != external && w.secrets[n.name] != nil && len(w.secrets[n.name].Labels)+len(w.secrets[n.name].Annotations) == 0
		if isMissing || isUnmarked || (n.content == certificate && (n.provider == generated || w.adopted[n.name])) {
			w.harm(n)
		}
	}
}

// downgradeStore leaves the store as a release that knew nothing of pods would have written it.
func (w *world) downgradeStore() {
	secret := w.secrets[store.Name(w.git.name)].DeepCopy()
	if secret == nil {
		return
	}
	stored := must.Get(store.Decode(secret))
	if stored.Rotation != nil || slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(w.delivered()) }) {
		return
	}
	stored.Rollout, w.rolled = nil, nil
	must.Do(stored.EncodeInto(secret, w.git.name))
	w.save(secret)
}

// deleteAllButVolume is a prune of the whole application, which leaves claims alone.
func (w *world) deleteAllButVolume() {
	w.deleteDatabase()
	w.pruneOthers()
	w.deleteSet(w.git.name)
	for _, n := range w.all {
		w.remove(n.name)
	}
	w.loseStores()
}
