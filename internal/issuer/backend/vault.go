package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	vault "github.com/hashicorp/vault/api"
	"go.step.sm/crypto/pemutil"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	// vaultAudience is fixed, so that no set can ask for a token that the API server would accept.
	vaultAudience = "certlatch.io/vault"
	// tokenLifetime is the least that the API server grants.
	tokenLifetime = 10 * time.Minute
	// A standby gets pauses that double from the first to the last, or 6.3 seconds in all, to catch up.
	firstStandbyPause = 100 * time.Millisecond
	lastStandbyPause  = 32 * firstStandbyPause
)

func vaultBackend(spec *v1alpha1.VaultIssuer) backend {
	mount := cmp.Or(string(spec.Mount), "pki")
	description := issuer.Description{
		Name:  "Vault at " + string(spec.URL),
		ID:    path.Join("vault", string(spec.URL), string(spec.Namespace), mount, string(spec.Role)),
		Trust: []*v1alpha1.TrustSource{spec.ServerTrust, spec.Trust},
		Roots: spec.Trust,
		// This is the default of a role's require_cn.
		NeedsCommonName: true,
	}
	if token := spec.Auth.Token; token != nil {
		description.Secrets = []string{string(token.Name)}
	}
	if login := spec.Auth.Kubernetes; login != nil {
		description.ServiceAccount = login.ServiceAccountName
	}
	return backend{
		Description: description,
		check:       func(p Policy) error { return p.checkURL(spec.URL) },
		connect:     func(env Environment) issuer.Issuer { return connectVault(env, spec) },
	}
}

func connectVault(env Environment, spec *v1alpha1.VaultIssuer) issuer.Issuer {
	serverTrust, _ := env.ReadTrust(spec.ServerTrust)
	v := vaultPKI{Spec: spec, ServerTrust: pki.EncodeCertificates(serverTrust), Cluster: env.Writer}
	if token := spec.Auth.Token; token != nil {
		v.Token = env.Secrets[string(token.Name)]
		return v
	}
	name := spec.Auth.Kubernetes.ServiceAccountName
	v.Account = env.ServiceAccounts[name]
	if v.Account == nil {
		return failing{pendingf("spec.issuer needs ServiceAccount %s/%s, which does not exist yet; create it",
			env.Set.Namespace, name)}
	}
	return v
}

// vaultPKI signs through a role of Vault's PKI engine.
type vaultPKI struct {
	Spec *v1alpha1.VaultIssuer
	// ServerTrust is the PEM that the spec's serverTrust names.
	ServerTrust []byte
	// Token or Account is what the spec's auth names.
	Token   *corev1.Secret
	Account *corev1.ServiceAccount
	// Cluster makes the tokens of Account.
	Cluster client.SubResourceClientConstructor
}

type vaultLogin struct {
	Role v1alpha1.VaultRole `json:"role"`
	JWT  string             `json:"jwt"`
}

type vaultRequest struct {
	CSR string `json:"csr"`
	// The names are repeated for a role that does not take them from the CSR.
	CommonName        string `json:"common_name"`
	AltNames          string `json:"alt_names,omitempty"`
	IPSANs            string `json:"ip_sans,omitempty"`
	ExcludeCommonName bool   `json:"exclude_cn_from_sans"`
	TTLSeconds        int64  `json:"ttl,omitempty"`
}

type vaultReply struct {
	LeaseID string `json:"lease_id"`
	Auth    struct {
		Token string `json:"client_token"`
	} `json:"auth"`
	Data struct {
		Certificate string   `json:"certificate"`
		IssuingCA   string   `json:"issuing_ca"`
		Chain       []string `json:"ca_chain"`
	} `json:"data"`
}

