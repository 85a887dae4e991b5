// Package status gathers and prints what each database waits for.
package status

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/profile"
)

// Report is the status of a namespace, or of all. Its JSON form is the output of certlatch status -o json.
type Report struct {
	// Namespace is "" for all.
	Namespace string `json:"namespace,omitempty"`
	Items     []item `json:"items"`

	// time is when it was read.
	time time.Time
}

// item is a SecretSet, or a database that has none.
type item struct {
	Namespace string  `json:"namespace"`
	Set       string  `json:"set,omitempty"`
	Database  string  `json:"database,omitempty"`
	Verdict   verdict `json:"verdict"`
	Reason    string  `json:"reason,omitempty"`
	Message   string  `json:"message,omitempty"`

	Conditions []metav1.Condition       `json:"conditions,omitempty"`
	Secrets    []v1alpha1.SecretStatus  `json:"secrets,omitempty"`
	Freeze     *v1alpha1.FreezeStatus   `json:"freeze,omitempty"`
	Rotation   *v1alpha1.RotationStatus `json:"rotation,omitempty"`
	Circles    []order.Circle           `json:"circles,omitempty"`
	// Readers and Unexamined, which says why some may be missing, are filled in by AddReaders.
	Readers    []readerRow `json:"readers,omitempty"`
	Unexamined []string    `json:"unexamined,omitempty"`

	// set is nil for a database that has none.
	set *v1alpha1.SecretSet
}

type verdict string

const (
	// pending means that the controller has not seen the present spec.
	pending verdict = "Pending"
	stalled verdict = "Stalled"
	held    verdict = "Held"
	// notReady means that a Secret is not right, and that no database is being held for it.
	notReady verdict = "NotReady"
	// noDatabase means that the Secrets are right and the database has not arrived.
	noDatabase verdict = "NoDatabase"
	released   verdict = "Released"
	// ready means that the Secrets are right and there is nothing to release.
	ready verdict = "Ready"
)

func (i item) done() bool { return i.Verdict == released || i.Verdict == ready }

func (i item) title() string {
	switch {
	case i.Set == "":
		return i.Database
	case i.Database == "":
		return "SecretSet " + i.Set
	default:
		return fmt.Sprintf("%s (SecretSet %s)", i.Database, i.Set)
	}
}

func fromSet(set *v1alpha1.SecretSet) item {
	i := item{
		Namespace: set.Namespace, Set: set.Name, Database: profile.Of(set).String(),
		Conditions: set.Status.Conditions,
		Secrets:    set.Status.Secrets, Freeze: set.Status.Freeze, Rotation: set.Status.Rotation, set: set,
	}
	secrets := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionReady)
	release := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionReleased)
	because := func(v verdict, c *metav1.Condition) item {
		i.Verdict = v
		i.Reason, i.Message = c.Reason, c.Message
		return i
	}
	isHeld := release != nil && release.Status == metav1.ConditionFalse &&
		release.Reason != v1alpha1.ReasonDatabaseNotFound
	switch {
	case secrets == nil || set.Status.ObservedGeneration != set.Generation:
		const unseen = "the controller has not seen this spec yet; if this lasts, check that it is running"
		return because(pending, &metav1.Condition{Message: unseen})
	case meta.IsStatusConditionTrue(i.Conditions, v1alpha1.ConditionStalled):
		return because(stalled, secrets)
	case secrets.Status != metav1.ConditionTrue && isHeld:
		return because(held, secrets)
	case secrets.Status != metav1.ConditionTrue:
		return because(notReady, secrets)
	case release == nil:
		return because(ready, secrets)
	case isHeld:
		return because(held, release)
	case release.Status == metav1.ConditionFalse:
		return because(noDatabase, release)
	case release.Status == metav1.ConditionTrue:
		return because(released, release)
	default:
		return because(ready, release)
	}
}

// fromReleased is for a database that has no set, and that the gate lets through.
func fromReleased(db *profile.Database) item {
	const message = "it has no SecretSet, so its Secrets are not looked after"
	return item{Namespace: db.Resource.GetNamespace(), Database: db.String(), Verdict: released, Message: message}
}

// fromHeld is for a database that is held for want of a set.
func fromHeld(db *profile.Database, circles []order.Circle) item {
	i := item{Namespace: db.Resource.GetNamespace(), Database: db.String(), Verdict: held, Circles: circles}
	kind := db.Profile.Kind
	if !db.Profile.IsDefaultOfKind() {
		kind += ", group: " + db.Profile.Group
	}
	fix := fmt.Sprintf("with spec.database {kind: %s, name: %s}, or add %s to the Namespace's annotation %s",
		kind, db.Resource.GetName(), db, v1alpha1.SkipAnnotation)
	switch {
	case len(circles) == 0:
		i.Message = "no SecretSet names it; apply one " + fix
	case circles[0].Certain:
		i.Reason, i.Message = order.Reason, "its SecretSet is in git, but is ordered after it"
	default:
		i.Message = "no SecretSet names it. One in git may be ordered after it; if git has none, commit one " + fix
	}
	return i
}
