package state

import (
	"crypto"
	"errors"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/pki"
)

// ErrPending is the error of a Generator that cannot supply something yet.
var ErrPending = errors.New("it is being generated")

// Generator makes a plan's new material. Any method may fail with ErrPending.
type Generator interface {
	// Value makes a password, a key file or an encryption key for a Secret.
	Value(secret string, key credentials.Key) ([]byte, error)
	// PrivateKey makes a key. It may return the same one each time that it is asked the same.
	PrivateKey(KeyRequest) (crypto.Signer, error)
	// Keystore encodes a keystore, whose salt is random.
	Keystore(file keystore.File, content keystore.Content, password string, now time.Time) ([]byte, error)
}

// KeyRequest asks for a private key.
type KeyRequest struct {
	// Secret is "" for the built-in CA.
	Secret string
	IsCA   bool
	// Replaces is a fingerprint of the present key, so that no renewal is asked the same as the last.
	Replaces string
	Spec     pki.KeySpec
}

// Random is the Generator that makes everything at once, however long that takes.
type Random struct{}

// Value implements Generator.
func (Random) Value(_ string, key credentials.Key) ([]byte, error) { return key.Generate() }

// PrivateKey implements Generator.
func (Random) PrivateKey(request KeyRequest) (crypto.Signer, error) { return request.Spec.Generate() }

// Keystore implements Generator.
func (Random) Keystore(s keystore.File, content keystore.Content, password string, now time.Time) ([]byte, error) {
	return s.Build(content, password, now)
}

// DryRun is the Generator that makes nothing. A plan made with it says what would be generated.
type DryRun struct{}

// Value implements Generator.
func (DryRun) Value(string, credentials.Key) ([]byte, error) { return nil, ErrPending }

// PrivateKey implements Generator.
func (DryRun) PrivateKey(KeyRequest) (crypto.Signer, error) { return nil, ErrPending }

// Keystore implements Generator.
func (DryRun) Keystore(keystore.File, keystore.Content, string, time.Time) ([]byte, error) {
	return nil, ErrPending
}

const retryFailureAfter = time.Minute

// ReportUnmade takes the error of making material, and returns the outcome for its Secret.
func (e *Effects) ReportUnmade(err error, now time.Time) Outcome {
	if errors.Is(err, ErrPending) {
		e.Generating = true
		return Waiting(v1alpha1.ReasonIssuerPending, "%s", ErrPending)
	}
	return e.ReportFailure(err.Error()+"; correct what it is asked for", now)
}

// ReportFailure counts a failure to make material, and has that tried again in a while.
func (e *Effects) ReportFailure(why string, now time.Time) Outcome {
	e.Failures++
	e.RecheckAt(now.Add(retryFailureAfter))
	return NotIssued(why)
}

// NotIssued is the outcome for material that could not be made.
func NotIssued(why string) Outcome {
	return Faulty(v1alpha1.ReasonIssuerFailed, "it could not be issued: %s", why)
}
