package readers

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	// maxEditions bounds the store of a set whose readers never restart.
	maxEditions = 8
	// An object with more than maxKeys has one digest for them all, under allKeys.
	maxKeys = 32
	allKeys = "*"
)

// subject is a Secret of the set, or its trust bundle.
type subject struct {
	object reader.Object
	// secret is nil for the trust bundle.
	secret *state.Secret
	// live has no resourceVersion if the object does not exist.
	live metav1.ObjectMeta
	data state.Data
	// write is the data that the plan gives it, or nil.
	write state.Data
	// mayOffer is set if it is shared, and right.
	mayOffer bool
	// copied is the version of another set's object that it has, or "".
	copied string

	// editions are for the store, and due is one more that is about to be written, or nil.
	editions []store.Edition
	due      *store.Edition
	// obstacle says why no reader is to be restarted on it yet, or is "".
	obstacle string
}

func (s *subject) hasCertificates() bool { return s.secret == nil || s.secret.HasPEM() }

func (s *subject) present() store.Edition { return s.editions[len(s.editions)-1] }

// history includes the edition that is due.
func (s *subject) history() []store.Edition {
	if s.due == nil {
		return s.editions
	}
	return append(slices.Clip(s.editions), *s.due)
}

// subjectsOf leaves out what has never existed.
func subjectsOf(d *state.Draft, bundle publish.Result, pods rollout.Result) (subjects []*subject) {
	for _, secret := range d.All {
		if d.Next.Secrets[secret.Name] != nil || (secret.Live != nil && secret.Outcome.Ready()) {
			subjects = append(subjects, ofSecret(secret))
		}
	}
	if spec := d.Set.Spec.TrustBundle; spec != nil && bundle.Conflict == "" {
		subjects = append(subjects, ofBundle(d, spec, bundle))
	}
	for _, s := range subjects {
		s.editions, s.due = editionsOf(d, s)
		s.obstacle = restartObstacle(d, s, pods)
	}
	return slices.DeleteFunc(subjects, func(s *subject) bool { return len(s.editions) == 0 })
}

func ofSecret(secret *state.Secret) *subject {
	s := &subject{object: reader.Secret(secret.Name), secret: secret, data: secret.LiveData(), copied: secret.Copied}
	s.mayOffer = secret.IsShared() && secret.Outcome.Ready() && !secret.Unshared
	if secret.Live != nil {
		s.live = secret.Live.ObjectMeta
	}
	if secret.Write != nil {
		s.write = secret.Write.Data
	}
	return s
}

func ofBundle(d *state.Draft, spec *v1alpha1.TrustBundle, bundle publish.Result) *subject {
	s := &subject{object: reader.ConfigMap(string(spec.Name)), copied: bundle.Copied}
	s.mayOffer = len(spec.ShareWith) > 0 && d.SharingRefusal == ""
	if live := d.ConfigMaps[string(spec.Name)]; live != nil {
		s.live, s.data = live.ObjectMeta, state.Data{pki.TrustKey: []byte(live.Data[pki.TrustKey])}
	}
	if bundle.Write != nil {
		s.write = state.Data{pki.TrustKey: []byte(bundle.Write.Data[pki.TrustKey])}
	}
	return s
}

// editionsOf goes by what the object has, and not by what the plan writes, which may fail. Only the
// very first edition is taken on trust, to spare a new set a write.
func editionsOf(d *state.Draft, s *subject) (editions []store.Edition, due *store.Edition) {
	editions = d.Store.Editions[s.object]
	switch {
	case len(editions) == 0 && s.data != nil:
		editions = firstSight(d, s)
	case len(editions) == 0 && s.write != nil:
		editions = []store.Edition{editionOf(d, s, s.write, d.Now)}
	case len(editions) == 0:
		return nil, nil
	case s.data != nil:
		editions = withLive(d, s, editions)
	}
	if s.write != nil && !maps.Equal(digests(s.write), editions[len(editions)-1].Keys) {
		due = new(editionOf(d, s, s.write, d.Now))
	}
	return withApplied(d, s, editions), due
}

// firstSight allows for pods that are older than the object's certificate, or than a second CA in
// it, as after an upgrade of certlatch or the loss of a store.
func firstSight(d *state.Draft, s *subject) []store.Edition {
	written := ownership.LastDataWrite(&s.live)
	present := editionOf(d, s, s.data, writtenBy(d, s, time.Time{}))
	if !s.hasCertificates() || !written.After(s.live.CreationTimestamp.Add(time.Second)) {
		return []store.Edition{present}
	}
	unknown := store.Edition{Since: s.live.CreationTimestamp.UTC(), Keys: maps.Clone(present.Keys)}
	for key := range unknown.Keys {
		if key != pki.TrustKey || len(d.ParseList(s.data[key])) > 1 {
			unknown.Keys[key] = ""
		}
	}
	return []store.Edition{unknown, present}
}

func withLive(d *state.Draft, s *subject, editions []store.Edition) []store.Edition {
	last := editions[len(editions)-1]
	if maps.Equal(digests(s.data), last.Keys) {
		return editions
	}
	next := editionOf(d, s, s.data, writtenBy(d, s, last.Since))
	next.Unapplied = last.Unapplied || changesPassword(d, s, last, next)
	if len(editions) >= maxEditions {
		// The oldest stays: pods that never restart have it.
		editions = slices.Concat(editions[:1], editions[2:])
	}
	return append(slices.Clip(editions), next)
}

// writtenBy returns a time by which the object had its data. It prefers the API server's clock,
// which also stamps pods, and which knows of a change that came while certlatch was down.
func writtenBy(d *state.Draft, s *subject, after time.Time) time.Time {
	// That clock has whole seconds, and says nothing of a key that was removed.
	if written := ownership.LastDataWrite(&s.live); !written.IsZero() && written.Add(time.Second).After(after) {
		return written.Add(time.Second).UTC()
	}
	return later(d.Now, after)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func editionOf(d *state.Draft, s *subject, data state.Data, since time.Time) store.Edition {
	edition := store.Edition{Since: since, Keys: digests(data)}
	// A copy may hold a certificate whatever its role.
	chain := d.ParseList(data[pki.CertificateKey])
	if s.secret != nil && len(s.secret.Keystores) > 0 {
		opened, _ := d.AsPEM(s.secret, data)
		chain = d.ParseList(opened[pki.CertificateKey])
	}
	if len(chain) > 0 {
		first := slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		edition.Expiry = first.NotAfter.UTC()
	}
	return edition
}

func digests(data state.Data) map[string]string {
	all := map[string]string{}
	for key, value := range data {
		all[key] = fmt.Sprintf("%.8x", sha256.Sum256(value))
	}
	if len(all) > maxKeys {
		return digests(state.Data{allKeys: fmt.Append(nil, all)})
	}
	return all
}
