package rotation

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// Sets that sign with one CA may talk to each other, so they take its steps together. Each says in
// its status how far it has come, and none ends a step before all could.

// SharedCA is what a set knows of the CA in spec.issuer. It is zero for any other issuer.
type SharedCA struct {
	// Key is that of v1alpha1.SharedCAStatus, and the Source of the certificates that the CA signs.
	Key string
	// SignsAll is set if the set has no generated certificate from another issuer.
	SignsAll bool
	Peers    []*v1alpha1.SecretSet
}

// isGoalOf reports whether a rotation, which may be nil, has yet to get certificates to the CA.
func (ca SharedCA) isGoalOf(r *store.Rotation) bool {
	return ca.Key != "" && r.NeedsProof() && slices.ContainsFunc(slices.Collect(maps.Values(r.Secrets)),
		func(successor store.Successor) bool { return successor.Source == ca.Key })
}

// status takes whether the set itself is done with the rotation's present step.
func (ca SharedCA) status(r *store.Rotation, isDone bool) *v1alpha1.SharedCAStatus {
	if ca.Key == "" {
		return nil
	}
	status := &v1alpha1.SharedCAStatus{Key: ca.Key}
	switch isGoal := ca.isGoalOf(r); {
	case !isGoal && ca.SignsAll:
		status.Completed = v1alpha1.StepSwitch
	case isGoal && isDone:
		status.Completed = r.Step
	case isGoal && r.Step == v1alpha1.StepSwitch:
		status.Completed = v1alpha1.StepTrust
	}
	return status
}

// awaitPeers is nil if every other set of the CA is done with the rotation's step.
func awaitPeers(r *store.Rotation, e Evidence) *wait {
	const poll = 2 * time.Second
	token := state.Token([]byte(tokenOf(r) + "peers"))
	if !e.InUse || !e.SharedCA.isGoalOf(r) || e.isOverridden(token) {
		return nil
	}
	var behind []string
	for _, peer := range e.SharedCA.Peers {
		status := ptr.Deref(peer.Status.SharedCA, v1alpha1.SharedCAStatus{})
		isDone := status.Key == e.SharedCA.Key &&
			(status.Completed == r.Step || status.Completed == v1alpha1.StepSwitch)
		hasNeverWorked := len(peer.Status.Conditions) > 0 && len(peer.Status.Secrets) == 0
		if !isDone && !hasNeverWorked {
			behind = append(behind, peer.Name)
		}
	}
	if len(behind) == 0 {
		return nil
	}
	w := because("SecretSet %s signs with the same CA and has yet to finish this step; "+
		"see its status, or add {token: %s} to spec.overrides to go on without the other sets",
		slices.Min(behind), token)
	// Waking all of them for each one's progress would be quadratic.
	w.token, w.until = token, e.Now.Add(min(max(e.Now.Sub(r.Since)/20, poll), 15*poll))
	return w
}
