package issuers

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"go.step.sm/crypto/jose"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var vaultPKI = backend{
	name:         "Vault",
	dropsSubject: true,
	outage:       HaveReason(v1alpha1.ReasonIssuerFailed, "Vault at https://127.0.0.1", "broke off"),
	refusal:      HaveReason(v1alpha1.ReasonIssuerFailed, "does not allow the name "+unwelcome, "allowed_domains"),
	start: func(b *bench, with setup) *signer {
		mount := b.mountPKI(with, true)
		b.grantLogin(mount.url)
		return mount.signer
	},
}

type fields = map[string]any

// mount is a PKI engine with an intermediate. It, its policy and its auth role are named after the
// namespace.
type mount struct {
	*signer
	url string
}

func (b *bench) mountPKI(with setup, holdsRoot bool) mount {
	RequiresPrograms(b.T, "vault")
	root := testpki.Root("Example Root CA")
	ca := root.CA("Example Vault CA").Data(root)
	bundle := string(ca["tls.key"]) + string(ca["tls.crt"])
	if holdsRoot {
		bundle += string(ca["ca.crt"])
	}
	b.vaultWrite("sys/mounts/"+b.Name, fields{"type": "pki"})
	b.vaultWrite(b.Name+"/config/ca", fields{"pem_bundle": bundle})
	b.vaultWrite("sys/policies/acl/"+b.Name, fields{"policy": fmt.Sprintf(`path "%s/sign/*" { capabilities = ["update"] }`, b.Name)})
	b.vaultWrite("auth/kubernetes/role/"+b.Name, fields{
		"bound_service_account_names": "vault-login", "bound_service_account_namespaces": b.Name, "audience": "certlatch.io/vault", "token_policies": b.Name,
	})
	role := fields{}
	if with.capped {
		role["max_ttl"] = limit.String()
	}
	if with.forMembers {
		role["organization"], role["ou"] = "Example Company", "orders members"
	}
	b.putRole(role)

	proxy, t := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(vaultServer.Address()))), &tap{}
	proxy.Transport = vaultServer.CloneConfig().HttpClient.Transport
	var handler http.Handler = proxy
	if with.lagging {
		handler = standby(t, proxy)
	}
	server := t.serve(b, handler)
	b.putTrust("vault-ca", testpki.Encode(server.Certificate()))
	spec := fmt.Sprintf("vault: {url: %q, serverTrust: {configMap: {name: vault-ca}}, mount: %s, role: databases, auth: {%s}}", server.URL, b.Name, b.login())
	return mount{overHTTP(t, with, spec, root.Certificate), server.URL}
}

// standby plays a performance standby, which only Vault Enterprise has.
func standby(t *tap, active http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Vault-Token")
		uses := slices.DeleteFunc(t.received(), func(m message) bool { return m.token != token })
		if token != "" && len(uses) <= 2 {
			http.Error(w, `{"errors": ["required index state not present"]}`, http.StatusPreconditionFailed)
			return
		}
		active.ServeHTTP(w, r)
	})
}

func (b *bench) login() string {
	return "kubernetes: {role: " + b.Name + ", serviceAccountName: vault-login}"
}

// putRole writes a role that suits certlatch but for the changes.
func (b *bench) putRole(changes fields) {
	role := fields{"key_type": "any", "allowed_domains": "cluster.local", "allow_subdomains": true}
	maps.Copy(role, changes)
	b.vaultWrite(b.Name+"/roles/databases", role)
}

func (b *bench) vaultWrite(path string, content fields) {
	b.T.Helper()
	b.Expect(vaultServer.Logical().WriteWithContext(ctx, path, content)).Error().NotTo(HaveOccurred())
}

// grantLogin applies the example's ServiceAccount, Role and RoleBinding.
func (b *bench) grantLogin(url string) {
	b.Apply(strings.Join(strings.Split(ExampleFile("issuers/vault", exampleVault, url), "---\n")[:3], "---\n"))
}

func waitsForUnsealing(b *bench) {
	issuer := vaultPKI.start(b, setup{})
	b.Expect(vaultServer.Sys().SealWithContext(ctx)).To(Succeed())
	b.T.Cleanup(func() { b.Expect(vaultServer.Unseal(ctx)).To(Succeed()) })
	b.ask(issuer.spec, forHost)
	b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is sealed; unseal it"))
	b.Expect(vaultServer.Unseal(ctx)).To(Succeed())
	b.awaitCertificate(issuer.root)
}

