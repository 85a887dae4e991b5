package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/smallstep/certificates/api"
	"github.com/smallstep/certificates/authority/provisioner"
	"github.com/smallstep/certificates/ca"
	"go.step.sm/crypto/x509util"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
)

const (
	provisionersPerPage = 100
	maxProvisionerPages = 10
)

func init() {
	// Otherwise step's client presents any certificate that it finds under $STEPPATH or $HOME.
	ca.DisableIdentity = true
}

func stepCABackend(spec *v1alpha1.StepCAIssuer) backend {
	password := string(spec.Password.Name)
	return backend{
		Description: issuer.Description{
			Name:    "step-ca at " + string(spec.URL),
			ID:      path.Join("stepCA", spec.RootFingerprint, spec.Provisioner),
			Secrets: []string{password},
		},
		check:   func(p Policy) error { return p.checkURL(spec.URL) },
		connect: func(env Environment) issuer.Issuer { return stepCA{Spec: spec, Password: env.Secrets[password]} },
	}
}

// stepCA signs through a JWK provisioner of step-ca.
type stepCA struct {
	Spec *v1alpha1.StepCAIssuer
	// Password is the Secret that the spec names.
	Password *corev1.Secret
}

// Sign implements issuer.Issuer. A token works once, so each call makes its own.
func (s stepCA) Sign(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
	password, err := credential(s.Password, cmp.Or(string(s.Spec.Password.Key), "password"), s.Spec.URL)
	if err != nil {
		return issuer.Certificate{}, err
	}
	root, err := s.fetchRoot(ctx)
	if err != nil {
		return issuer.Certificate{}, err
	}
	client, err := s.unlock(ctx, root, password)
	if err != nil {
		return issuer.Certificate{}, err
	}
	chain, err := s.sign(ctx, client, request)
	return issuer.Certificate{Chain: chain, Roots: []*x509.Certificate{root}}, err
}

func (s stepCA) server() server {
	const trustFix = "it must come from the pinned root, so let no proxy end TLS in front of step-ca"
	return server{product: "step-ca", url: s.Spec.URL, trustFix: trustFix}
}

// fetchRoot is the one request to a server that is not yet verified. It tells the server only the
// fingerprint, and the fingerprint vouches for the reply. step's own client would make this request
// with none of our limits.
func (s stepCA) fetchRoot(ctx context.Context) (*x509.Certificate, error) {
	const otherRoot = "it has no root with that fingerprint; " +
		"check url, and compare rootFingerprint with what step certificate fingerprint prints for its root"
	fingerprint := strings.ToLower(s.Spec.RootFingerprint)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		strings.TrimSuffix(string(s.Spec.URL), "/")+"/root/"+fingerprint, nil)
	if err != nil {
		return nil, err
	}
	response, err := newTransport(ctx, &tls.Config{InsecureSkipVerify: true}).RoundTrip(request)
	if err != nil {
		return nil, s.server().explain("the request for its root",
			err, hint{status: http.StatusNotFound, meaning: otherRoot})
	}
	defer func() { _ = response.Body.Close() }()
	var reply api.RootResponse
	if json.NewDecoder(response.Body).Decode(&reply) != nil || reply.RootPEM.Certificate == nil ||
		x509util.Fingerprint(reply.RootPEM.Certificate) != fingerprint {
		return nil, refusedf("%s is not trusted: %s", s.server(), otherRoot)
	}
	return reply.RootPEM.Certificate, nil
}

// unlock fetches the provisioner's key and decrypts it. The password goes nowhere.
func (s stepCA) unlock(ctx context.Context, root *x509.Certificate, password string) (*ca.Provisioner, error) {
	pinned := x509.NewCertPool()
	pinned.AddCert(root)
	verified := ca.WithTransport(newTransport(ctx, &tls.Config{RootCAs: pinned}))
	keyID, err := s.findKey(ctx, verified)
	if err != nil {
		return nil, err
	}
	client, err := ca.NewProvisioner(s.Spec.Provisioner, keyID, string(s.Spec.URL), []byte(password), verified)
	switch {
	case err == nil:
		return client, nil
	case strings.Contains(err.Error(), "error decrypting"):
		return nil, refusedf("the password in Secret %s/%s does not unlock the provisioner %q of %s; "+
			"store that provisioner's password there",
			s.Password.Namespace, s.Password.Name, s.Spec.Provisioner, s.server())
	}
	return nil, s.server().explain("the request for the provisioner's key", err)
}

