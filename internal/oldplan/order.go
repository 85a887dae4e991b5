package oldplan

import (
	"context"
	"crypto/x509"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/pki"
)

const retryOrderAfter = time.Minute

// recipe makes material, as keys of a Secret. It draws random values, so only Complete follows one.
type recipe func(ctx context.Context, now func() time.Time) (map[string][]byte, error)

// order names one piece of new material.
type order struct {
	secret, what string
	// isSlow is set for a certificate's RSA key, which may be left to a later slice.
	isSlow bool
}

// material is the result of an order.
type material struct {
	data map[string][]byte
	err  error
	// postponed is set for an order that is left to a later slice.
	postponed bool
}

// collect returns the material for an order that has been filled, and otherwise places the order.
func (d *decision) collect(it *item, what string, how recipe) (map[string][]byte, result) {
	return d.fill(order{secret: it.Name, what: what}, how)
}

// collectKey is collect for material that has a new private key.
func (d *decision) collectKey(it *item, what string, key pki.KeySpec, how recipe) (map[string][]byte, result) {
	return d.fill(order{secret: it.Name, what: what, isSlow: key.Algorithm == x509.RSA}, how)
}

func (d *decision) fill(o order, how recipe) (map[string][]byte, result) {
	made, filled := d.made[o]
	switch {
	case !filled:
		if _, placed := d.plan.orders[o]; !placed {
			d.plan.orders[o] = how
		}
		return nil, beingMade()
	case made.postponed:
		return nil, beingMade()
	case made.err != nil:
		return nil, d.orderFailed(made.err.Error() + "; correct what it is asked for")
	}
	return made.data, result{}
}

func (d *decision) noteKey(key pki.KeySpec) {
	d.plan.wantsRSA = d.plan.wantsRSA || key.Algorithm == x509.RSA
}

func beingMade() result { return waiting(v1alpha1.ReasonIssuerPending, "it is being generated") }

func (d *decision) orderFailed(why string) result {
	d.plan.IssuanceFailures++
	d.recheckAt(d.now.Add(retryOrderAfter))
	return failed(why)
}

func failed(why string) result {
	return faulty(v1alpha1.ReasonIssuerFailed, "it could not be issued: %s", why)
}

func newValues(keys []credentials.Key) recipe {
	return func(context.Context, func() time.Time) (data map[string][]byte, err error) {
		data = map[string][]byte{}
		for _, key := range keys {
			seed(filling, key.Name)
			if data[key.Name], err = key.Generate(); err != nil {
				return nil, err
			}
		}
		return data, nil
	}
}

func newCertificate(authority *pki.Authority, request pki.Request) recipe {
	return func(_ context.Context, now func() time.Time) (map[string][]byte, error) {
		key, err := request.Key.Generate()
		if err != nil {
			return nil, err
		}
		return authority.Issue(request, key, now())
	}
}

// csrKey is where newSigningRequest puts the DER of its request, beside tls.key.
const csrKey = "tls.csr"

func newSigningRequest(request pki.Request) recipe {
	return func(context.Context, func() time.Time) (map[string][]byte, error) {
		key, err := request.Key.Generate()
		if err != nil {
			return nil, err
		}
		csr, err := request.CSR(key)
		if err != nil {
			return nil, err
		}
		data, err := pki.Encode(key, nil, nil)
		return map[string][]byte{pki.PrivateKeyKey: data[pki.PrivateKeyKey], csrKey: csr.Raw}, err
	}
}

func newAuthority(subject pki.Subject, spec pki.KeySpec) recipe {
	return func(_ context.Context, now func() time.Time) (map[string][]byte, error) {
		signer, err := spec.Generate()
		if err != nil {
			return nil, err
		}
		authority, err := pki.NewAuthority(subject, signer, now())
		if err != nil {
			return nil, err
		}
		certificate, key, err := authority.Encode()
		return map[string][]byte{pki.CertificateKey: certificate, pki.PrivateKeyKey: key, pki.TrustKey: certificate}, err
	}
}
