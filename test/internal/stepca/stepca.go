// Package stepca runs step-ca's real authority and API in this process, with no database.
package stepca

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/smallstep/certificates/api"
	"github.com/smallstep/certificates/authority"
	"github.com/smallstep/certificates/authority/config"
	"github.com/smallstep/certificates/authority/policy"
	"github.com/smallstep/certificates/authority/provisioner"
	"go.step.sm/crypto/jose"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

// The one provisioner of every CA.
const (
	Provisioner = "databases"
	Password    = "a provisioner's pa$$word"
)

// Options change a CA from what step ca init makes.
type Options struct {
	// MinLifetime and MaxLifetime are the provisioner's, and MaxLifetime is its default too.
	MinLifetime, MaxLifetime time.Duration
	// Template is the provisioner's X.509 template.
	Template string
	// DeniedNames are refused by the authority's policy.
	DeniedNames []string
}

// CA is a root, an intermediate and a JWK provisioner. It is to be served on 127.0.0.1.
type CA struct {
	http.Handler
	Root *x509.Certificate
	// Serving is the server's own certificate.
	Serving tls.Certificate
}

type provisionerKey struct {
	public    *jose.JSONWebKey
	encrypted string
}

// Encrypting a key is slow by design, so all CAs share one.
var sharedKey = sync.OnceValue(func() provisionerKey {
	public, encrypted, err := jose.GenerateDefaultKeyPair([]byte(Password))
	must.Do(err)
	return provisionerKey{public, must.Get(encrypted.CompactSerialize())}
})

// KeyID returns the ID of the provisioner's key.
func KeyID() string { return sharedKey().public.KeyID }

// New makes a CA with a new root.
func New(options Options) *CA {
	key := sharedKey()
	jwk := &provisioner.JWK{
		Type: "JWK", Name: Provisioner, Key: key.public, EncryptedKey: key.encrypted,
		Claims:  &provisioner.Claims{MinTLSDur: duration(options.MinLifetime), MaxTLSDur: duration(options.MaxLifetime), DefaultTLSDur: duration(options.MaxLifetime)},
		Options: &provisioner.Options{X509: &provisioner.X509Options{Template: options.Template}},
	}
	settings := &config.Config{DNSNames: []string{"127.0.0.1"}, AuthorityConfig: &config.AuthConfig{Provisioners: provisioner.List{jwk}}}
	if options.DeniedNames != nil {
		settings.AuthorityConfig.Policy = &policy.Options{X509: &policy.X509PolicyOptions{DeniedNames: &policy.X509NameOptions{DNSDomains: options.DeniedNames}}}
	}

	root := testpki.Root("Example Root CA")
	intermediate := root.CA("Example Intermediate CA")
	signer := must.Get(authority.NewEmbedded(authority.WithConfig(settings), authority.WithQuietInit(),
		authority.WithX509RootCerts(root.Certificate), authority.WithX509Signer(intermediate.Certificate, intermediate.Key)))
	router := chi.NewRouter()
	api.Route(router)
	serving := intermediate.Leaf("Step Online CA", func(c *x509.Certificate) { c.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)} })
	return &CA{
		Root:    root.Certificate,
		Serving: tls.Certificate{Certificate: [][]byte{serving.Certificate.Raw, intermediate.Certificate.Raw}, PrivateKey: serving.Key},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			router.ServeHTTP(w, r.WithContext(authority.NewContext(context.WithoutCancel(r.Context()), signer)))
		}),
	}
}

func duration(d time.Duration) *provisioner.Duration {
	if d == 0 {
		return nil
	}
	return &provisioner.Duration{Duration: d}
}