// Sign implements issuer.Issuer.
func (v vaultPKI) Sign(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
	logsIn := v.Spec.Auth.Kubernetes != nil
	authenticate := v.readToken
	if logsIn {
		authenticate = v.logIn
	}
	token, err := authenticate(ctx)
	if err != nil {
		return issuer.Certificate{}, err
	}
	if logsIn {
		// If this fails, the token expires by itself.
		defer func() { _, _ = v.write(context.WithoutCancel(ctx), token, "auth/token/revoke-self", struct{}{}) }()
	}

	endpoint := path.Join(cmp.Or(string(v.Spec.Mount), "pki"), "sign", string(v.Spec.Role))
	reply, err := v.write(ctx, token, endpoint, vaultRequest{
		CSR: string(encodeCSR(request.CSR)), CommonName: request.CSR.Subject.CommonName, ExcludeCommonName: true,
		AltNames: strings.Join(request.CSR.DNSNames, ","), IPSANs: strings.Join(addressesOf(request.CSR), ","),
		TTLSeconds: int64(request.Duration / time.Second),
	})
	if err != nil {
		return issuer.Certificate{}, v.explain("to sign with "+endpoint, err, signHints(endpoint, request.CSR)...)
	}
	if logsIn && reply.LeaseID != "" {
		return issuer.Certificate{}, refusedf("%s would revoke the certificate when the login ends; "+
			"set generate_lease=false on the role %s", v.server(), v.Spec.Role)
	}
	certificate, err := reply.certificate()
	if err != nil {
		return issuer.Certificate{},
			fmt.Errorf("%s answered with no readable certificate; check that mount names a PKI engine", v.server())
	}
	return certificate, nil
}

func (v vaultPKI) readToken(context.Context) (string, error) {
	token, err := credential(v.Token, cmp.Or(string(v.Spec.Auth.Token.Key), "token"), v.Spec.URL)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", refusedf("the token in Secret %s/%s has spaces or characters that no token has; "+
			"store the token alone", v.Token.Namespace, v.Token.Name)
	}
	return token, err
}

func (v vaultPKI) logIn(ctx context.Context) (string, error) {
	jwt, err := v.accountToken(ctx)
	if err != nil {
		return "", err
	}
	auth := v.Spec.Auth.Kubernetes
	endpoint := path.Join("auth", cmp.Or(string(auth.Mount), "kubernetes"), "login")
	reply, err := v.write(ctx, "", endpoint, vaultLogin{Role: auth.Role, JWT: jwt})
	if err == nil && reply.Auth.Token == "" {
		err = errors.New("no token")
	}
	if err != nil {
		return "", v.explain("the login at "+endpoint, err, loginHints(auth.Role, v.Account)...)
	}
	return reply.Auth.Token, nil
}

func (v vaultPKI) accountToken(ctx context.Context) (string, error) {
	if err := checkConsent("ServiceAccount", v.Account, v.Spec.URL); err != nil {
		return "", err
	}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{vaultAudience}, ExpirationSeconds: new(int64(tokenLifetime / time.Second)),
	}}
	switch err := v.Cluster.SubResource("token").Create(ctx, v.Account, token); {
	case apierrors.IsForbidden(err):
		return "", refusedf("certlatch may not make tokens of ServiceAccount %s/%s; "+
			"bind a Role to certlatch that allows create on serviceaccounts/token for that name",
			v.Account.Namespace, v.Account.Name)
	case err != nil:
		return "", fmt.Errorf("the API server gave no token of ServiceAccount %s/%s: %w",
			v.Account.Namespace, v.Account.Name, err)
	}
	return token.Status.Token, nil
}

// write repeats a request while a standby has yet to learn of its token, which that tells by the status
// 412. The next attempt would not do, because it logs in anew and so has as young a token.
func (v vaultPKI) write(ctx context.Context, token, endpoint string, request any) (vaultReply, error) {
	for pause := firstStandbyPause; ; pause *= 2 {
		reply, err := v.writeOnce(ctx, token, endpoint, request)
		rejected, ok := errors.AsType[*rejection](err)
		if !ok || rejected.status != http.StatusPreconditionFailed || pause > lastStandbyPause {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, err
		case <-time.After(pause):
		}
	}
}

func (v vaultPKI) writeOnce(ctx context.Context, token, endpoint string, request any) (reply vaultReply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	api, err := v.client(ctx, token)
	if err != nil {
		return reply, err
	}
	response, err := api.Logical().WriteRawWithContext(ctx, endpoint, body)
	if err != nil {
		return reply, err
	}
	return reply, errors.Join(response.DecodeJSON(&reply), response.Body.Close())
}

