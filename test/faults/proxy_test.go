package faults

import (
	"bytes"
	"context"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

// taps has the tap of each run, by its namespace.
var taps sync.Map

// throughProxy returns a kubeconfig with the identity of another, whose requests pass the taps.
func throughProxy(t *testing.T, kubeconfig, client string) string {
	upstream := must.Get(url.Parse(kube.Config.Host))
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, ErrorLog: log.New(io.Discard, "", 0)}
	forward.Transport = must.Get(rest.TransportFor(rest.AnonymousClientConfig(kube.Config)))

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		namespace, object := target(r.URL.Path)
		switch found, ok := taps.Load(namespace); {
		case strings.HasPrefix(object, "events"):
			// Nothing may depend on an event, so they are all lost.
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"apiVersion": "events.k8s.io/v1", "kind": "Event"}`)
		case r.URL.Path == "/api/v1/secrets", r.URL.Path == "/apis/cert-manager.io/v1/certificates":
			forward.ServeHTTP(pausable{w}, r)
		case ok:
			found.(*tap).serve(w, r, client, object, forward)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, forward.ErrorLog
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})

	config := must.Get(clientcmd.LoadFromFile(kubeconfig))
	for _, c := range config.Clusters {
		c.Server, c.CertificateAuthorityData = server.URL, testpki.Encode(server.Certificate())
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must.Do(clientcmd.WriteToFile(*config, path))
	return path
}

// watches keeps every controller's cache of Secrets and Certificates as it is, for as long as it is locked.
var watches sync.RWMutex

type pausable struct{ http.ResponseWriter }

func (p pausable) Write(data []byte) (int, error) {
	watches.RLock()
	defer watches.RUnlock()
	return p.ResponseWriter.Write(data)
}

func (p pausable) Unwrap() http.ResponseWriter { return p.ResponseWriter }

// target splits a request's path, as into shop and secretsets/db/status.
func target(path string) (namespace, object string) {
	_, path, _ = strings.Cut(path, "/namespaces/")
	namespace, object, found := strings.Cut(path, "/")
	if !found {
		object = "namespace"
	}
	return namespace, object
}

// fault is what happens to one write.
type fault string

const (
	// stopAfter lets the write through, and then nothing until the controller has been restarted.
	stopAfter fault = "stop"
	refuse    fault = "fail"
	loseReply fault = "lose"
)

// write names one of a run's writes. The two reconcilers take turns as they please, so a write is
// counted among those to the same object.
type write struct {
	object string
	nth    int
}

// tap sees every write to one namespace.
type tap struct {
	fault fault
	// stopped is closed once the fault stopAfter has happened.
	stopped chan struct{}

	mutex sync.Mutex
	// due has the writes that the fault has yet to happen to.
	due sets.Set[write]
	// armed is set once the run has been set up, and cut while its controller counts as stopped.
	armed, cut bool
	// writes are those that took effect since it was armed, and secrets every Secret ever written.
	writes  []write
	counts  map[string]int
	secrets []*corev1.Secret
	// clients has those that have tried to write.
	clients map[string]bool
}

func newTap(f fault, at ...write) *tap {
	return &tap{fault: f, due: sets.New(at...), stopped: make(chan struct{}), counts: map[string]int{}, clients: map[string]bool{}}
}

func (t *tap) locked(do func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	do()
}

func (t *tap) serve(w http.ResponseWriter, r *http.Request, client, object string, forward http.Handler) {
	t.mutex.Lock()
	isWrite := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
	if !t.cut && !isWrite {
		t.mutex.Unlock()
		forward.ServeHTTP(w, r)
		return
	}
	defer t.mutex.Unlock()
	if t.cut {
		// A request that hung instead would hold one of the workers that the other runs need.
		http.Error(w, "the controller counts as stopped", http.StatusServiceUnavailable)
		return
	}

	t.clients[client] = true
	object, secret := describe(r, object)
	this := write{object, t.counts[object] + 1}
	due := t.armed && t.due.Has(this)
	if due && t.fault == refuse {
		t.due.Delete(this)
		http.Error(w, "the write was made to fail", http.StatusInternalServerError)
		return
	}

	// The write is seen through even if its sender is killed, so that the record is true.
	reply := httptest.NewRecorder()
	forward.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context())))
	if reply.Code < http.StatusMultipleChoices {
		t.record(this, secret)
		switch {
		case due && t.fault == loseReply:
			panic(http.ErrAbortHandler)
		case due:
			t.cut = true
			close(t.stopped)
		}
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (t *tap) record(this write, secret *corev1.Secret) {
	if secret != nil {
		t.secrets = append(t.secrets, secret)
	}
	if t.armed {
		t.due.Delete(this)
		t.writes, t.counts[this.object] = append(t.writes, this), this.nth
	}
}

// describe names a write's object in a way that is the same in every run, and returns it if it is a Secret.
func describe(r *http.Request, object string) (string, *corev1.Secret) {
	switch resource, _, _ := strings.Cut(object, "/"); resource {
	case "certificaterequests":
		return resource, nil
	case "secrets":
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		secret := &corev1.Secret{}
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, secret); err == nil {
			return "secrets/" + secret.Name, secret
		}
	}
	return object, nil
}
