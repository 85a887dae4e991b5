package controllers

import (
	"crypto"
	"crypto/x509"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
)

func rsaKeyFor(secret string) state.KeyRequest {
	return state.KeyRequest{Secret: secret, Spec: pki.KeySpec{Algorithm: x509.RSA}}
}

func setNamed(name string) *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{}
	set.Namespace, set.Name, _ = strings.Cut(name, "/")
	set.UID = types.UID(name)
	return set
}

// pausedKeyMaker starts no worker, so that the test can be the only one. Each turn makes one key.
func pausedKeyMaker() (m *keyMaker, work func() (woken []string)) {
	m = newKeyMaker()
	m.turn = 0
	m.workers = 2 * maxKeyWorkers
	return m, func() (woken []string) {
		m.wake = func(set client.ObjectKey) { woken = append(woken, set.String()) }
		m.work()
		m.workers++
		return woken
	}
}

func TestNamespacesAndSetsTakeTurnsAtRSAKeys(t *testing.T) {
	m, work := pausedKeyMaker()
	held := setNamed("greedy/held")
	held.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReleased, Status: metav1.ConditionFalse}}
	two := []state.KeyRequest{rsaKeyFor("a"), rsaKeyFor("b")}
	m.want(setNamed("greedy/first"), two)
	m.want(held, two)
	m.want(setNamed("modest/last"), two[:1])

	NewWithT(t).Expect(work()).To(Equal([]string{"greedy/held", "modest/last", "greedy/first", "greedy/held", "greedy/first"}))
}

func TestAnRSAKeyIsKeptForAsLongAsItIsAskedFor(t *testing.T) {
	g, set, request := NewWithT(t), setNamed("shop/orders"), rsaKeyFor("a")
	m, work := pausedKeyMaker()
	decide := func(set *v1alpha1.SecretSet, request state.KeyRequest) (crypto.Signer, error) {
		generator := m.generatorFor(set)
		defer func() { m.want(set, generator.asked) }()
		return generator.PrivateKey(request)
	}
	made := func() crypto.Signer {
		g.Expect(decide(set, request)).Error().To(MatchError(state.ErrPending))
		g.Expect(work()).To(HaveLen(1))
		return must.Get(decide(set, request))
	}

	first := made()
	g.Expect(decide(set, request)).To(BeIdenticalTo(first), "its write failed")
	g.Expect(work()).To(BeEmpty())

	request.Replaces = "the first"
	g.Expect(made()).NotTo(BeIdenticalTo(first), "a renewal follows at once")

	set.UID = "another set of the name"
	made()

	g.Expect(decide(set, state.KeyRequest{Secret: "an ECDSA key"})).NotTo(BeNil())
	g.Expect(m.sets).To(BeEmpty())
}
