package backend

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/smallstep/certificates/api"
	"go.step.sm/crypto/x509util"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

// private stands for whatever must stay out of messages: a credential, or a server's reply.
const private = "hvs.private"

// mock is a server that is no issuer, but for handing out a root as step-ca does.
type mock struct {
	*httptest.Server
	// root is its own certificate, unless a test changes it.
	root *x509.Certificate

	mutex    sync.Mutex
	requests []*http.Request
}

func serve(t *testing.T, handler http.HandlerFunc) *mock {
	m := &mock{}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		m.requests = append(m.requests, r)
		m.mutex.Unlock()
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasPrefix(r.URL.Path, "/root/") {
			_ = json.NewEncoder(w).Encode(api.RootResponse{RootPEM: api.NewCertificate(m.root)})
			return
		}
		handler(w, r)
	}))
	m.Config.ErrorLog = log.New(io.Discard, "", 0)
	m.StartTLS()
	m.root = m.Certificate()
	t.Cleanup(m.Close)
	return m
}

func (m *mock) seen() []*http.Request {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.requests)
}

func (m *mock) vault() vaultPKI {
	address := v1alpha1.IssuerURL(m.URL)
	spec := &v1alpha1.VaultIssuer{URL: address, Role: "databases", ServerTrust: &v1alpha1.TrustSource{}, Auth: v1alpha1.VaultAuth{Token: &v1alpha1.KeyReference{}}}
	return vaultPKI{Spec: spec, ServerTrust: pki.EncodeCertificates([]*x509.Certificate{m.root}), Token: secretFor(address, private)}
}

func (m *mock) stepCA() stepCA {
	address := v1alpha1.IssuerURL(m.URL)
	spec := &v1alpha1.StepCAIssuer{URL: address, Provisioner: "databases", RootFingerprint: x509util.Fingerprint(m.root)}
	return stepCA{Spec: spec, Password: secretFor(address, private)}
}

func (m *mock) both() []issuer.Issuer { return []issuer.Issuer{m.vault(), m.stepCA()} }

func sign(ctx context.Context, signer issuer.Issuer) error {
	csr, err := pki.Request{Subject: pki.Subject{CommonName: "app"}}.CSR(must.Get(pki.KeySpec{}.Generate()))
	if err == nil {
		_, err = signer.Sign(ctx, issuer.Request{CSR: csr})
	}
	return err
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestNoReplyIsQuoted(t *testing.T) {
	const quotable = `{"errors": ["` + private + `"], "message": "` + private + `"}`
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		words   string
		refused bool
	}{
		"a refusal":    {reply(http.StatusBadRequest, quotable), "HTTP status 400", true},
		"a failure":    {reply(http.StatusBadGateway, quotable), "HTTP status 502", false},
		"a rate limit": {reply(http.StatusTooManyRequests, quotable), "HTTP status 429", false},
		"a timeout":    {reply(http.StatusRequestTimeout, quotable), "HTTP status 408", false},
		"a web page":   {reply(http.StatusOK, "<p>"+private), "did not answer as", false},
		"no reply":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "broke off", false},
		"another protocol": {func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(connection, private+"\r\n")
			_ = connection.Close()
		}, "did not answer as", false},
		"an endless reply": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(private, 1000))
			}
		}, "more than 1 MiB", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := NewWithT(t), serve(t, test.handler)
			for _, signer := range server.both() {
				err := sign(t.Context(), signer)
				g.Expect(err).To(MatchError(And(ContainSubstring(server.URL), ContainSubstring(test.words), Not(ContainSubstring(private)))))
				g.Expect(is[issuer.Refused](err)).To(Equal(test.refused))
			}
		})
	}
}

func TestAStandbyThatNeverCatchesUpIsAnOutage(t *testing.T) {
	t.Parallel()
	g, server := NewWithT(t), serve(t, reply(http.StatusPreconditionFailed, "{}"))
	err := sign(t.Context(), server.vault())
	g.Expect(err).To(MatchError(ContainSubstring("HTTP status 412")))
	g.Expect(is[issuer.Refused](err)).To(BeFalse())
	g.Expect(server.seen()).To(HaveLen(7))
}

func TestNoRedirectIsFollowed(t *testing.T) {
	g, elsewhere := NewWithT(t), serve(t, reply(http.StatusOK, "{}"))
	for _, signer := range serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP).both() {
		g.Expect(sign(t.Context(), signer)).To(beRefused("redirect"))
	}
	g.Expect(elsewhere.seen()).To(BeEmpty())
}

func TestASlowReplyIsGivenUp(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	for _, signer := range server.both() {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		NewWithT(t).Expect(sign(ctx, signer)).To(MatchError(ContainSubstring("did not answer in time")))
		cancel()
	}
}

