package gate_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

func TestEveryRefusalHasACode(t *testing.T) {
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, object := range (gate.Installation{Accounts: func(*profile.Profile) string { return "" }}).Manifests() {
		policy, isPolicy := object.(*admissionv1.ValidatingAdmissionPolicy)
		if !isPolicy {
			continue
		}
		for _, validation := range policy.Spec.Validations {
			code := string(gate.CodeOf(validation.Message))
			seen[code] = true
			// The health checks for Argo CD and Flux look for the prefix.
			g.Expect(validation.Message).To(And(HavePrefix("certlatch: "), HaveSuffix(" [certlatch:"+code+"]")))
			g.Expect(validation.MessageExpression).To(
				Or(BeEmpty(), And(HavePrefix("'certlatch: "), HaveSuffix(" [certlatch:"+code+"]'"))))
		}
	}
	g.Expect(seen).To(Equal(map[string]bool{
		"Held": true, "Reserved": true, "Frozen": true, "Owned": true, "ControllerLimited": true, "SharingDenied": true,
	}))
}

func TestOnlyItsCodeConfirmsAFreeze(t *testing.T) {
	g := NewWithT(t)
	g.Expect(gate.IsFreezeRefusal(errors.New("denied request: in any words [certlatch:Frozen]; retrying"))).To(BeTrue())
	g.Expect(gate.IsFreezeRefusal(errors.New("certlatch: Secret a is frozen while StatefulSet/b bootstraps"))).To(BeFalse())
	g.Expect(gate.IsFreezeRefusal(errors.New("denied request: [certlatch:Owned]"))).To(BeFalse())
	g.Expect(gate.IsFreezeRefusal(nil)).To(BeFalse())
}
