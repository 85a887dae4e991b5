package custody

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// GuardTakeover objects to a Secret that the operator could not take over, since it can have only one
// controlling owner.
func GuardTakeover(d *state.Draft, s *state.Secret) state.Outcome {
	owner := metav1.GetControllerOfNoCopy(s.Live)
	if !s.TakenOver || owner == nil || owner.Kind == d.Database.Profile.Kind {
		return state.Outcome{}
	}
	return state.Faulty(v1alpha1.ReasonOwnershipConflict,
		"%.63s %.253s controls it, and the operator stops at a Secret that it cannot control; "+
			"have that write another Secret, and deliver it with from", owner.Kind, owner.Name)
}

// LeaveToOperator gives up a Secret whose password the operator rotates. It loses its record, so
// that the gate reserves it no longer, and the marks by which the gate refuses other writers.
func LeaveToOperator(d *state.Draft, s *state.Secret) {
	s.Record = &store.Record{}
	delete(d.Next.Secrets, s.Name)
	if ownership.SetOf(s.Live) != d.Set.Name {
		return
	}
	s.Write = s.Live.DeepCopy()
	delete(s.Write.Labels, v1alpha1.SetLabel)
	for _, key := range []string{v1alpha1.SetAnnotation, v1alpha1.OwnerAnnotation, gate.KeysAnnotation} {
		delete(s.Write.Annotations, key)
	}
	s.Tell("HandedOver", "certlatch no longer writes it, because the operator rotates its password")
}