func TestAnUnverifiedServerIsAskedOnlyForItsRoot(t *testing.T) {
	g, server := NewWithT(t), serve(t, reply(http.StatusOK, "{}"))
	pinned := server.stepCA()
	t.Setenv("VAULT_SKIP_VERIFY", "true")

	server.root = testpki.Root("another").Certificate
	g.Expect(sign(t.Context(), pinned)).To(beRefused("no root with that fingerprint"))
	// A root is public, so having it proves nothing.
	g.Expect(sign(t.Context(), server.stepCA())).To(MatchError(ContainSubstring("it must come from the pinned root")))
	g.Expect(sign(t.Context(), server.vault())).To(MatchError(ContainSubstring("give the CA that issued it in serverTrust")))
	public := server.vault()
	public.Spec.ServerTrust = nil
	g.Expect(sign(t.Context(), public)).To(MatchError(ContainSubstring("is not trusted")))
	server.root = nil
	g.Expect(sign(t.Context(), pinned)).To(beRefused("no root with that fingerprint"))

	g.Expect(server.seen()).To(HaveEach(HaveField("URL.Path", HavePrefix("/root/"))))
}

func TestAServerThatCannotBeReached(t *testing.T) {
	g := NewWithT(t)
	plain := &mock{Server: httptest.NewServer(http.NotFoundHandler()), root: testpki.Root("any").Certificate}
	plain.URL = strings.Replace(plain.URL, "http", "https", 1)
	for _, signer := range plain.both() {
		g.Expect(sign(t.Context(), signer)).To(MatchError(ContainSubstring("does not speak TLS")))
	}
	plain.Close()
	for _, signer := range plain.both() {
		g.Expect(sign(t.Context(), signer)).To(MatchError(ContainSubstring("refuses connections")))
	}
}

// This calls the dialer's check, and dials nothing.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	g := NewWithT(t)
	for _, address := range []string{"169.254.7.7:443", "[::ffff:169.254.7.7]:443", "[fe80::1%eth0]:443", "[fd00:ec2::254]:443"} {
		g.Expect(dialer.Control("tcp", address, nil)).To(MatchError(errLinkLocal), address)
	}
	for _, address := range []string{"127.0.0.1:443", "10.0.0.1:8200", "[fd00::1]:443", "192.0.2.1:443"} {
		g.Expect(dialer.Control("tcp", address, nil)).To(Succeed(), address)
	}
}

func TestVaultTakesNothingFromTheEnvironment(t *testing.T) {
	g, server, elsewhere := NewWithT(t), serve(t, reply(http.StatusOK, "{}")), serve(t, reply(http.StatusOK, "{}"))
	for name, value := range map[string]string{
		"VAULT_ADDR": elsewhere.URL, "VAULT_AGENT_ADDR": elsewhere.URL, "VAULT_PROXY_ADDR": elsewhere.URL,
		"VAULT_TOKEN": "ambient", "VAULT_NAMESPACE": "ambient", "VAULT_HEADERS": `{"Authorization": "ambient"}`, "VAULT_WRAP_TTL": "ambient",
	} {
		t.Setenv(name, value)
	}
	signer := server.vault()
	g.Expect(sign(t.Context(), signer)).To(MatchError(ContainSubstring("no readable certificate")))
	signer.Spec.Namespace, signer.Spec.Mount = "shop/team", "pki/databases"
	g.Expect(sign(t.Context(), signer)).NotTo(Succeed())

	g.Expect(elsewhere.seen()).To(BeEmpty())
	g.Expect(server.seen()).To(HaveEach(HaveField("Header", And(HaveKeyWithValue("X-Vault-Token", ConsistOf(private)), Not(ContainElement(ContainElement("ambient")))))))
	g.Expect(server.seen()).To(HaveExactElements(
		And(HaveField("URL.Path", "/v1/pki/sign/databases"), HaveField("Header", Not(HaveKey("X-Vault-Namespace")))),
		And(HaveField("URL.Path", "/v1/pki/databases/sign/databases"), HaveField("Header", HaveKeyWithValue("X-Vault-Namespace", ConsistOf("shop/team")))),
	))
}

func TestStepCAListsOnlySoManyProvisioners(t *testing.T) {
	g := NewWithT(t)
	server := serve(t, reply(http.StatusOK, `{"provisioners": [{"type": "JWK", "name": "databases", "encryptedKey": "no public key"}], "nextCursor": "more"}`))
	g.Expect(sign(t.Context(), server.stepCA())).To(beRefused("first 1000 provisioners"))
	g.Expect(server.seen()).To(HaveLen(1 + maxProvisionerPages))
}
