package plan_test

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// rsaKeys has only the RSA keys that have been made for it, by Secret.
type rsaKeys struct {
	state.Random
	made map[string]crypto.Signer
}

func (g rsaKeys) PrivateKey(request state.KeyRequest) (crypto.Signer, error) {
	if key := g.made[request.Secret]; key != nil {
		return key, nil
	}
	return nil, state.ErrPending
}

// passWithKeys is a pass in which only these Secrets have a new RSA key. That of the built-in CA is "".
func (w *world) passWithKeys(secrets ...string) *plan.Plan {
	keys := rsaKeys{made: map[string]crypto.Signer{}}
	for _, name := range secrets {
		keys.made[name] = must.Get(pki.KeySpec{Algorithm: x509.RSA}.Generate())
	}
	done := plan.Decide(w.snapshot(), w.now, keys)
	if done.AwaitsCA {
		return done
	}
	stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: store.Name("set")}}
	w.Expect(done.Store.EncodeInto(stored, "set")).To(Succeed())
	for _, secret := range append(done.Secrets, stored) {
		w.save(secret, ownership.FieldManager)
	}
	w.last, w.set.Status = done, done.Status
	return done
}

// reported is status without a further pass.
func (w *world) reported(name string) v1alpha1.SecretStatus {
	secrets := w.set.Status.Secrets
	return secrets[slices.IndexFunc(secrets, func(s v1alpha1.SecretStatus) bool { return s.Name == name })]
}

func rsaEntry(name, tls string) string {
	return fmt.Sprintf("{name: %s, role: tls, source: Generate, tls: {privateKey: {algorithm: RSA, size: 2048}, %s}}", name, tls)
}

func TestAKeyThatIsBeingMadeHoldsUpOnlyItsOwnSecret(t *testing.T) {
	w := newWorld(t, "secrets: ["+rsaEntry("a", "dnsNames: [a]")+", "+rsaEntry("b", "dnsNames: [b]")+", {name: z, role: password, source: Generate}]")
	w.Expect(w.passWithKeys("", "a").Generating).To(BeTrue())
	first := w.secrets["a"].Data
	w.Expect([]v1alpha1.SecretStatus{w.reported("a"), w.reported("z")}).To(HaveEach(beValid()))
	w.Expect(w.reported("b")).To(report("Waiting", "IssuerPending", "being generated"))
	w.Expect(w.passWithKeys("b").Generating).To(BeFalse())
	w.Expect(w.reported("b")).To(beValid())
	w.Expect(w.secrets["a"].Data).To(Equal(first))

	second := w.secrets["b"].Data
	w.set.Annotations = map[string]string{v1alpha1.RenewAnnotation: "now"}
	w.passWithKeys("a")
	w.Expect(w.passWithKeys("b").Generating).To(BeFalse())
	w.Expect(w.secrets["a"].Data).NotTo(Equal(first))
	w.Expect(w.secrets["b"].Data).NotTo(Equal(second), "the request was forgotten while its key was being made")
}

func TestARequestForANewCAWaitsForItsKey(t *testing.T) {
	w := newWorld(t, "secrets: ["+rsaEntry("a", "dnsNames: [a]")+"]")
	before := w.passWithKeys("", "a").Store.Authority
	w.set.Annotations = map[string]string{v1alpha1.RotateAnnotation: "now"}
	w.Expect(w.passWithKeys("a").AwaitsCA).To(BeTrue())
	w.Expect(w.passWithKeys("").Store.Previous).To(Equal(before))
}

func TestACertificateThatFailsHoldsUpNoOther(t *testing.T) {
	w := newWorld(t, "secrets: ["+rsaEntry("a", "dnsNames: [größe]")+", "+rsaEntry("b", "dnsNames: [b]")+"]")
	w.Expect(w.passWithKeys("", "a").Generating).To(BeTrue())
	w.Expect(w.passWithKeys("a", "b").Generating).To(BeFalse())
	w.Expect(w.reported("a")).To(HaveField("Reason", "IssuerFailed"))
	w.Expect(w.reported("b")).To(beValid())
}

func TestAFailedRenewalIsReportedAsNotDone(t *testing.T) {
	w := newWorld(t, "secrets: [{name: a, role: tls, source: Generate, tls: {dnsNames: [a]}}, {name: b, role: tls, source: Generate, tls: {dnsNames: [b]}}]")
	w.settle()
	before := w.reported("a")
	w.now = before.Expiry.Add(-time.Hour)
	w.pass(0)
	w.last.SecretsFailed(map[string]error{"a": errors.New("over quota")})
	w.set.Status = w.last.Status
	w.Expect(w.reported("a")).To(And(report("Faulty", "RequestFailed", "over quota"), HaveField("Expiry", before.Expiry)))
	w.Expect(w.reported("b")).To(beValid())
	w.Expect(w.reported("b").Expiry.Time).To(BeTemporally(">", before.Expiry.Time))
	w.Expect(w.last.Events).To(ConsistOf(HaveField("Message", "Secret shop/b: renewed")))
}

func TestPodsAreNotRestartedWithoutASecretThatTheyRead(t *testing.T) {
	for name, restarts := range map[string]bool{"admin": false, "unrelated": true} {
		w := newWorld(t, "database: {kind: StatefulSet, name: db}, secrets: [{name: admin, role: password, source: Generate}, "+
			"{name: unrelated, role: password, source: Generate}, {name: tls, role: tls, source: Generate, tls: {dnsNames: [db]}}]")
		w.setDatabase("template: {metadata: {labels: {certlatch.io/set: set}}, spec: {volumes: [{secret: {secretName: tls}}, {secret: {secretName: admin}}]}}")
		w.settle()
		w.presence.Runs, w.now = true, w.reported("tls").Expiry.Add(-time.Hour)
		w.settle()
		w.now = w.now.Add(time.Minute)
		delete(w.secrets, name)
		w.pass(0)
		w.Expect(w.last.Restart).NotTo(BeEmpty())
		w.last.SecretsFailed(map[string]error{name: errors.New("over quota")})
		w.Expect(w.last.Restart != "").To(Equal(restarts), name)
	}
}
