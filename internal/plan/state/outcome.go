package state

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Outcome is what status is to say of one Secret. The zero value has nothing to report.
type Outcome struct {
	// State is "" for a Secret that the database can use, perhaps with a warning.
	State           v1alpha1.SecretState
	Reason, Message string
	// Token, if set, overrides the objection.
	Token  string
	Expiry time.Time
	// MissingKeys is that of the finding that Message gives.
	MissingKeys bool
}

// Waiting is the outcome for a Secret that is not there yet.
func Waiting(reason, format string, args ...any) Outcome {
	return Outcome{State: v1alpha1.SecretWaiting, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Faulty is the outcome for a Secret that somebody must put right.
func Faulty(reason, format string, args ...any) Outcome {
	return Outcome{State: v1alpha1.SecretFaulty, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Warning is the outcome for a Secret that the database can use nonetheless.
func Warning(reason, format string, args ...any) Outcome {
	return Outcome{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Ready reports whether the database can use the Secret.
func (o Outcome) Ready() bool { return o.State == "" }

// AwaitsPod reports whether the Secret is absent until the database is let through.
func (o Outcome) AwaitsPod() bool { return o.Reason == v1alpha1.ReasonWaitingForPod }

// Objects reports whether there is anything to report, even a warning.
func (o Outcome) Objects() bool { return o.Reason != "" }

// AsWarning is for what went wrong beside a value that is still delivered, and judged by itself.
func (o Outcome) AsWarning() Outcome {
	o.State = ""
	return o
}

// Prefixed puts text before the message.
func (o Outcome) Prefixed(text string) Outcome {
	o.Message = text + o.Message
	return o
}

// For notes the finding that the message gives.
func (o Outcome) For(f *finding.Finding) Outcome {
	o.MissingKeys = f.MissingKeys
	return o
}

// And joins the outcome of providing a Secret with the verdict on what it has.
func (o Outcome) And(content Outcome) Outcome {
	if !o.Objects() {
		return content
	}
	o.Expiry = content.Expiry
	if o.Ready() && !content.Ready() {
		o.State = content.State
		o.Message = content.Message + ". Also, " + o.Message
		o.MissingKeys = o.MissingKeys || content.MissingKeys
		if o.Reason == v1alpha1.ReasonIssuerPending {
			o.State = v1alpha1.SecretWaiting
		}
	}
	return o
}

// Weigh returns the outcome of the first finding that counts. A likely mistake is only a warning
// on a database that runs with it.
func (s *Snapshot) Weigh(entry *Entry, findings ...*finding.Finding) (outcome Outcome) {
	for _, f := range findings {
		switch {
		case f.Pending:
			return Waiting(v1alpha1.ReasonIssuerPending, "%s", f)
		case entry.Waives(f):
		case f.Waiver == "" || !s.Presence.Runs:
			return Faulty(v1alpha1.ReasonInvalidSecret, "%s", f).For(f)
		case !outcome.Objects():
			outcome = Warning(v1alpha1.ReasonInvalidSecret, "%s", f)
		}
	}
	return outcome
}

// MaxMessage keeps a message within what the API server takes for a condition.
const MaxMessage = 4000

// Printable makes a message fit for status. It may quote other people's text, of any kind and length.
func Printable(message string) string {
	return report.Printable(fmt.Sprintf("%.*s", MaxMessage, message))
}

// Condition returns a condition with a Printable message.
func Condition(kind string, status metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
	message := Printable(fmt.Sprintf(format, args...))
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

// Timestamp is how messages give a time.
func Timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
