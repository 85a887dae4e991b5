package secrets

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// write brings the record up to date, and the Secret in line with the record.
func write(p content.Provider, s *state.Secret) state.Outcome {
	record := s.Record
	if s.Live == nil && p.IsBeingDeleted() {
		return state.Waiting(v1alpha1.ReasonWaitingForSecret,
			"it is not written while %s is being deleted; wait for that to finish", p.Database)
	}
	if s.Live == nil && p.UnknownClaims != "" && !record.History.Ours() {
		return state.Waiting(v1alpha1.ReasonRequestFailed,
			"it is not written until certlatch can tell that nothing else targets it: %s", p.UnknownClaims)
	}
	if s.Live == nil && p.MissingMount != "" && !record.History.Ours() && p.Database.Reads(s.Name) {
		return state.Waiting(v1alpha1.ReasonWaitingForResource,
			"it is not written while %s, which %s mounts and which may write it, does not exist; apply that",
			p.MissingMount, p.Database)
	}
	if s.Altered {
		if unsettled := custody.SettleEdit(p.Draft, s); unsettled.Objects() {
			return unsettled
		}
	}
	provided := p.Provide(s)
	switch {
	case s.HasStoredData():
	case provided.Objects():
		return provided
	default:
		return p.Check(s, nil).Outcome
	}

	// The operator's keys may have been stored before the database arrived.
	s.Record.Data = s.WithoutOperatorKeys(s.Record.Data)
	custody.RecordWritten(s)
	keepMetadata(s)
	wanted := desired(p.Set, s)
	unapplied := addMetadata(p.Draft, s, wanted)
	// No entry outranks the labels that the operator goes by.
	wanted.Labels = labels.Merge(wanted.Labels, s.Labels)
	if blocked := planWrite(s, wanted); blocked.Objects() {
		return blocked
	}
	verdict := accept(p, s, wanted.Data)
	outcome := cmp.Or(custody.GuardOldData(p.Draft, s), provided).And(verdict)
	if !outcome.Objects() {
		return unapplied.And(outcome)
	}
	return outcome
}

// isRead reports whether the database may read a key. It has no use for PEM beside a keystore, or
// for a ca.crt beside a certificate whose CAs are elsewhere.
func isRead(s *state.Secret, key string) bool {
	switch {
	case len(s.Keystores) > 0:
		return !slices.Contains(state.PEMKeys, key)
	case s.TLS != nil && !s.HasCAs():
		return key != pki.TrustKey
	}
	return true
}

// desired returns the Secret as it should be. What others have added to it stays.
func desired(set *v1alpha1.SecretSet, s *state.Secret) *corev1.Secret {
	record, secret := s.Record, s.Live.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{Type: content.TypeOf(s, record.Data), ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Name: s.Name,
			Labels: maps.Clone(record.Labels), Annotations: maps.Clone(record.Annotations),
		}}
	}
	if secret.Data == nil {
		secret.Data = state.Data{}
	}
	isAdopted := record.History == ownership.Adopted
	for key, value := range record.Data {
		// PEM that was only worked out from an adopted Secret does not go into it.
		if !isAdopted || isRead(s, key) || slices.Contains(record.Unread, key) {
			secret.Data[key] = value
		}
	}
	for _, key := range s.Obsolete {
		delete(secret.Data, key)
	}
	dropCached(s, secret)
	mark(s, secret, set.Name)
	declareKeys(s, secret)
	if isAdopted && !s.TakenOver {
		// A controlling owner would go on rewriting the Secret, and take it along when deleted.
		secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return ptr.Deref(owner.Controller, false)
		})
		// An operator may claim a Secret that names its Issuer, and stall on the Certificate
		// that it may not create.
		maps.DeleteFunc(secret.Annotations, func(key, _ string) bool {
			return strings.HasPrefix(key, "cert-manager.io/issuer-")
		})
	}
	return secret
}

// dropCached takes out what the operator has derived from a value that is about to change.
func dropCached(s *state.Secret, secret *corev1.Secret) {
	changes := func(key credentials.Key) bool { return !bytes.Equal(s.LiveData()[key.Name], secret.Data[key.Name]) }
	if slices.ContainsFunc(s.Keys, changes) {
		for _, key := range s.CachedKeys {
			delete(secret.Data, key)
		}
	}
}

// mark says which set writes the Secret, in a way that outlasts a takeover by the operator.
func mark(s *state.Secret, secret *corev1.Secret, set string) {
	if !ownership.IsRelabelled(s.Live) {
		store.Mark(secret, set)
	}
	if s.TakenOver || metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.SetAnnotation) {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.SetAnnotation, set)
	}
}

// declareKeys tells the rule Own of the stored keys that certlatch has found there and never written.
// It knows the others from managedFields, and does not apply to a Secret without those.
func declareKeys(s *state.Secret, secret *corev1.Secret) {
	if s.Live == nil || len(s.Live.ManagedFields) == 0 {
		return
	}
	var found []string
	managers := ownership.ManagersOf(s.Live)
	for key, value := range s.LiveValues() {
		if bytes.Equal(value, secret.Data[key]) && !slices.Contains(managers[key], ownership.FieldManager) {
			found = append(found, key)
		}
	}
	slices.Sort(found)
	delete(secret.Annotations, gate.KeysAnnotation)
	if len(found) > 0 {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, gate.KeysAnnotation, strings.Join(found, ","))
	}
}

// planWrite sets the Secret's Write, unless it is as wanted already.
func planWrite(s *state.Secret, wanted *corev1.Secret) state.Outcome {
	switch {
	case s.Live != nil && state.SameData(s.Live.Data, wanted.Data):
		s.Record.Superseded = nil
		if equality.Semantic.DeepEqual(s.Live.ObjectMeta, wanted.ObjectMeta) {
			return state.Outcome{}
		}
	case s.Live != nil && ptr.Deref(s.Live.Immutable, false):
		return state.Faulty(v1alpha1.ReasonInvalidSecret,
			"it is immutable, and its data must change; delete it, and certlatch writes it anew from the store")
	case s.Altered:
		s.Tell("Restored", "put back the stored value after a change by "+ownership.Describe(s.Live)+
			"; the other value is kept in the store")
	default:
		s.TellUnlessTold("Restored", "written from the store")
	}
	s.Write = wanted
	return state.Outcome{}
}