// findKey returns the ID of the provisioner's key. step's client can search by name too, but for as
// many pages and decryptions as the server likes.
func (s stepCA) findKey(ctx context.Context, transport ca.ClientOption) (string, error) {
	client, err := ca.NewClient(string(s.Spec.URL), transport)
	if err != nil {
		return "", err
	}
	var cursor string
	for range maxProvisionerPages {
		page, err := client.ProvisionersWithContext(ctx, ca.WithProvisionerCursor(cursor),
			ca.WithProvisionerLimit(provisionersPerPage))
		if err != nil {
			return "", s.server().explain("the request for its provisioners", err)
		}
		for _, listed := range page.Provisioners {
			jwk, ok := listed.(*provisioner.JWK)
			if ok && jwk.Name == s.Spec.Provisioner && jwk.EncryptedKey != "" && jwk.Key != nil && jwk.Key.KeyID != "" {
				return jwk.Key.KeyID, nil
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			return "", refusedf("%s has no JWK provisioner %q with an encrypted key; "+
				"choose one from step ca provisioner list", s.server(), s.Spec.Provisioner)
		}
	}
	return "", refusedf("%s does not list %q among its first %d provisioners, which is the limit; choose one of those",
		s.server(), s.Spec.Provisioner, maxProvisionerPages*provisionersPerPage)
}

func (s stepCA) sign(ctx context.Context, client *ca.Provisioner, request issuer.Request) ([]*x509.Certificate, error) {
	names := slices.Concat(request.CSR.DNSNames, addressesOf(request.CSR))
	// A token needs a subject, which the policy judges like the names.
	subject := cmp.Or(request.CSR.Subject.CommonName, cmp.Or(names...))
	token, err := client.Token(subject, names...)
	if err != nil {
		return nil, refusedf("the key of the provisioner %q of %s cannot sign a token; make the provisioner anew",
			s.Spec.Provisioner, s.server())
	}
	body := &api.SignRequest{CsrPEM: api.NewCertificateRequest(request.CSR), OTT: token}
	// With no duration, notAfter stays empty and the provisioner's default applies.
	body.NotAfter.SetDuration(request.Duration)
	reply, err := client.SignWithContext(ctx, body)
	if err != nil {
		return nil, s.server().explain("to sign", err, stepHints(request, names)...)
	}

	var chain []*x509.Certificate
	for _, certificate := range reply.CertChainPEM {
		chain = append(chain, certificate.Certificate)
	}
	if len(chain) == 0 || slices.Contains(chain, nil) {
		return nil, fmt.Errorf("%s answered with no certificate; check that it is healthy", s.server())
	}
	return chain, nil
}

func stepHints(request issuer.Request, names []string) []hint {
	hints := []hint{
		{text: "authorized maximum", meaning: fmt.Sprintf("%s is longer than the provisioner allows; "+
			"shorten or remove tls.duration, or raise its maxTLSCertDuration", request.Duration)},
		{text: "authorized minimum", meaning: fmt.Sprintf("%s is shorter than the provisioner allows; "+
			"lengthen or remove tls.duration, or lower its minTLSCertDuration", request.Duration)},
		{status: http.StatusUnauthorized, meaning: "it did not accept the token; " +
			"check that the host in url is among its dnsNames, and that its clock is right to a minute"},
	}
	for _, name := range append(names, request.CSR.Subject.CommonName) {
		hints = append(hints, hint{text: `name \"` + name + `\" not allowed`, meaning: fmt.Sprintf(
			"its policy does not allow the name %s; allow it there, or leave it out of the request", name)})
	}
	return append(hints, hint{text: "not allowed",
		meaning: "its policy does not allow one of the names; a wildcard also needs allowWildcardNames"})
}
