package rollout

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A pod keeps the certificates that it started with, and a Secret forgets them. So the store keeps
// an outline of each version for as long as a pod may have it.

const (
	// maxVersions bounds the store of a database whose pods are never restarted.
	maxVersions = 8
	// unusable is the digest of a Secret that no pod should load.
	unusable = "unusable"
	// doubted is that of an inferred certificate that has never been seen to pass the checks.
	doubted = "doubted"
)

// digestsOf returns a digest of the certificates in each Secret that the database's members load.
func digestsOf(d *state.Draft) map[string]string {
	digests := map[string]string{}
	for _, s := range d.All {
		switch last := lastDigest(d, s); {
		case d.Database == nil || !d.Database.Loads(s.Name):
		case s.Spec == nil && !s.IsForPEM() && s.Live == nil && last != "":
			// Its role may have gone with it. What takes its place must still count as a change.
			digests[s.Name] = unusable
		case !s.HasPEM():
		case s.Inferred != nil && s.Live == nil:
		case s.Doubted:
			digests[s.Name] = doubtedDigest(d, s, last)
		case s.IsLoadable(d.Now):
			digests[s.Name] = digest(d, s, s.Data())
		default:
			digests[s.Name] = unusable
		}
	}
	return digests
}

func lastDigest(d *state.Draft, s *state.Secret) string {
	if d.Next.Rollout == nil {
		return ""
	}
	return d.Next.Rollout.Secrets[s.Name]
}

// doubtedDigest never causes a restart. It holds up others only if the pods have something better.
func doubtedDigest(d *state.Draft, s *state.Secret, last string) string {
	if last == "" || last == doubted || last == digest(d, s, s.Data()) {
		return cmp.Or(last, doubted)
	}
	return unusable
}

// hasOnlyInferred reports whether the members load no certificate that the set could be rotating.
func hasOnlyInferred(d *state.Draft, r *store.Rollout) bool {
	for name := range r.Secrets {
		if s := d.Secret(name); s == nil || s.Inferred == nil {
			return false
		}
	}
	return len(r.Secrets) > 0
}

// digest leaves out the encoding and the order, which are no reason for a restart.
func digest(d *state.Draft, s *state.Secret, data state.Data) string {
	opened, _ := d.AsPEM(s, data)
	var certificates []*x509.Certificate
	if s.TLS != nil {
		certificates = d.ParseList(opened[pki.CertificateKey])
	}
	if s.HasCAs() {
		certificates = append(certificates, d.ParseList(opened[pki.TrustKey])...)
	}
	return store.Fingerprint(fmt.Append(nil, slices.Sorted(slices.Values(state.Fingerprints(certificates)))))
}

// withChanges begins a new revision if a Secret has other certificates than were last seen in it
// or, on first sight, is about to get others.
func withChanges(d *state.Draft, before *store.Rollout, digests map[string]string) *store.Rollout {
	r, changed := before.Clone(), false
	r.Secrets = maps.Clone(digests)
	for name := range digests {
		last := before.Secrets[name]
		if s := d.Secret(name); last == "" && s.Live != nil && !s.Doubted {
			last = digest(d, s, s.Live.Data)
		}
		if digests[name] == unusable {
			r.Secrets[name] = last
		}
		changed = changed || (last != "" && last != r.Secrets[name])
	}
	// Pods that were never seen to have these Secrets must be restarted for a rotation to know.
	if changed || (d.Next.Rotation.NeedsProof() && !r.Loaded && r.Revision == "" && !hasOnlyInferred(d, r)) {
		revision := nameRevision(fmt.Append(nil, r.Revision, r.Secrets))
		r = &store.Rollout{Secrets: r.Secrets, Revision: revision, Earlier: r.Earlier}
	}
	if d.Database.Profile.Rollout.Reloads() {
		// Its pods never keep an earlier version.
		return r
	}
	if changed && len(before.Secrets) > 0 {
		r.Earlier = withVersion(r.Earlier, superseded(d, before, r.Secrets))
	}
	if r.Trust == nil || !maps.Equal(before.Secrets, r.Secrets) {
		r.Trust = outlines(d, digests, before.Trust)
	}
	return r
}

func nameRevision(change []byte) string {
	sum := store.Fingerprint(change)
	return "certlatch-" + sum[len(sum)-12:]
}

