package issuers

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"

	"go.step.sm/crypto/pemutil"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// tap records what reaches an issuer, and keeps it from answering.
type tap struct {
	// While paused, signing requests are taken and not answered. While down, none is taken.
	paused, down atomic.Bool
	// waiting counts the requests that are taken, and that certlatch has not given up.
	waiting atomic.Int32

	mutex    sync.Mutex
	messages []message
}

// message is a request to an issuer. The fields with tags are those of step-ca and Vault.
type message struct {
	CSR   string `json:"csr"`
	OTT   string `json:"ott"`
	JWT   string `json:"jwt"`
	token string
	whole string
}

func (t *tap) record(m message) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.messages = append(t.messages, m)
}

func (t *tap) forget() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.messages = nil
}

func (t *tap) received() []message {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.messages)
}

func (t *tap) csrs() []*x509.CertificateRequest {
	var csrs []*x509.CertificateRequest
	for _, m := range t.received() {
		if m.CSR != "" {
			csrs = append(csrs, must.Get(pemutil.ParseCertificateRequest([]byte(m.CSR))))
		}
	}
	return csrs
}

// serve puts the tap in front of a handler, over TLS. With no certificate it uses httptest's own.
func (t *tap) serve(b *bench, handler http.Handler, certificates ...tls.Certificate) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || t.down.Load() {
			panic(http.ErrAbortHandler)
		}
		var whole bytes.Buffer
		_ = r.Header.Write(&whole)
		m := message{token: r.Header.Get("X-Vault-Token"), whole: r.RequestURI + whole.String() + string(body)}
		_ = json.Unmarshal(body, &m)
		for _, credential := range []string{m.OTT, m.JWT, m.token} {
			b.keepSecret(credential)
		}
		paused := t.paused.Load()
		t.record(m)
		if m.CSR != "" && paused {
			t.waiting.Add(1)
			<-r.Context().Done()
			t.waiting.Add(-1)
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: certificates}, log.New(io.Discard, "", 0)
	server.StartTLS()
	b.T.Cleanup(func() {
		t.down.Store(true)
		server.CloseClientConnections()
		server.Close()
	})
	return server
}
