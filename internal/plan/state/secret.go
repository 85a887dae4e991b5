package state

import (
	"bytes"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Secret is an entry with what is known of it, and what has been decided for it.
type Secret struct {
	Entry
	// Live is nil if the Secret does not exist.
	Live *corev1.Secret
	// Record belongs to the next store, or is new.
	Record *store.Record
	// Verdict says whether the set may write it.
	Verdict ownership.Verdict
	// Altered is set while Live has somebody's edit of what the record says belongs there.
	Altered bool
	// Signing is the request that was under way. It returns to the record only if it is still wanted.
	Signing *store.Signing
	// Consent is the override that lets lost material be replaced, while that is still being done.
	Consent string
	// Lacks are the Files that the database has started without. They are no longer among its Keys.
	Lacks []File

	Decision
}

// Decision is what the stage secrets has decided for one Secret. Later stages go by it.
type Decision struct {
	Outcome Outcome
	// Write is the Secret to create or update, or nil. Obsolete are the keys that it takes out.
	Write    *corev1.Secret
	Obsolete []string
	// Request is for the remote issuer, or nil.
	Request *issuer.Request
	// Accepted is its certificate, once that has passed the checks.
	Accepted *pki.Bundle
	// Doubted is set if it fails the checks of a certificate that it was only inferred to be.
	Doubted bool
	// Copied is the resourceVersion of its source, if another set writes that and it is delivered whole.
	Copied string
	// Unshared is set if its entry shares it, and that is refused.
	Unshared bool
	// Renamed is set while it has other values than the Secret which it replaces.
	Renamed bool
	// CALost is set if its certificate is in use, and the key of its CA is not in the store.
	CALost bool
	// AwaitsIssuer is set if its certificate could not be replaced, or could not be if it were due.
	AwaitsIssuer bool
	// Staged is set if its generated certificate has a successor that waits for the step Switch.
	Staged bool
	// KeptUntil is the expiry of a certificate that is kept through the step Trust, or zero.
	KeptUntil time.Time
	Effects
}

// Effects is what the controller is to do or report besides writing.
type Effects struct {
	Events []Event
	// Rechecks are times at which the passing of time alone may change the decision.
	Rechecks []time.Time
	// Failures counts the certificates and values that could not be made.
	Failures int
	// Generating is set if the Generator has yet to supply something.
	Generating bool
}

// RecheckAt has the set looked at again at a time, unless that has passed.
func (e *Effects) RecheckAt(at time.Time) { e.Rechecks = append(e.Rechecks, at) }

// Event is something that was done to a Secret or, if Secret is "", to the set as a whole.
type Event struct{ Secret, Reason, Message string }

// ReasonIssued is that of the event for a new certificate.
const ReasonIssued = "Issued"

// Tell adds an event about the Secret.
func (s *Secret) Tell(reason, message string) {
	s.Events = append(s.Events, Event{Secret: s.Name, Reason: reason, Message: message})
}

// TellUnlessTold is Tell for what goes without saying once anything else is told of the Secret.
func (s *Secret) TellUnlessTold(reason, message string) {
	if !slices.ContainsFunc(s.Events, func(e Event) bool { return e.Secret == s.Name }) {
		s.Tell(reason, message)
	}
}

// Owner is what status reports. Other sets go by it to find a Secret's writer.
func (s *Secret) Owner() v1alpha1.Owner {
	if s.IsOurs() {
		return v1alpha1.OwnerCertlatch
	}
	return v1alpha1.OwnerExternal
}

// IsOurs reports whether the set writes the Secret.
func (s *Secret) IsOurs() bool {
	return s.Verdict.Action == ownership.Write || s.Verdict.Action == ownership.Take
}

// IsGenerated reports whether certlatch decides what is in the Secret. It is false for nil.
func (s *Secret) IsGenerated() bool { return s != nil && s.IsOurs() && s.From == "" }

// IsRotatedByOperator reports whether the operator has taken to changing the Secret's password.
func (s *Secret) IsRotatedByOperator() bool {
	_, isScheduled := s.LiveData()[s.RotatedWith]
	return isScheduled
}

// HasStoredData reports whether the record has anything to deliver.
func (s *Secret) HasStoredData() bool { return len(s.Record.Data) > 0 }

// LiveData is nil if the Secret does not exist.
func (s *Secret) LiveData() Data {
	if s.Live == nil {
		return nil
	}
	return s.Live.Data
}

// LiveValues returns what the Secret has under the keys that certlatch writes.
func (s *Secret) LiveValues() Data {
	values := maps.Clone(s.LiveData())
	maps.DeleteFunc(values, func(key string, _ []byte) bool { return s.Record.Data[key] == nil })
	return values
}

// Data returns what the Secret has, or will have once the plan so far is written. It is nil for nil.
func (s *Secret) Data() Data {
	switch {
	case s == nil:
		return nil
	case s.IsOurs() && s.HasStoredData():
		return s.Record.Data
	}
	return s.LiveData()
}

// Update changes stored values, and notes that the Secret's present ones are merely out of date.
func (s *Secret) Update(data Data) {
	record := s.Record
	if record.Data == nil {
		record.Data = Data{}
	}
	for key, value := range data {
		if s.Live != nil && !bytes.Equal(value, record.Data[key]) {
			record.Superseded = labels.Merge(record.Superseded, labels.Set{key: store.Fingerprint(s.Live.Data[key])})
		}
		record.Data[key] = value
	}
}

// IsLoadable reports whether pods may start on the Secret. A certificate that misses only what its
// staged successor brings, such as a new name, has to do: that successor waits for their restart.
func (s *Secret) IsLoadable(now time.Time) bool {
	return s.Outcome.Ready() ||
		(s.Staged && s.Outcome.Reason == v1alpha1.ReasonIssuerPending && now.Before(s.Outcome.Expiry))
}

// IsLost reports whether the Secret's material is lost.
func (s *Secret) IsLost() bool {
	return !s.Outcome.Ready() && s.Outcome.Reason == v1alpha1.ReasonMaterialLost
}
