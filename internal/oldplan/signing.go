package oldplan

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.step.sm/crypto/keyutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A remote issuer is asked in steps, so that no reconcile waits for one: the key and the CSR go in
// the store, the controller sends the request, and a later snapshot has the answer.

const (
	// pollEvery is how often to look at what may change with no event to tell of it.
	pollEvery = 30 * time.Second
	// maxSkew is how far ahead an issuer's clock may be. Its certificates wait that long.
	maxSkew = 5 * time.Minute
)

// Answer is what a remote issuer said to a request.
type Answer struct {
	Certificate issuer.Certificate
	Err         error
}

// signRemotely returns the data of a TLS Secret once the issuer has answered. current may be nil.
func (d *decision) signRemotely(it *item, request pki.Request, current *pki.Bundle) (map[string][]byte, result) {
	csr, unfilled := d.resumeSigning(it, request)
	if !unfilled.ready() {
		return nil, unfilled
	}
	signing := it.record.Signing
	if signing.Setup == d.setup() && d.now.Before(signing.RetryAt) {
		d.recheckAt(signing.RetryAt)
		return nil, failed(signing.Failure)
	}

	id := fmt.Sprintf("%s-%.8x-%d", d.Set.Name, sha256.Sum256(signing.CSR), signing.Failures+1)
	answer, answered := d.Answers[id]
	pending, isPending := errors.AsType[issuer.Pending](answer.Err)
	switch {
	case answered && answer.Err == nil && !d.isEarly(answer.Certificate):
		return d.assemble(it, csr, answer.Certificate, current)
	case answer.Err != nil && !isPending:
		_, refused := errors.AsType[issuer.Refused](answer.Err)
		return nil, d.signingFailed(it, current, answer.Err.Error(), refused)
	}

	d.plan.Requests = append(d.plan.Requests, issuer.Request{ID: id, CSR: csr, Usages: request.Usages, Duration: request.Duration})
	switch {
	case isPending:
		d.recheckAt(d.now.Add(pollEvery))
		return nil, waiting(v1alpha1.ReasonIssuerPending, "%s", pending)
	case answered:
		from := answer.Certificate.Chain[0].NotBefore
		d.recheckAt(from)
		return nil, waiting(v1alpha1.ReasonIssuerPending, "the clock of %s is ahead, and its certificate is valid from %s; wait until then", d.signer.name, timestamp(from))
	case signing.Failure != "":
		return nil, failed(signing.Failure)
	}
	return nil, waiting(v1alpha1.ReasonIssuerPending, "%s is being asked for a certificate; wait for its answer", d.signer.name)
}

// resumeSigning keeps the item's request that is under way, unless something else is wanted now.
func (d *decision) resumeSigning(it *item, request pki.Request) (*x509.CertificateRequest, result) {
	text, _ := json.Marshal(request) //nolint:errchkjson // It has only strings and numbers.
	want := store.Fingerprint(append(text, d.signer.id...))
	if it.signing != nil && it.signing.Want == want {
		if csr, err := x509.ParseCertificateRequest(it.signing.CSR); err == nil {
			it.record.Signing = it.signing
			return csr, result{}
		}
	}
	made, unfilled := d.collectKey(it, "request", request.Key, newSigningRequest(request))
	if !unfilled.ready() {
		return nil, unfilled
	}
	it.signing = &store.Signing{Want: want, Key: made[pki.PrivateKeyKey], CSR: made[csrKey]}
	return d.resumeSigning(it, request)
}

func (d *decision) isEarly(certificate issuer.Certificate) bool {
	if len(certificate.Chain) == 0 {
		return false
	}
	ahead := certificate.Chain[0].NotBefore.Sub(d.now)
	return ahead > 0 && ahead <= maxSkew
}

// assemble joins an answer with the key that was kept for it.
func (d *decision) assemble(it *item, csr *x509.CertificateRequest, answer issuer.Certificate, current *pki.Bundle) (map[string][]byte, result) {
	roots := answer.Roots
	if len(d.signer.roots) > 0 {
		roots = d.signer.roots
	}
	switch {
	case len(answer.Chain) == 0 || !keyutil.Equal(answer.Chain[0].PublicKey, csr.PublicKey):
		return nil, d.signingFailed(it, current, d.signer.name+" did not answer with a certificate for the key in the request; have it sign the request, not issue a key of its own", true)
	case len(roots) == 0:
		return nil, d.signingFailed(it, current, d.signer.name+" gave no CA to trust; name its root in the field trust of spec.issuer", true)
	}
	return map[string][]byte{
		pki.PrivateKeyKey:  it.record.Signing.Key,
		pki.CertificateKey: pki.EncodeCertificates(answer.Chain),
		pki.TrustKey:       pki.EncodeCertificates(roots),
	}, result{}
}

// signingFailed notes a failure in the store, so that the pause outlasts a restart.
func (d *decision) signingFailed(it *item, current *pki.Bundle, why string, refused bool) result {
	var left time.Duration
	if current != nil {
		left = current.Expiry().Sub(d.now)
	}
	signing := *it.record.Signing
	signing.Failures++
	signing.Failure, signing.Setup = fmt.Sprintf("%.*s", maxMessage/2, why), d.setup()
	signing.RetryAt = d.now.UTC().Add(d.hasten(retryPause(signing.Failures, refused, left), 5))
	it.record.Signing = &signing
	d.plan.IssuanceFailures++
	d.recheckAt(signing.RetryAt)
	return failed(signing.Failure)
}

// retryPause doubles with each failure, and leaves room for ten attempts before the present
// certificate expires. A refusal needs somebody to act, so it is repeated more slowly.
func retryPause(failures int, refused bool, left time.Duration) time.Duration {
	first, most := time.Second, 2*time.Minute
	if refused {
		first, most = 15*time.Second, 10*time.Minute
	}
	if left > 0 {
		most = min(most, max(left/10, time.Second))
	}
	return min(first<<min(failures-1, 16), most)
}
