package oldplan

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

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A pod keeps the certificates that it started with, and a Secret forgets them. So the store keeps
// an outline of each version for as long as a pod may have it.

// maxVersions bounds the store of a database whose pods are never restarted.
const maxVersions = 8

// describeTrust outlines the Secrets that have digests. One that is unusable keeps its outline.
func (d *decision) describeTrust(digests map[string]string, before map[string]store.Trust) map[string]store.Trust {
	all := map[string]store.Trust{}
	for name, digest := range digests {
		if digest != unusable {
			all[name] = d.trustIn(d.byName[name], d.current(name))
		} else if trust, known := before[name]; known {
			all[name] = trust
		} else if it := d.byName[name]; it.live != nil {
			all[name] = d.trustIn(it, it.live.Data)
		}
	}
	return all
}

func (d *decision) trustIn(it *item, data map[string][]byte) (trust store.Trust) {
	if it.trust != nil || !it.tls.NoTrust {
		trust.CAs = identities(d.casOf(it, data))
	}
	bundle := d.bundleIn(it, data)
	if bundle == nil {
		return trust
	}
	// A cross-signed chain leads to more roots than the one that its path ends at.
	issuers := slices.DeleteFunc(slices.Clone(bundle.Trust), func(ca *x509.Certificate) bool {
		return !slices.ContainsFunc(bundle.Chain, func(link *x509.Certificate) bool { return pki.IssuedBy(link, ca) })
	})
	trust.Issuers, trust.Expiry = identities(slices.Concat(issuers, bundle.Anchors())), bundle.Expiry().UTC()
	return trust
}

// identity is the same for any two certificates of which pki.SameCA holds.
func identity(ca *x509.Certificate) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(slices.Concat(ca.RawSubject, ca.RawSubjectPublicKeyInfo)))
}

func identities(cas []*x509.Certificate) (all []string) {
	for _, ca := range cas {
		all = append(all, identity(ca))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// superseded returns the version of a rollout whose Secrets have come to have other digests.
func (d *decision) superseded(r *store.Rollout, digests map[string]string) store.Version {
	version := store.Version{Secrets: r.Secrets, Trust: r.Trust}
	if !r.Loaded {
		return version
	}
	version.Intact = d.now.UTC().Truncate(time.Second)
	for name, digest := range digests {
		// The change may have come while certlatch was down.
		if at := lastWrite(d.byName[name].live); digest != r.Secrets[name] && !at.IsZero() && at.Before(version.Intact) {
			version.Intact = at.UTC()
		}
	}
	return version
}

// noteEdits records somebody's edit that is about to be undone as a version of its own, since pods
// may have started on it. The Secrets of a store that was restored from a backup look the same.
func (d *decision) noteEdits(r *store.Rollout) {
	if r.Since.IsZero() || r.Trust == nil {
		return
	}
	digests, trust := maps.Clone(r.Secrets), maps.Clone(r.Trust)
	var editedAt time.Time
	restored := false
	for name := range r.Secrets {
		if it := d.byName[name]; it != nil && it.altered && it.ready && it.holdsPEM() {
			digests[name], trust[name] = d.digest(it, it.live.Data), d.trustIn(it, it.live.Data)
			if at := cmp.Or(lastWrite(it.live), d.now); at.After(editedAt) {
				editedAt = at
			}
			restored = restored || it.isFromLaterStore()
		}
	}
	if maps.Equal(digests, r.Secrets) {
		return
	}
	version := d.superseded(r, digests)
	version.Until = editedAt.UTC()
	if restored {
		// Any number of versions may have come between this store and the last write.
		version.Intact = time.Time{}
	}
	*r = store.Rollout{Secrets: digests, Trust: trust, Revision: r.Revision, Earlier: withVersion(r.Earlier, version)}
}

// isFromLaterStore reports whether certlatch itself wrote what differs from the record.
func (it *item) isFromLaterStore() bool {
	managers := ownership.ManagersOf(it.live)
	for key, value := range it.record.Data {
		if managers.Ours(key) && !bytes.Equal(value, it.live.Data[key]) {
			return true
		}
	}
	return false
}

// intactUntil is zero unless the Secrets are back to what every pod once had. A pod that has not
// started since they changed has the present certificates, and needs no restart.
func intactUntil(r *store.Rollout) time.Time {
	if len(r.Earlier) == 0 || !maps.Equal(r.Earlier[0].Secrets, r.Secrets) {
		return time.Time{}
	}
	return r.Earlier[0].Intact
}

// lastWrite is zero for a Secret that is nil or does not say.
func lastWrite(secret *corev1.Secret) (last time.Time) {
	if secret == nil {
		return last
	}
	for _, entry := range secret.ManagedFields {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// withVersion adds the newest version. The oldest always stays: pods that never restart have it.
func withVersion(versions []store.Version, newest store.Version) []store.Version {
	if len(versions) >= maxVersions {
		versions = slices.Delete(versions, 1, 2)
	}
	return append(versions, newest)
}

// endedAt notes that the Secrets hold none of the versions any more.
func endedAt(versions []store.Version, at time.Time) []store.Version {
	for i := range versions {
		if versions[i].Until.IsZero() {
			versions[i].Until = at
		}
	}
	return versions
}

// stillLoaded returns those of the earlier versions that a pod may have.
func (d *decision) stillLoaded(r *store.Rollout) []store.Version {
	switch members := d.Members; {
	case r.Loaded || (members != nil && len(members.Pods) == 0 && !d.Presence.Runs && d.Database.Elsewhere() == ""):
		return nil
	case members == nil || d.Database.Elsewhere() != "" || (len(members.Pods) == 0 && members.Wanted > 0):
		return r.Earlier
	}
	isMarked := d.markTest(r)
	return slices.DeleteFunc(r.Earlier, func(version store.Version) bool {
		return !slices.ContainsFunc(d.Members.Pods, func(pod corev1.Pod) bool {
			return !isMarked(pod) && !pod.CreationTimestamp.After(version.Until)
		})
	})
}

// podsMayPresent reports whether a pod may have a certificate from a CA.
func (d *decision) podsMayPresent(ca *x509.Certificate) bool {
	r := d.plan.Store.Rollout
	if r == nil || d.Database == nil || !d.Database.Exists() || !d.now.Before(ca.NotAfter) {
		return false
	}
	wanted := identity(ca)
	for _, version := range append([]store.Version{{Trust: r.Trust}}, r.Earlier...) {
		for _, trust := range version.Trust {
			if slices.Contains(trust.Issuers, wanted) && d.now.Before(trust.Expiry) {
				return true
			}
		}
	}
	return false
}
