package issuers

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"go.step.sm/crypto/pemutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// Unless it says otherwise, a case has one set, which generates one Secret.
const (
	setName    = "app"
	secretName = "app-tls"
	host       = "app.svc.cluster.local"
	forHost    = "dnsNames: [" + host + "]"
)

type data = map[string][]byte

// bench is one case's own namespace.
type bench struct {
	Namespace

	mutex sync.Mutex
	// credentials may appear in no log, event or status.
	credentials []string
}

func newBench(t *testing.T) *bench {
	b := &bench{Namespace: NewGatedNamespace(t, kube), credentials: []string{"PRIVATE KEY"}}
	t.Cleanup(func() {
		var sets v1alpha1.SecretSetList
		b.List(&sets)
		// Their retries and renewals would go on at the other cases' expense.
		b.DeleteAll(&v1alpha1.SecretSet{})
		b.expectDiscretion(fmt.Sprint(sets.Items, b.Events()))
	})
	return b
}

func (b *bench) expectDiscretion(reported string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	log := kube.Controller.Log()
	b.Expect(log).NotTo(Or(ContainSubstring("panic"), ContainSubstring("is forbidden")), "the controller panicked or lacks a permission")
	for _, credential := range b.credentials {
		b.Expect(log + reported).NotTo(ContainSubstring(credential))
	}
}

func (b *bench) keepSecret(credential string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if credential != "" {
		b.credentials = append(b.credentials, credential)
	}
}

// mark says which issuer a credential is for.
func (b *bench) mark(credential client.Object, url string) {
	b.Annotate(credential, v1alpha1.IssuerURLAnnotation, url)
}

// applySet leaves spec.issuer out if issuer is "".
func (b *bench) applySet(name, issuer, rest string) {
	b.T.Helper()
	if issuer != "" {
		rest += ", issuer: {" + issuer + "}"
	}
	b.ApplySet(name, rest)
}

func generated(name, role, tls string) string {
	return fmt.Sprintf("{name: %s, role: %s, source: Generate, tls: {%s}}", name, role, tls)
}

// ask has the set ask an issuer for a certificate.
func (b *bench) ask(issuer, tls string) {
	b.T.Helper()
	b.applySet(setName, issuer, "secrets: ["+generated(secretName, "tls", tls)+"]")
}

func (b *bench) putTrust(name string, text []byte) {
	b.T.Helper()
	b.Create(&corev1.ConfigMap{ObjectMeta: b.Meta(name), Data: map[string]string{"ca.crt": string(text)}})
}

func (b *bench) delivered() data { return b.Data(secretName) }

func (b *bench) isReady(name string) bool {
	return meta.IsStatusConditionTrue(b.Set(name).Status.Conditions, v1alpha1.ConditionReady)
}

// status is empty until it speaks of the set's present spec.
func (b *bench) status() v1alpha1.SecretStatus {
	set := b.Set(setName)
	if set.Status.ObservedGeneration != set.Generation || len(set.Status.Secrets) == 0 {
		return v1alpha1.SecretStatus{}
	}
	return set.Status.Secrets[0]
}

func (b *bench) awaitQuiet() []string { return b.AwaitQuiet(5, 400*time.Millisecond, 90*time.Second) }

// awaitWithheld waits for a report, and wants nothing to have been delivered in the meantime.
func (b *bench) awaitWithheld(matcher types.GomegaMatcher) {
	b.T.Helper()
	b.Eventually(b.status).Should(matcher)
	b.Expect(b.isReady(setName)).To(BeFalse())
	b.Expect(b.delivered()).To(BeNil())
}

func (b *bench) awaitCertificate(root *x509.Certificate) *x509.Certificate {
	b.T.Helper()
	b.Eventually(b.status).Should(HaveReason(v1alpha1.ReasonValid))
	return b.verify(b.delivered(), root)
}

// verify wants a key, a chain to the root, and that root alone in ca.crt. It returns the leaf.
func (b *bench) verify(content data, root *x509.Certificate) *x509.Certificate {
	b.T.Helper()
	pair, err := tls.X509KeyPair(content["tls.crt"], content["tls.key"])
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(pemutil.ParseCertificateBundle(content["ca.crt"])).To(ConsistOf(HaveField("Raw", root.Raw)))
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	// On a busy machine, a short certificate can expire before it is looked at.
	if pair.Leaf.NotAfter.Before(time.Now().Add(time.Minute)) {
		options.CurrentTime = pair.Leaf.NotAfter
	}
	options.Roots.AddCert(root)
	options.Intermediates.AppendCertsFromPEM(content["tls.crt"])
	b.Expect(pair.Leaf.Verify(options)).NotTo(BeEmpty())
	return pair.Leaf
}