func (v vaultPKI) client(ctx context.Context, token string) (*vault.Client, error) {
	config := &tls.Config{}
	if v.Spec.ServerTrust != nil {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(v.ServerTrust)
	}
	api, err := vault.NewClient(&vault.Config{Address: string(v.Spec.URL),
		HttpClient: &http.Client{Transport: newTransport(ctx, config)}})
	if err != nil {
		return nil, refusedf("Vault's client does not start, " +
			"because a VAULT_ variable in certlatch's environment is malformed; remove it, as certlatch uses none")
	}
	// NewClient has taken a token, a namespace, headers and response wrapping from the environment.
	api.SetToken(token)
	api.SetHeaders(http.Header{vault.RequestHeaderName: {"true"}})
	api.SetNamespace(string(v.Spec.Namespace))
	api.SetWrappingLookupFunc(func(_, _ string) string { return "" })
	return api, nil
}

// certificate has Roots only if the mount holds its root.
func (r vaultReply) certificate() (issuer.Certificate, error) {
	leaf, err := pemutil.ParseCertificate([]byte(r.Data.Certificate))
	if err != nil {
		return issuer.Certificate{}, err
	}
	authorities, err := parseOptional([]byte(cmp.Or(strings.Join(r.Data.Chain, "\n"), r.Data.IssuingCA)))
	certificate := issuer.Certificate{Chain: []*x509.Certificate{leaf}}
	for _, authority := range authorities {
		if isRoot(authority) {
			certificate.Roots = append(certificate.Roots, authority)
		} else {
			certificate.Chain = append(certificate.Chain, authority)
		}
	}
	return certificate, err
}

func (v vaultPKI) server() server {
	return server{product: "Vault", url: v.Spec.URL, trustFix: "give the CA that issued it in serverTrust"}
}

func (v vaultPKI) explain(step string, err error, hints ...hint) error {
	if is[issuer.Refused](err) {
		return err
	}
	if rejected, ok := errors.AsType[*rejection](err); ok && strings.Contains(rejected.body, "Vault is sealed") {
		return fmt.Errorf("%s is sealed; unseal it", v.server())
	}
	return v.server().explain(step, err, hints...)
}

func loginHints(role v1alpha1.VaultRole, account *corev1.ServiceAccount) []hint {
	return []hint{
		{text: "invalid role name",
			meaning: fmt.Sprintf("it has no auth role %s; create it, or correct auth.kubernetes.role", role)},
		{text: "service account name not authorized",
			meaning: fmt.Sprintf("add %s to bound_service_account_names of the auth role %s", account.Name, role)},
		{text: "namespace not authorized", meaning: fmt.Sprintf(
			"add %s to bound_service_account_namespaces of the auth role %s", account.Namespace, role)},
		{text: "invalid audience", meaning: fmt.Sprintf("set audience=%s on the auth role %s", vaultAudience, role)},
		{status: http.StatusForbidden, meaning: "check that Kubernetes auth is mounted there, " +
			"and that Vault has a token of its own that may create TokenReviews in this cluster"},
	}
}

func signHints(endpoint string, csr *x509.CertificateRequest) []hint {
	hints := []hint{
		{text: "unknown role", meaning: "there is no such role; create it, or correct role"},
		{text: "requires keys of type", meaning: "the role wants another kind of key; " +
			"set key_type=any on it, or choose its kind in tls.privateKey"},
		{text: "requires a minimum of a",
			meaning: "the role wants a larger key; raise tls.privateKey.size, or lower the role's key_bits"},
		{text: "IP Subject Alternative Names are not allowed",
			meaning: "the role allows no IP addresses; set allow_ip_sans=true on it, or remove tls.ipAddresses"},
		{text: "beyond the expiration of the CA",
			meaning: "the certificate would outlive the CA; shorten tls.duration, or renew the CA"},
		{text: "common name " + csr.Subject.CommonName + " not allowed", meaning: fmt.Sprintf(
			"the role does not allow the common name %s; "+
				"add it to allowed_domains, set cn_validations=disabled, or set tls.subject.commonName",
			csr.Subject.CommonName)},
		{status: http.StatusForbidden,
			meaning: "the token has expired or lacks the right; renew it, or let its policy update " + endpoint},
		{status: http.StatusNotFound, meaning: "no PKI engine is mounted there; correct mount or namespace"},
	}
	for _, name := range csr.DNSNames {
		hints = append(hints, hint{text: "name " + name + " not allowed", meaning: fmt.Sprintf(
			"the role does not allow the name %s; "+
				"cover it with allowed_domains and allow_bare_domains, allow_subdomains or allow_glob_domains", name)})
	}
	return hints
}
