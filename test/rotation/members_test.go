package rotation

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"sync"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// loaded is what a member reads as it starts.
type loaded struct {
	leaves []*x509.Certificate
	// trusts has a list of CAs for each file.
	trusts [][]*x509.Certificate
}

// members follows pods that run the program in the folder member, and so load some Secrets once.
// The test fails if two ever run side by side of which one would reject the other.
type members struct {
	ns      *namespace
	secrets []string

	mutex      sync.Mutex
	latest     map[string]member
	stuck      sets.Set[string]
	rejections []string
}

type member struct {
	loaded
	pod types.UID
}

// reports has a handler for the members of each namespace.
var reports = http.NewServeMux()

func serveMembers(ctx context.Context, c *cluster.Cluster) {
	program := filepath.Join(c.Dir, "member")
	must.Get(c.Command(ctx, ".", "go", "build", "-o", program, "./member").Output())
	node.Push(operators.DatabaseImage, node.Empty().Copy(program, "/member").Running("/member"))(ctx, c)
	node.Serve(ctx, c, cluster.NodeAddress+":80", reports)
}

func (ns *namespace) runMembers(secrets ...string) *members {
	m := &members{ns: ns, secrets: secrets, latest: map[string]member{}, stuck: sets.New[string]()}
	reports.HandleFunc("/"+ns.Name+"/{pod}", func(w http.ResponseWriter, r *http.Request) {
		var files data
		must.Do(json.NewDecoder(r.Body).Decode(&files))
		if !m.join(r.PathValue("pod"), files) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	ns.T.Cleanup(func() { ns.Expect(m.takeRejections()).To(BeEmpty()) })
	return m
}

// stick keeps the next pod of a name from becoming ready, until free is called.
func (m *members) stick(pod string) (free func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.stuck.Insert(pod)
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.stuck.Delete(pod)
	}
}

// seenBy returns a Secret as a pod found it. What is not among its files is read from the API
// server, as CloudNativePG's pods and the Cassandra operators do.
func (m *members) seenBy(pod *corev1.Pod, files data, secret string) data {
	seen := get(&corev1.Secret{ObjectMeta: m.ns.Meta(secret)}).Data
	for _, volume := range pod.Spec.Volumes {
		for path, content := range files {
			if volume.Secret != nil && volume.Secret.SecretName == secret && filepath.Dir(path) == "/etc/"+volume.Name {
				seen[filepath.Base(path)] = content
			}
		}
	}
	return seen
}

func load(secrets []string, read func(secret string) data) (l loaded) {
	for _, name := range secrets {
		files := read(name)
		if pem := files["tls.crt"]; pem != nil {
			l.leaves = append(l.leaves, certificates(pem)[0])
		}
		if pem := files["ca.crt"]; pem != nil {
			l.trusts = append(l.trusts, certificates(pem))
		}
		if files["keystore"] != nil {
			l.leaves, l.trusts = append(l.leaves, openStore(files, "keystore")[0]), append(l.trusts, openStore(files, "truststore"))
		}
	}
	return l
}

func (ns *namespace) load(secrets []string) loaded { return load(secrets, ns.Data) }

func openStore(files data, key string) []*x509.Certificate {
	content, fault := new(keystore.Opener).Open(keystore.File{Key: key, Trust: key == "truststore"}, files[key], string(files[key+"-password"]))
	if fault != nil {
		panic(fault)
	}
	return content.Certificates
}

func (m *members) join(name string, files data) (accepted bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.stuck.Has(name) {
		return false
	}
	pod := get(&corev1.Pod{ObjectMeta: m.ns.Meta(name)})
	joiner := load(m.secrets, func(secret string) data { return m.seenBy(pod, files, secret) })
	m.latest[name] = member{joiner, pod.UID}
	for peerName, peer := range m.latest {
		if peer.accepts(joiner) && joiner.accepts(peer.loaded) {
			continue
		}
		if now := get(&corev1.Pod{ObjectMeta: m.ns.Meta(peerName)}); now.UID == peer.pod && now.DeletionTimestamp == nil {
			m.rejections = append(m.rejections, fmt.Sprintf("%s and %s do not accept each other", name, peerName))
		}
	}
	return true
}

func (l loaded) accepts(peer loaded) bool {
	for _, cas := range l.trusts {
		options := x509.VerifyOptions{Roots: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
		for _, ca := range cas {
			options.Roots.AddCert(ca)
		}
		for _, leaf := range peer.leaves {
			if _, err := leaf.Verify(options); err != nil {
				return false
			}
		}
	}
	return len(l.trusts) > 0 && len(peer.leaves) > 0
}

func (m *members) takeRejections() (rejections []string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	rejections, m.rejections = m.rejections, nil
	return rejections
}

// expectAllToHave checks that every running member has loaded the Secrets as they are now.
func (ns *namespace) expectAllToHave(m *members, secrets ...string) {
	ns.T.Helper()
	present := ns.load(secrets)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for name, member := range m.latest {
		ns.Expect(reflect.DeepEqual(member.loaded, present)).To(BeTrue(), "%s runs on other certificates", name)
	}
	ns.Expect(m.latest).NotTo(BeEmpty())
}

// startStatefulSet runs three members on the Secret orders-tls.
func (ns *namespace) startStatefulSet(spec ...string) *members {
	ns.T.Helper()
	m := ns.runMembers("orders-tls")
	ns.Apply(secretSet("StatefulSet", spec...), statefulSet(3, "orders-tls"))
	ns.awaitSettled(3)
	return m
}

// restartByHand deletes each pod in turn, once the one before is back.
func (ns *namespace) restartByHand(pods ...string) {
	ns.T.Helper()
	for _, pod := range pods {
		before := ns.servingPod(pod)
		ns.Delete(&corev1.Pod{ObjectMeta: ns.Meta(pod)})
		ns.Eventually(ns.servingPod).WithArguments(pod).ShouldNot(Or(BeEmpty(), Equal(before)))
	}
}
