package rotation

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"go.step.sm/crypto/pemutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func beRollingOut(texts ...string) types.GomegaMatcher {
	return And(BeReady(), HaveCondition("InUse", "False", "RollingOut", texts...))
}

func beSettled() types.GomegaMatcher {
	return And(BeReady(), HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Rotation", BeNil()), HaveField("Status.Freeze", BeNil()))
}

func beAtStep(step v1alpha1.RotationStep, texts ...string) types.GomegaMatcher {
	return And(BeReady(), HaveField("Status.Rotation", And(Not(BeNil()), HaveField("Step", step), HaveField("Message", ContainAll(texts...)))))
}

func awaitApproval(step v1alpha1.RotationStep, texts ...string) types.GomegaMatcher {
	return And(beAtStep(step, texts...), HaveField("Status.Rotation.OverrideToken", Not(BeEmpty())))
}

// awaitSettled waits for a database of so many pods to be up, on the certificates as they are.
func (ns *namespace) awaitSettled(pods int) {
	ns.T.Helper()
	ns.Eventually(ns.serving).Should(HaveLen(pods))
	ns.Eventually(ns.set).Should(beSettled())
}

func (ns *namespace) serving() (names []string) {
	for name := range ns.restarts() {
		if ns.servingPod(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// expectRolls waits for certlatch to settle, by when every pod must have restarted just so often.
func (ns *namespace) expectRolls(rolls int) {
	ns.T.Helper()
	ns.Eventually(ns.restarts).Should(HaveEach(BeNumerically(">=", rolls)))
	ns.Eventually(ns.set).Should(beSettled())
	ns.Expect(ns.restarts()).To(HaveEach(rolls))
}

func certificates(text []byte) []*x509.Certificate {
	parsed, _ := pemutil.ParseCertificateBundle(text)
	return parsed
}

// keysOf names certificates by their key, since two CAs may have one subject.
func keysOf(certificates ...*x509.Certificate) (keys []string) {
	for _, certificate := range certificates {
		keys = append(keys, fmt.Sprintf("%.6x", sha256.Sum256(certificate.RawSubjectPublicKeyInfo)))
	}
	return keys
}

func rootsIn(bundle []byte) []string { return keysOf(certificates(bundle)...) }

// roots returns the CAs in a Secret's ca.crt and trust store, which must agree.
func (ns *namespace) roots(secret string) []string {
	lists := ns.load([]string{secret}).trusts
	for _, other := range lists[1:] {
		ns.Expect(keysOf(other...)).To(ConsistOf(keysOf(lists[0]...)))
	}
	return keysOf(lists[0]...)
}

// expectOneNewRoot checks the end of a rotation away from the roots old.
func (ns *namespace) expectOneNewRoot(old []string, secrets ...string) {
	ns.T.Helper()
	roots := rootsIn(ns.bundle())
	ns.Expect(old).NotTo(BeEmpty())
	ns.Expect(roots).To(HaveExactElements(Not(BeElementOf(old))))
	for _, name := range secrets {
		ns.Expect(ns.roots(name)).To(Equal(roots), name)
	}
}
