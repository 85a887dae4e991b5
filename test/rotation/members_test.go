package rotation

import (
	"context"
	"crypto/x509"
	"fmt"
	"reflect"
	"sync"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/test/internal/node"
)

// loaded is what a member reads as it starts.
type loaded struct {
	leaves []*x509.Certificate
	// trusts has a list of CAs for each file.
	trusts [][]*x509.Certificate
}

// members stands in for a database whose pods each load some Secrets once. The test fails if two
// ever run side by side of which one would reject the other.
type members struct {
	mutex      sync.Mutex
	running    map[string]loaded
	rejections []string
}

func (ns *namespace) runMembers(secrets ...string) *members {
	m := &members{running: map[string]loaded{}}
	ns.runPods(func(_ context.Context, pod node.Pod) (node.Process, error) {
		return node.Process{Probe: alwaysReady, Stop: m.join(pod.Name, ns.load(secrets))}, nil
	})
	ns.T.Cleanup(func() { ns.Expect(m.takeRejections()).To(BeEmpty()) })
	return m
}

func (ns *namespace) load(secrets []string) (l loaded) {
	for _, name := range secrets {
		files := ns.Data(name)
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

func openStore(files data, key string) []*x509.Certificate {
	content, fault := new(keystore.Opener).Open(keystore.File{Key: key, Trust: key == "truststore"}, files[key], string(files[key+"-password"]))
	if fault != nil {
		panic(fault)
	}
	return content.Certificates
}

func (m *members) join(name string, joiner loaded) (leave func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.running[name] = joiner
	for peerName, peer := range m.running {
		if !peer.accepts(joiner) || !joiner.accepts(peer) {
			m.rejections = append(m.rejections, fmt.Sprintf("%s and %s do not accept each other", name, peerName))
		}
	}
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		delete(m.running, name)
	}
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
	for name, member := range m.running {
		ns.Expect(reflect.DeepEqual(member, present)).To(BeTrue(), "%s runs on other certificates", name)
	}
	ns.Expect(m.running).NotTo(BeEmpty())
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
		before := ns.Serving(pod)
		ns.Delete(&corev1.Pod{ObjectMeta: ns.Meta(pod)})
		ns.Eventually(ns.Serving).WithArguments(pod).ShouldNot(Or(BeEmpty(), Equal(before)))
	}
}