var vaultCases = map[string]func(*bench){
	"Vault gets a token only of an account that is marked and granted": func(b *bench) {
		issuer := b.mountPKI(setup{}, true)
		b.ask(issuer.spec, forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, "vault-login, which does not exist"))
		account := &corev1.ServiceAccount{ObjectMeta: b.Meta("vault-login")}
		b.Create(account)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is not marked for use with "+issuer.url))
		b.mark(account, issuer.url)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "may not make tokens", "serviceaccounts/token"))
		b.grantLogin(exampleVault)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is not marked for use with "+issuer.url))
		b.Expect(issuer.received()).To(BeEmpty())

		b.mark(account, issuer.url)
		b.awaitCertificate(issuer.root)
		login, signing := issuer.received()[0], issuer.received()[1]
		var claims jose.Claims
		b.Expect(must.Get(jose.ParseSigned(login.JWT)).UnsafeClaimsWithoutVerification(&claims)).To(Succeed())
		b.Expect(claims.Subject).To(HaveSuffix(b.Name + ":vault-login"))
		b.Expect(claims.Expiry.Time().Sub(claims.IssuedAt.Time())).To(Equal(10 * time.Minute))
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: login.JWT}}
		b.Create(review)
		b.Expect(review.Status.Authenticated).To(BeFalse(), "the API server takes the token")
		b.Expect(vaultServer.Auth().Token().LookupWithContext(ctx, signing.token)).Error().To(MatchError(ContainSubstring("bad token")))
	},

	"Vault takes a token from a Secret that is marked for it": func(b *bench) {
		issuer := b.mountPKI(setup{}, true)
		b.PutSecret("vault-token", data{"token": []byte("hvs.revoked")})
		secret := b.Secret("vault-token")
		b.ask(strings.Replace(issuer.spec, b.login(), "token: {name: vault-token}", 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "Secret "+b.Name+"/vault-token is not marked"))
		b.Expect(issuer.received()).To(BeEmpty())
		b.mark(secret, issuer.url)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "the token has expired or lacks the right"))
		b.PutSecret("vault-token", data{"token": []byte("token hvs.revoked")})
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "store the token alone"))

		token := must.Get(vaultServer.Logical().WriteWithContext(ctx, "auth/token/create", fields{"policies": []string{b.Name}})).Auth.ClientToken
		b.PutSecret("vault-token", data{"token": []byte(token + "\r\n")})
		b.awaitCertificate(issuer.root)
		b.Expect(vaultServer.Auth().Token().LookupWithContext(ctx, token)).Error().NotTo(HaveOccurred(), "the user's token was revoked")
	},

	"Vault's limits on a role each have their fix": func(b *bench) {
		issuer := vaultPKI.start(b, setup{})
		for _, test := range []struct {
			role     fields
			tls, fix string
		}{
			{fields{"key_type": "rsa"}, "", "set key_type=any"},
			{fields{"key_type": "ec", "key_bits": 384}, "privateKey: {algorithm: ECDSA}", "raise tls.privateKey.size"},
			{fields{"allow_ip_sans": false}, "ipAddresses: [10.1.2.3]", "set allow_ip_sans=true"},
			{nil, "subject: {commonName: orders}", "does not allow the common name orders"},
			{fields{"generate_lease": true}, "", "set generate_lease=false"},
			{fields{"client_flag": false}, "usages: [clientAuth]", "clientAuth"},
		} {
			b.putRole(test.role)
			b.ask(issuer.spec, forHost+", "+test.tls)
			b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, test.fix))
		}
		b.vaultWrite("sys/mounts/"+b.Name+"/tune", fields{"max_lease_ttl": "87600h"})
		b.ask(issuer.spec, forHost+", duration: 87600h")
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "would outlive the CA"))
		b.ask(strings.Replace(issuer.spec, "role: databases", "role: nobody", 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "no such role"))

		b.putRole(fields{"use_csr_common_name": false, "use_csr_sans": false})
		b.ask(issuer.spec, forHost+", ipAddresses: [10.1.2.3]")
		b.Expect(b.awaitCertificate(issuer.root).DNSNames).To(ConsistOf(host))
	},

	"Vault's limits on a login each have their fix": func(b *bench) {
		issuer := vaultPKI.start(b, setup{})
		b.ask(strings.Replace(issuer.spec, "kubernetes: {", "kubernetes: {mount: other, ", 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "auth/other/login", "is mounted there"))
		b.ask(strings.Replace(issuer.spec, "{role: "+b.Name, "{role: nobody", 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "no auth role nobody"))

		for field, right := range map[string]string{"audience": "certlatch.io/vault", "bound_service_account_names": "vault-login", "bound_service_account_namespaces": b.Name} {
			b.vaultWrite("auth/kubernetes/role/"+b.Name, fields{field: "other"})
			b.ask(issuer.spec, forHost)
			b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, field, right))
			b.ask(strings.Replace(issuer.spec, "{role: "+b.Name, "{role: nobody", 1), forHost)
			b.Eventually(b.status).Should(HaveReason(v1alpha1.ReasonIssuerFailed, "no auth role"))
			b.vaultWrite("auth/kubernetes/role/"+b.Name, fields{field: right})
		}
	},

	"Vault's standby gets time to learn of a new token": func(b *bench) {
		issuer := vaultPKI.start(b, setup{lagging: true})
		b.ask(issuer.spec, forHost)
		b.awaitCertificate(issuer.root)
		b.Expect(issuer.received()).To(HaveLen(5), "a login, three requests to sign, and a revocation")
	},

	"Vault gets a common name even if no name could be one": func(b *bench) {
		issuer := vaultPKI.start(b, setup{})
		b.putRole(fields{"cn_validations": "disabled"})
		b.ask(issuer.spec, "ipAddresses: [10.1.2.3]")
		b.Expect(b.awaitCertificate(issuer.root).Subject.CommonName).To(Equal(secretName))
	},

	"Vault needs trust for a mount that lacks its root": func(b *bench) {
		issuer := b.mountPKI(setup{}, false)
		b.grantLogin(issuer.url)
		b.ask(issuer.spec, forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "gave no CA", "trust"))
		b.putTrust("root", testpki.Encode(issuer.root))
		b.ask(strings.Replace(issuer.spec, "vault: {", "vault: {trust: {configMap: {name: root}}, ", 1), forHost)
		b.awaitCertificate(issuer.root)
	},
}
