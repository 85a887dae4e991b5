package status

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// WriteText prints the report for a person: each verdict, then its Secrets, then what to do.
func (r *Report) WriteText(out io.Writer) error {
	blocks := make([]string, len(r.Items))
	for n, i := range r.Items {
		blocks[n] = r.prefix(i) + i.text(r.time)
	}
	if len(blocks) == 0 {
		blocks = []string{r.emptyText() + "\n"}
	}
	_, err := io.WriteString(out, strings.Join(blocks, "\n"))
	return err
}

// prefix begins an item's headline.
func (r *Report) prefix(i item) string {
	if r.Namespace == i.Namespace {
		return ""
	}
	return i.Namespace + ": "
}

func (r *Report) emptyText() string {
	if r.Namespace == "" {
		return "No namespace has a SecretSet or a gated database."
	}
	return "Namespace " + r.Namespace + " has no SecretSet and no gated database."
}

// headline gives the verdict, with its message unless a Secret's own says the same.
func (i item) headline() string {
	line := fmt.Sprintf("%s: %s", i.title(), i.Verdict)
	repeats := slices.ContainsFunc(i.Secrets, func(s v1alpha1.SecretStatus) bool {
		return s.Message != "" && strings.HasPrefix(i.Message, s.Message)
	})
	switch {
	case i.Reason == v1alpha1.ReasonReleased || i.Reason == v1alpha1.ReasonSecretsReady:
		return line
	case repeats:
		return line + " (" + i.Reason + ")"
	case i.Reason == "":
		return line + ": " + i.Message
	default:
		return line + " (" + i.Reason + "): " + i.Message
	}
}

func (i item) text(now time.Time) string {
	text := report.Printable(i.headline()) + "\n"
	// The empty first column indents the table.
	rows := [][]string{{"", "SECRET", "ROLE", "OWNER", "STATE", "REASON", "EXPIRES"}}
	var notes []string
	for _, s := range i.Secrets {
		rows = append(rows,
			[]string{"", s.Name, string(s.Role), string(s.Owner), string(s.State), s.Reason, timeLeft(s.Expiry, now)})
		if s.Message != "" {
			notes = append(notes, s.Message)
		}
	}
	if len(i.Secrets) > 0 {
		text += report.Table(rows)
	}
	text += i.readerTable(now)
	for _, note := range slices.Concat(notes, i.obstacles(), i.stages(now), i.readerNotes()) {
		text += "  - " + report.Printable(note) + "\n"
	}
	return text
}

// obstacles tells what is amiss besides the Secrets.
func (i item) obstacles() (notes []string) {
	for _, circle := range i.Circles {
		notes = append(notes, circle.Message)
	}
	if c := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionPublished); c != nil &&
		c.Status != metav1.ConditionTrue {
		notes = append(notes, fmt.Sprintf("The trust bundle is not published (%s): %s", c.Reason, c.Message))
	}
	return notes
}

// stages tells how far the first start, a rotation and a rollout have come.
func (i item) stages(now time.Time) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if f := i.Freeze; f != nil {
		note("Its Secrets are frozen until it is ready, or %s at the latest (override token %s)",
			f.Until.UTC().Format(time.RFC3339), f.OverrideToken)
	}
	if r := i.Rotation; r != nil {
		note("Rotation, step %s for %s: %s", r.Step, duration.HumanDuration(now.Sub(r.Since.Time)), r.Message)
	}
	if c := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionInUse); c != nil {
		note("InUse is %s: %s", c.Status, c.Message)
	}
	return notes
}

func timeLeft(expiry *metav1.Time, now time.Time) string {
	switch {
	case expiry == nil:
		return "-"
	case expiry.After(now):
		return "in " + duration.HumanDuration(expiry.Sub(now))
	default:
		return duration.HumanDuration(now.Sub(expiry.Time)) + " ago"
	}
}
