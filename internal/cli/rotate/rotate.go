// Package rotate asks a SecretSet for new material by annotation, and follows the request.
package rotate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/reader"
)

const (
	// fieldManager does not begin with kubectl, whose fields Flux takes away.
	fieldManager = client.FieldOwner("certlatch-rotate")
	pollInterval = 500 * time.Millisecond
)

// Request is one of the annotations that ask for new material.
type Request struct {
	Set        client.ObjectKey
	Annotation string
	// Secrets are those that are to get new passwords.
	Secrets []string
	// Time makes the request differ from every earlier one.
	Time time.Time
}

func (r Request) value() string {
	value := r.Time.UTC().Format(time.RFC3339Nano)
	if len(r.Secrets) > 0 {
		value = strings.Join(r.Secrets, ",") + "@" + value
	}
	return value
}

// String says what is asked for.
func (r Request) String() string {
	switch r.Annotation {
	case v1alpha1.RotatePasswordsAnnotation:
		return "new passwords in " + strings.Join(r.Secrets, ", ")
	case v1alpha1.RenewAnnotation:
		return "new certificates"
	default:
		return "a rotation"
	}
}

// Send annotates the set, unless the request could have no effect or would repeat one.
func (r Request) Send(ctx context.Context, cluster client.Client) error {
	set := &v1alpha1.SecretSet{}
	if err := cluster.Get(ctx, r.Set, set); err != nil {
		return fmt.Errorf("reading SecretSet %s: %w", r.Set, err)
	}
	if err := r.check(set); err != nil {
		return fmt.Errorf("SecretSet %s %w", r.Set, err)
	}
	patch := client.MergeFrom(set.DeepCopy())
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, r.Annotation, r.value())
	return cluster.Patch(ctx, set, patch, fieldManager)
}

func (r Request) check(set *v1alpha1.SecretSet) error {
	var certificates, others []string
	for _, secret := range set.Status.Secrets {
		copied := slices.ContainsFunc(set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool {
			return string(e.Name) == secret.Name && e.From != nil
		})
		switch {
		case secret.Owner != v1alpha1.OwnerCertlatch || copied:
		case secret.Expiry != nil:
			certificates = append(certificates, secret.Name)
		default:
			others = append(others, secret.Name)
		}
	}
	for _, name := range r.Secrets {
		if !slices.Contains(others, name) {
			return fmt.Errorf("generates no password in a Secret %q; "+
				"name one that certlatch status shows as its own, or change the password at its source", name)
		}
	}
	switch rotation := set.Status.Rotation; {
	case len(r.Secrets) > 0 && set.Spec.Database == nil:
		return errors.New("has no database whose operator could apply a new password; " +
			"deliver the Secret with from, and change it at its source")
	case len(r.Secrets) > 0:
		return r.checkPasswords(set)
	case len(certificates) == 0:
		return errors.New("has issued no certificate; " +
			"see certlatch status, and renew those that others write at their source")
	case rotation != nil && r.Annotation == v1alpha1.RotateAnnotation:
		return fmt.Errorf("is changing its CA already, and is at the step %s; "+
			"follow that with certlatch status", rotation.Step)
	}
	return nil
}

func (r Request) checkPasswords(set *v1alpha1.SecretSet) error {
	for _, secret := range set.Status.Secrets {
		if slices.Contains(r.Secrets, secret.Name) && secret.PasswordObstacle != "" {
			return fmt.Errorf("keeps the passwords of Secret %s, because %s", secret.Name, secret.PasswordObstacle)
		}
		if slices.Contains(r.Secrets, secret.Name) && len(secret.RotatablePasswords) == 0 {
			return fmt.Errorf("has no password in Secret %s that an operator would change in the running database; "+
				"to change one yourself, put it in another Secret, name that in the entry's from, "+
				"set it in the database, and give the override that certlatch status shows", secret.Name)
		}
	}
	return nil
}

// Follow calls show with each new reason to wait, until the request has been met and the pods have
// restarted. It waits for an API server that does not answer, and returns what could not be confirmed.
func (r Request) Follow(ctx context.Context, cluster client.Reader, show func(string)) (string, error) {
	set := &v1alpha1.SecretSet{}
	var taken bool
	var shown string
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var pending string
		switch err := cluster.Get(ctx, r.Set, set); {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err), ctx.Err() != nil:
			return false, err
		case err != nil:
			pending = err.Error()
		case meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled):
			return false, fmt.Errorf("SecretSet %s is stalled, and waiting will not help; see certlatch status", r.Set)
		case taken || r.status(set).Value == r.value():
			taken = true
			pending = r.pending(set)
		case set.Annotations[r.Annotation] != r.value():
			return false, fmt.Errorf("someone changed the annotation %s before the request was seen to be taken; "+
				"if git sets it, make the request there", r.Annotation)
		default:
			pending = "the controller has yet to take the request; if this lasts, see certlatch status"
		}
		if pending != "" && pending != shown {
			shown = pending
			show(pending)
		}
		return pending == "", nil
	})
	if ctx.Err() != nil && err != nil {
		return "", errors.New("stopped waiting; the request stands, and certlatch status shows how far it is")
	}
	return r.unconfirmed(set), err
}

// unconfirmed says why what was asked for is not known to be in use, or is "".
func (r Request) unconfirmed(set *v1alpha1.SecretSet) string {
	if len(r.Secrets) > 0 {
		return r.readerOfPasswords(set, func(v1alpha1.ReaderState) bool { return true })
	}
	if inUse := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionInUse); inUse != nil &&
		inUse.Status != metav1.ConditionTrue {
		return inUse.Message
	}
	return ""
}

// readerOfPasswords returns the message of a reader in some state that lacks the new passwords, or "".
func (r Request) readerOfPasswords(set *v1alpha1.SecretSet, counts func(v1alpha1.ReaderState) bool) string {
	for _, behind := range set.Status.Readers {
		reads := func(secret string) bool { return slices.Contains(behind.Objects, string(reader.Secret(secret))) }
		if counts(behind.State) && slices.ContainsFunc(r.Secrets, reads) {
			return behind.Message
		}
	}
	return ""
}

func (r Request) status(set *v1alpha1.SecretSet) v1alpha1.RequestStatus {
	for _, request := range set.Status.Requests {
		if request.Annotation == r.Annotation {
			return request
		}
	}
	return v1alpha1.RequestStatus{}
}

// pending says what a request that was taken still waits for, or is "".
func (r Request) pending(set *v1alpha1.SecretSet) string {
	certificates := len(r.Secrets) == 0
	if rotation := set.Status.Rotation; certificates && rotation != nil {
		return string(rotation.Step) + ": " + rotation.Message
	}
	for _, secret := range set.Status.Secrets {
		requested := certificates || slices.Contains(r.Secrets, secret.Name)
		if requested && slices.Contains(r.status(set).Due, secret.Name) {
			return cmp.Or(secret.Message, "Secret "+secret.Name+" is next")
		}
	}
	// Waiting does not help a reader that needs a person.
	if !certificates {
		return r.readerOfPasswords(set, func(state v1alpha1.ReaderState) bool { return state != v1alpha1.ReaderBehind })
	}
	if inUse := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionInUse); inUse != nil &&
		inUse.Status == metav1.ConditionFalse && inUse.Reason != v1alpha1.ReasonReadersBehind {
		return inUse.Message
	}
	return ""
}