// withEdits records somebody's edit that is about to be undone as a version of its own, since pods
// may have started on it. The Secrets of a store that was restored from a backup look the same.
func withEdits(d *state.Draft, r *store.Rollout) *store.Rollout {
	if r.Since.IsZero() || r.Trust == nil {
		return r
	}
	edited := &store.Rollout{Secrets: maps.Clone(r.Secrets), Trust: maps.Clone(r.Trust), Revision: r.Revision}
	var editedAt time.Time
	var restored bool
	for name := range r.Secrets {
		s := d.Secret(name)
		if s == nil || !s.Altered || !s.Outcome.Ready() || !s.HasPEM() {
			continue
		}
		edited.Secrets[name] = digest(d, s, s.Live.Data)
		edited.Trust[name] = outline(d, s, s.Live.Data)
		if at := cmp.Or(ownership.LastWrite(s.Live), d.Now); at.After(editedAt) {
			editedAt = at
		}
		restored = restored || isFromLaterStore(s)
	}
	if maps.Equal(edited.Secrets, r.Secrets) {
		return r
	}
	version := superseded(d, r, edited.Secrets)
	version.Until = editedAt.UTC()
	if restored {
		// Any number of versions may have come between this store and the last write.
		version.Intact = time.Time{}
	}
	edited.Earlier = withVersion(r.Earlier, version)
	return edited
}

// isFromLaterStore reports whether certlatch itself wrote what differs from the record.
func isFromLaterStore(s *state.Secret) bool {
	managers := ownership.ManagersOf(s.Live)
	for key, value := range s.Record.Data {
		if managers.Ours(key) && !bytes.Equal(value, s.Live.Data[key]) {
			return true
		}
	}
	return false
}

// outlines outlines the Secrets that have digests. One that is unusable keeps its outline.
func outlines(d *state.Draft, digests map[string]string, before map[string]store.Trust) map[string]store.Trust {
	all := map[string]store.Trust{}
	for name, digest := range digests {
		last, known := before[name]
		switch s := d.Secret(name); {
		case digest != unusable:
			all[name] = outline(d, s, s.Data())
		case known:
			all[name] = last
		case s.Live != nil:
			all[name] = outline(d, s, s.Live.Data)
		}
	}
	return all
}

func outline(d *state.Draft, s *state.Secret, data state.Data) (trust store.Trust) {
	if s.HasCAs() {
		trust.CAs = identities(d.CAsIn(s, data))
	}
	if bundle := d.BundleIn(s, data); bundle != nil {
		// A cross-signed chain leads to more roots than the one that its path ends at.
		trust.Issuers = identities(slices.Concat(state.IssuersOf(bundle.Chain, bundle.Trust), bundle.Anchors()))
		trust.Expiry = bundle.Expiry().UTC()
	}
	return trust
}

// identity is the same for any two certificates of which pki.SameCA is true.
func identity(ca *x509.Certificate) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(slices.Concat(ca.RawSubject, ca.RawSubjectPublicKeyInfo)))
}

func identities(cas []*x509.Certificate) []string {
	all := sets.New[string]()
	for _, ca := range cas {
		all.Insert(identity(ca))
	}
	return sets.List(all)
}

// superseded returns the version of a rollout whose Secrets have come to have other digests.
func superseded(d *state.Draft, r *store.Rollout, digests map[string]string) store.Version {
	version := store.Version{Secrets: r.Secrets, Trust: r.Trust}
	if !r.Loaded {
		return version
	}
	version.Intact = d.Now.Truncate(time.Second)
	for name, digest := range digests {
		// The change may have come while certlatch was down.
		at := ownership.LastWrite(cmp.Or(d.Secrets[name], &corev1.Secret{}))
		if digest != r.Secrets[name] && !at.IsZero() && at.Before(version.Intact) {
			version.Intact = at.UTC()
		}
	}
	return version
}

// withVersion adds the newest version. The oldest always stays: pods that never restart have it.
func withVersion(versions []store.Version, newest store.Version) []store.Version {
	if len(versions) >= maxVersions {
		versions = slices.Concat(versions[:1], versions[2:])
	}
	return append(slices.Clip(versions), newest)
}

// endedAt returns versions that the Secrets have none of any more.
func endedAt(versions []store.Version, at time.Time) []store.Version {
	ended := slices.Clone(versions)
	for i := range ended {
		ended[i].Until = cmp.Or(ended[i].Until, at)
	}
	return ended
}
