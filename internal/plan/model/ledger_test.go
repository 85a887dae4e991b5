package model

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/pkg/store"
)

// ledger is what the checks remember of a history.
type ledger struct {
	// known has every password and key that a Secret has held. None may be reported, and any other
	// that certlatch writes is one that it has drawn.
	known map[string]bool
	// drawn has those of them that certlatch drew.
	drawn map[string]bool
	// consents counts, by Secret, the draws and changes that the set's owner has asked for and
	// that are still to come. The built-in CA is under the store's name.
	consents map[string]int
	// consented has the Secrets for which anything was ever overridden or asked, and adopted those
	// that were ever given to certlatch.
	consented, adopted map[string]bool
	// released is the database that a set has last released.
	released types.UID
	verified map[string]*identity
	// doubted has the certificates that reached a Secret without certlatch's say.
	doubted map[string]bool
	// harmed is set once something was done that only a person can put right.
	harmed bool
	// ranAhead is set if the set came before its store in a restore. What it then copies from a
	// source is provisional, and must follow that source.
	ranAhead bool
	// usurped is set if a restore brought a store to a database that had started anew without it.
	// The store's values are put back then, and those that they displace are kept.
	usurped bool
	// rolled is the certificates that the pods were last restarted for.
	rolled []*identity
	// These count restarts that were asked for, steps of rotations, and all writes.
	rolls, steps, writes int
}

func newLedger() ledger {
	return ledger{
		known: map[string]bool{}, drawn: map[string]bool{}, consents: map[string]int{}, consented: map[string]bool{},
		adopted: map[string]bool{}, doubted: map[string]bool{}, verified: map[string]*identity{},
	}
}

func (l ledger) clone() ledger {
	l.known, l.consents, l.doubted = maps.Clone(l.known), maps.Clone(l.consents), maps.Clone(l.doubted)
	l.drawn, l.consented, l.adopted, l.verified = maps.Clone(l.drawn), maps.Clone(l.consented), maps.Clone(l.adopted), maps.Clone(l.verified)
	return l
}

// note takes in the secret values of a Secret that has been written.
func (w *world) note(secret *corev1.Secret) {
	if key := secret.Data["tls.key"]; key != nil {
		w.known[keyLine(key)] = true
	}
	if n, ok := w.need(strings.TrimSuffix(secret.Name, "-source")); ok && len(secret.Data[n.key]) > 0 {
		w.known[string(secret.Data[n.key])] = true
	}
}

// keyLine returns a line of a PEM key that no other key has.
func keyLine(key []byte) string { return string(bytes.Split(key, []byte("\n"))[2]) }

// approval is the consent to the step Switch.
const approval = "approval"

func (w *world) grant(consent string) bool {
	w.consents[consent]++
	return true
}

func (w *world) spend(consent string) bool {
	if w.consents[consent] == 0 {
		return false
	}
	w.consents[consent]--
	return true
}

// excuseTrust lets the pods that run now disagree with later ones.
func (w *world) excuseTrust() {
	for i := range w.pods {
		w.pods[i].excused = true
	}
}

// doubt notes that others have put a certificate where the pods read it.
func (w *world) doubt(n need) {
	if n.content == certificate {
		w.doubted[string(w.data(n.name)["tls.crt"])] = true
		w.excuseTrust()
	}
}

func (w *world) tainted() bool {
	return slices.ContainsFunc(w.needs(), func(n need) bool { return w.doubted[string(w.data(n.name)["tls.crt"])] })
}

// delivered returns the certificates that a pod would start with.
func (w *world) delivered() (all []*identity) {
	for _, n := range w.needs() {
		if n.content == certificate {
			all = append(all, w.load(w.data(n.name)))
		}
	}
	return all
}

// stored returns the store in the cluster, or an empty one.
func (w *world) stored() *store.Store {
	if secret := w.secrets[storeName]; secret != nil {
		return must(store.Decode(secret))
	}
	return &store.Store{}
}

// identity is a TLS Secret as a member loads it.
type identity struct {
	leaf  *x509.Certificate
	roots []*x509.Certificate
}

// identify returns nil unless the data has a certificate with its key.
func identify(content data) *identity {
	chain := certificates(content["tls.crt"])
	block, _ := pem.Decode(content["tls.key"])
	if len(chain) == 0 || block == nil {
		return nil
	}
	if key := must(x509.ParsePKCS8PrivateKey(block.Bytes)).(*ecdsa.PrivateKey); !key.PublicKey.Equal(chain[0].PublicKey) {
		return nil
	}
	return &identity{chain[0], certificates(content["ca.crt"])}
}

func certificates(text []byte) (parsed []*x509.Certificate) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed = append(parsed, must(x509.ParseCertificate(block.Bytes)))
	}
	return parsed
}

// same goes by the certificates, and not by their order in ca.crt.
func (id *identity) same(other *identity) bool {
	return id != nil && other != nil && id.leaf.Equal(other.leaf) && len(id.roots) == len(other.roots) &&
		!slices.ContainsFunc(id.roots, func(root *x509.Certificate) bool { return !slices.ContainsFunc(other.roots, root.Equal) })
}

// accepts verifies another member's certificate.
func (id *identity) accepts(other *identity, now time.Time) error {
	roots := x509.NewCertPool()
	for _, root := range id.roots {
		roots.AddCert(root)
	}
	_, err := other.leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now, DNSName: "db-rs0-0" + memberNames[1:]})
	return err
}

// isRight reports whether the database could start on a Secret's data.
func (w *world) isRight(n need, content data) bool {
	if n.content != certificate {
		return len(content[n.key]) > 0
	}
	id := w.load(content)
	return id != nil && !w.now.Before(id.leaf.NotBefore) && !w.now.After(id.leaf.NotAfter)
}

// load returns nil unless the data makes a member that accepts itself while its certificate is valid.
func (w *world) load(content data) *identity {
	// Verifying is most of what the checks cost, and only the expiry can change the answer.
	text := string(content["tls.crt"]) + string(content["tls.key"]) + string(content["ca.crt"])
	id, verified := w.verified[text]
	if !verified {
		if id = identify(content); id != nil && id.accepts(id, id.leaf.NotBefore.Add(10*time.Minute)) != nil {
			id = nil
		}
		w.verified[text] = id
	}
	return id
}
