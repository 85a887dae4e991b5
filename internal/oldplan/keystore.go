package oldplan

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A Java store is another form of the PEM. It is built from it, and opened to be checked like it.

// buildStores brings the item's stores in line with its PEM. One that is in line keeps its bytes.
func (d *decision) buildStores(it *item) result {
	for _, store := range it.stores {
		content := contentFor(store, it.record.Data)
		if len(content.Certificates) == 0 {
			continue
		}
		encoded, unfilled := d.seal(it, store, content, it.record.Data)
		if !unfilled.ready() {
			return unfilled
		}
		if bytes.Equal(encoded, it.record.Data[store.Key]) {
			continue
		}
		if it.update(map[string][]byte{store.Key: encoded}); !d.hasEvent(it) {
			d.event(it, "Updated", "built "+store.Key)
		}
	}
	return result{}
}

// seal returns a store with this content, under the password that goes with data: the one that is
// delivered, if it will do.
func (d *decision) seal(it *item, store keystore.File, content keystore.Content, data map[string][]byte) ([]byte, result) {
	password, missing := d.password(it, store, data)
	if !missing.ready() {
		return nil, missing
	}
	present := it.record.Data[store.Key]
	if (keystore.FormatOf(present) == store.Format || it.record.Inherited) && d.stores.Holds(store, present, content, password) {
		return present, result{}
	}
	what := fmt.Sprint(store.Key, fingerprints(content.Certificates), password)
	made, unfilled := d.collect(it, what, func(_ context.Context, now func() time.Time) (map[string][]byte, error) {
		seed(store.Key)
		encoded, err := store.Build(content, password, now())
		return map[string][]byte{store.Key: encoded}, err
	})
	return made[store.Key], unfilled
}

func contentFor(store keystore.File, data map[string][]byte) keystore.Content {
	if store.Trust {
		cas, _ := pki.ParseCertificates(pki.TrustKey, data[pki.TrustKey])
		return keystore.Content{Certificates: cas}
	}
	bundle, fault := pki.Parse(withTrust(data, data[pki.CertificateKey]))
	if fault != nil {
		return keystore.Content{}
	}
	return keystore.Content{Key: bundle.PrivateKey(), Certificates: bundle.Chain}
}

// password returns that of a store in data.
func (d *decision) password(it *item, store keystore.File, data map[string][]byte) (string, result) {
	where := store.Password
	if where.Fixed != "" {
		return where.Fixed, result{}
	}
	if where.Secret != "" && where.Secret != it.Name {
		data = d.current(where.Secret)
	}
	if len(data[where.Key]) == 0 {
		return "", waiting(v1alpha1.ReasonWaitingForSecret, "%s needs %s, which is not there yet; add it", store.Key, where)
	}
	return string(data[where.Key]), result{}
}

// asPEM returns data with the content of its stores under the keys of a TLS Secret. It is nil if
// a store does not open, and the result says why, unless that is waived.
func (d *decision) asPEM(it *item, data map[string][]byte) (map[string][]byte, result) {
	opened := map[string][]byte{}
	maps.Copy(opened, data)
	for _, store := range it.stores {
		if fault := finding.MissingKeys(data, store.Key); fault != nil {
			fault.Fix += ", or deliver it with from, which can rename a key or build the store from PEM"
			return nil, d.weigh(it, []*finding.Finding{fault})
		}
		password, missing := d.password(it, store, data)
		if !missing.ready() {
			return nil, missing
		}
		content, fault := d.stores.Open(store, data[store.Key], password)
		if fault != nil {
			return nil, d.weigh(it, []*finding.Finding{fault})
		}
		if store.Trust {
			opened[pki.TrustKey] = pki.EncodeCertificates(content.Certificates)
			continue
		}
		pem, err := pki.Encode(content.Key, content.Certificates, nil)
		if err != nil {
			return nil, faulty(v1alpha1.ReasonInvalidSecret, "%s has a key of an unusual kind; use RSA or ECDSA", store.Key)
		}
		opened[pki.CertificateKey], opened[pki.PrivateKeyKey] = pem[pki.CertificateKey], pem[pki.PrivateKeyKey]
	}
	return opened, result{}
}

// checkTruststore warns of a store that was built from only the first CA of the bundle beside it.
func (it *item) checkTruststore(data, opened map[string][]byte) result {
	key := it.trustKey()
	if key == pki.TrustKey {
		return result{}
	}
	bundle, _ := pki.ParseCertificates(pki.TrustKey, data[pki.TrustKey])
	stored, _ := pki.ParseCertificates(key, opened[pki.TrustKey])
	for _, ca := range bundle {
		if !slices.ContainsFunc(stored, ca.Equal) {
			return warning(v1alpha1.ReasonInvalidSecret, "%s lacks the CA %.200q, which ca.crt has; build it from the whole bundle", key, ca.Subject)
		}
	}
	return result{}
}

// trustKey is the key from which the database reads CAs.
func (e *Entry) trustKey() string {
	if at := slices.IndexFunc(e.stores, func(s keystore.File) bool { return s.Trust }); at >= 0 {
		return e.stores[at].Key
	}
	return pki.TrustKey
}

// reword has findings about PEM speak of the place that it came from.
func (e *Entry) reword(findings []*finding.Finding, trust string) []*finding.Finding {
	pairs := []string{pki.TrustKey, trust}
	for _, store := range e.stores {
		if !store.Trust {
			pairs = append(pairs, "in "+pki.CertificateKey, "in "+store.Key, pki.CertificateKey, "the certificate in "+store.Key, pki.PrivateKeyKey, "the key in "+store.Key)
		}
	}
	words := strings.NewReplacer(pairs...)
	for _, f := range findings {
		f.Cause, f.Fix = words.Replace(f.Cause), words.Replace(f.Fix)
	}
	return findings
}
