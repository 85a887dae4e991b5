package issuers

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"go.step.sm/crypto/pemutil"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Unless it says otherwise, a case has one set, which generates one Secret.
const (
	setName    = "app"
	secretName = "app-tls"
	host       = "app.svc.cluster.local"
	forHost    = "dnsNames: [" + host + "]"
)

type data = map[string][]byte

// bench is one case's own namespace. Its methods fail the case on any error.
type bench struct {
	*WithT
	t         *testing.T
	namespace string

	mutex sync.Mutex
	// credentials may appear in no log, event or status.
	credentials []string
}

func newBench(t *testing.T) *bench {
	b := &bench{WithT: newGomega(t), t: t, namespace: "shop-" + rand.String(6), credentials: []string{"PRIVATE KEY"}}
	// Admission would see a label that is added later only after a moment, and the operator could win.
	gated := map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}
	b.Expect(kube.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.namespace, Labels: gated}})).To(Succeed())
	t.Cleanup(func() {
		var sets v1alpha1.SecretSetList
		b.Expect(kube.Client.List(ctx, &sets, client.InNamespace(b.namespace))).To(Succeed())
		// Their retries and renewals would go on at the other cases' expense.
		b.Expect(kube.Client.DeleteAllOf(ctx, &v1alpha1.SecretSet{}, client.InNamespace(b.namespace))).To(Succeed())
		b.expectDiscretion(fmt.Sprint(sets.Items, b.events()))
	})
	return b
}

func (b *bench) expectDiscretion(reported string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	log := controller.Log()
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

func (b *bench) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: b.namespace, Name: name}
}

func (b *bench) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: b.namespace, Name: name}
}

func (b *bench) patch(object client.Object, format string, args ...any) {
	b.t.Helper()
	b.Expect(kube.Client.Patch(ctx, object, client.RawPatch(apitypes.MergePatchType, fmt.Appendf(nil, format, args...)))).To(Succeed())
}

func (b *bench) label(key, value string) {
	b.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.namespace}}, `{"metadata": {"labels": {%q: %q}}}`, key, value)
}

// mark says which issuer a credential is for.
func (b *bench) mark(credential client.Object, url string) {
	b.patch(credential, `{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.IssuerURLAnnotation, url)
}

// apply applies manifests, on the server, in the namespace.
func (b *bench) apply(manifests string) {
	b.t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return
		}
		b.Expect(err).NotTo(HaveOccurred())
		object.SetNamespace(b.namespace)
		b.Expect(kube.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops"), client.ForceOwnership)).To(Succeed())
	}
}

// applySet leaves spec.issuer out if issuer is "".
func (b *bench) applySet(name, issuer, rest string) {
	b.t.Helper()
	if issuer != "" {
		rest += ", issuer: {" + issuer + "}"
	}
	b.apply(fmt.Sprintf("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: %s}, spec: {%s}}", name, rest))
}

func generated(name, role, tls string) string {
	return fmt.Sprintf("{name: %s, role: %s, source: Generate, tls: {%s}}", name, role, tls)
}

// ask has the set ask an issuer for a certificate.
func (b *bench) ask(issuer, tls string) {
	b.t.Helper()
	b.applySet(setName, issuer, "secrets: ["+generated(secretName, "tls", tls)+"]")
}

func (b *bench) putSecret(name string, content data) *corev1.Secret {
	b.t.Helper()
	secret := &corev1.Secret{ObjectMeta: b.meta(name)}
	_, err := controllerutil.CreateOrUpdate(ctx, kube.Client, secret, func() error { secret.Data = content; return nil })
	b.Expect(err).NotTo(HaveOccurred())
	return secret
}

func (b *bench) putTrust(name string, text []byte) {
	b.t.Helper()
	b.Expect(kube.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: b.meta(name), Data: map[string]string{"ca.crt": string(text)}})).To(Succeed())
}

// example returns a file of examples/, for this namespace and with pairs of texts replaced.
func (b *bench) example(path string, oldNew ...string) string {
	return strings.NewReplacer(append(oldNew, "shop", b.namespace)...).Replace(string(must.Get(os.ReadFile(cluster.Path("examples", path)))))
}

// data is nil for a Secret that does not exist.
func (b *bench) data(name string) data {
	var secret corev1.Secret
	b.Expect(client.IgnoreNotFound(kube.Client.Get(ctx, b.key(name), &secret))).To(Succeed())
	return secret.Data
}

func (b *bench) delivered() data { return b.data(secretName) }

func (b *bench) set(name string) *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{}
	b.Expect(kube.Client.Get(ctx, b.key(name), set)).To(Succeed())
	return set
}

func (b *bench) isReady(name string) bool {
	return meta.IsStatusConditionTrue(b.set(name).Status.Conditions, v1alpha1.ConditionReady)
}

// status is empty until it speaks of the set's present spec.
func (b *bench) status() v1alpha1.SecretStatus {
	set := b.set(setName)
	if set.Status.ObservedGeneration != set.Generation || len(set.Status.Secrets) == 0 {
		return v1alpha1.SecretStatus{}
	}
	return set.Status.Secrets[0]
}

func (b *bench) events() []string {
	var list eventsv1.EventList
	b.Expect(kube.Client.List(ctx, &list, client.InNamespace(b.namespace))).To(Succeed())
	var notes []string
	for _, event := range list.Items {
		notes = append(notes, event.Note)
	}
	return notes
}

// writes lists every write that certlatch has sent, whether it succeeded or not.
func (b *bench) writes() []string {
	var sent []string
	for _, write := range must.Get(kube.Writes("certlatch", b.namespace)) {
		sent = append(sent, write.String())
	}
	return sent
}

// awaitQuiet waits for certlatch's writes to die down, which they never would in a loop.
func (b *bench) awaitQuiet() (writes []string) {
	b.t.Helper()
	b.Eventually(func() bool {
		before := writes
		writes = b.writes()
		return slices.Equal(before, writes)
	}).WithPolling(400*time.Millisecond).MustPassRepeatedly(5).Should(BeTrue(), "certlatch keeps writing")
	return writes
}

func report(reason string, texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Reason", reason)}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Message", ContainSubstring(text)))
	}
	return And(matchers...)
}

// awaitWithheld waits for a report, and wants nothing to have been delivered in the meantime.
func (b *bench) awaitWithheld(matcher types.GomegaMatcher) {
	b.t.Helper()
	b.Eventually(b.status).Should(matcher)
	b.Expect(b.isReady(setName)).To(BeFalse())
	b.Expect(b.delivered()).To(BeNil())
}

func (b *bench) awaitCertificate(root *x509.Certificate) *x509.Certificate {
	b.t.Helper()
	b.Eventually(b.status).Should(report(v1alpha1.ReasonValid))
	return b.verify(b.delivered(), root)
}

// verify wants a key, a chain to the root, and that root alone in ca.crt. It returns the leaf.
func (b *bench) verify(content data, root *x509.Certificate) *x509.Certificate {
	b.t.Helper()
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
