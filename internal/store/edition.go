package store

import (
	"time"

	"github.com/certlatch/certlatch/internal/reader"
)

// Edition is what a Secret or a trust bundle held for a time. A pod does not show what it has
// loaded, so that is worked out from when it started.
type Edition struct {
	// Since is a time by which it had been written. The first edition also stands for all before it.
	Since time.Time `json:"since"`
	// Keys has a digest of each value. That is "" for one that is not known.
	Keys map[string]string `json:"keys"`
	// Expiry is that of its certificate, or zero.
	Expiry time.Time `json:"expiry,omitzero"`
	// Unapplied is set while the operator has yet to show that it has set a new password of this
	// edition in the database. Applied is when it did.
	Unapplied bool      `json:"unapplied,omitempty"`
	Applied   time.Time `json:"applied,omitzero"`
}

// Copy is another set's copy of a Secret or of the trust bundle.
type Copy struct {
	Of        reader.Object `json:"of"`
	Namespace string        `json:"namespace"`
	Object    reader.Object `json:"object"`
}
