package model

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
)

const day = 24 * time.Hour

func (w *world) newCA() *testpki.Pair {
	// They share a name, so that only the key tells them apart.
	return testpki.Root("Example Root", testpki.Valid(w.now.Add(-time.Hour), w.now.AddDate(200, 0, 0)))
}

func (w *world) lifetime() testpki.Option {
	return testpki.Valid(w.now.Add(-time.Minute), w.now.Add(90*day))
}

// draw makes good content for a Secret, as its issuer would.
func (w *world) draw(n need) data {
	random := sha256.Sum256([]byte(w.next()))
	value := []byte(hex.EncodeToString(random[:12]))
	switch {
	case n.content == certificate:
		return w.sourceCA.Leaf("db", w.lifetime(), testpki.Names(memberNames), testpki.Organization("Example")).Data(w.sourceCA)
	case n.content == encryptionKey:
		value = base64.StdEncoding.AppendEncode(nil, random[:])
	case n.role == "users":
		users := data{}
		for _, user := range []string{"BACKUP", "CLUSTER_ADMIN", "CLUSTER_MONITOR", "DATABASE_ADMIN", "USER_ADMIN"} {
			users["MONGODB_"+user+"_USER"], users["MONGODB_"+user+"_PASSWORD"] = []byte(user), value
		}
		return users
	}
	return data{n.key: value}
}

// issue has others write a new value where they are meant to.
func (w *world) issue(n need) {
	if n.content == encryptionKey && w.released != "" {
		w.harmed = true
	}
	if w.put(n.origin(), w.draw(n)); n.provider == external {
		w.doubt(n)
	}
}

func (w *world) swapCA() {
	w.sourceCA = w.newCA()
	w.renewSources()
}

func (w *world) renewSources() {
	for _, n := range w.needs() {
		if n.content == certificate {
			w.issue(n)
		}
	}
}

// spoil empties a value, as a failed sync does.
func (w *world) spoil(n need) {
	content := w.draw(n)
	if content[n.key] = nil; n.content == certificate {
		content = data{"tls.crt": content["tls.crt"], "tls.key": w.draw(n)["tls.key"], "ca.crt": content["ca.crt"]}
	}
	w.put(n.origin(), content)
}

// tamper writes over one of certlatch's Secrets, as is possible where the gate's policies are absent.
func (w *world) tamper(n need) {
	if w.secrets[n.name] == nil {
		return
	}
	w.harmed = true
	w.put(n.name, w.draw(n))
	w.doubt(n)
}

func (w *world) declareOwner(n need, owner v1alpha1.Owner) {
	secret := w.secrets[n.name].DeepCopy()
	if secret == nil {
		return
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OwnerAnnotation, string(owner))
	if w.harmed = true; owner == v1alpha1.OwnerCertlatch {
		w.adopted[n.name] = true
	}
	w.save(secret)
}

// lose deletes a Secret or the store.
func (w *world) lose(name string) {
	w.remove(name)
	if w.secrets[storeName] != nil {
		return
	}
	// Nothing is left to say which values were provisional.
	w.harmed, w.drawn = true, map[string]bool{}
	if w.set != nil {
		// An override that status still shows may have been met in the store alone.
		for _, s := range w.set.Status.Secrets {
			if slices.Contains(w.set.Spec.Overrides, v1alpha1.Override{Token: s.OverrideToken}) {
				w.grant(s.Name)
			}
		}
	}
	if slices.ContainsFunc(w.needs(), func(n need) bool { return n.content == certificate && w.secrets[n.name] == nil }) {
		// Nothing is left to say what the pods trust.
		w.excuseTrust()
	}
}

// downgradeStore leaves the store as a release that knew nothing of pods would have written it.
func (w *world) downgradeStore() {
	secret, stored := w.secrets[storeName].DeepCopy(), w.stored()
	if secret == nil || stored.Rotation != nil || slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(w.delivered()) }) {
		return
	}
	stored.Rollout, w.rolled = nil, nil
	check(stored.EncodeInto(secret, setName))
	w.save(secret)
}

func (w *world) takeBackup() {
	if w.restoring == nil {
		w.backup = new(w.objects.clone())
	}
}

// beginRestore moves to an empty cluster, where only the Namespace is back, with its annotations.
func (w *world) beginRestore() {
	if w.backup == nil {
		return
	}
	w.next()
	w.restoring = new(w.backup.clone())
	w.objects = objects{annotations: w.backup.annotations, secrets: map[string]*corev1.Secret{}}
	w.pods, w.hasWorkload, w.answers, w.rolled = nil, false, nil, nil
	if w.backup.set != nil {
		w.git = &v1alpha1.SecretSet{Spec: w.backup.set.Spec}
		w.git.Namespace, w.git.Name, w.git.Annotations = namespace, setName, w.backup.set.Annotations
	}
}

// restore puts back those of the named objects that do not exist, with new UIDs and no status.
func (w *world) restore(names ...string) {
	from := w.restoring
	if from == nil {
		return
	}
	for _, name := range names {
		switch secret := from.secrets[name].DeepCopy(); {
		case name == "the set" && from.set != nil && w.set == nil:
			w.applySet()
		case name == "the database" && from.database != nil:
			w.applyDatabase()
		case name == "the volume" && from.volume != nil && w.volume == nil:
			w.next()
			w.volume = &volume{created: w.now, values: from.volume.values}
			if w.stored().Released != "" {
				// A volume that comes after the release finds nothing provisional.
				for _, value := range w.values() {
					delete(w.drawn, value)
				}
			}
		case secret != nil && w.secrets[name] == nil:
			secret.UID = ""
			if name == storeName {
				w.usurped = w.usurped || (w.volume != nil && (from.volume == nil || !maps.Equal(w.volume.values, from.volume.values)))
				w.renewRequests()
			}
			w.save(secret)
		}
	}
}

// renewRequests allows for a store from before the requests that are in git, which meets them again.
func (w *world) renewRequests() {
	for annotation, value := range w.git.Annotations {
		switch secret, _, _ := strings.Cut(value, "@"); annotation {
		case v1alpha1.RotatePasswordsAnnotation:
			if n, _ := w.need(secret); n.content == password {
				w.grant(secret)
			}
		case v1alpha1.RotateAnnotation:
			w.grant(storeName)
			fallthrough
		default:
			w.expectCertificates()
		}
	}
}

// restoreRest ends a restore in Velero's order.
func (w *world) restoreRest() {
	if w.restoring != nil {
		w.restore(slices.Concat([]string{"the volume"}, slices.Sorted(maps.Keys(w.restoring.secrets)), []string{"the database", "the set"})...)
		w.restoring = nil
	}
}
