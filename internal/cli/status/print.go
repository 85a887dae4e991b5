package status

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// WriteText prints the report for a person: each verdict, then its Secrets, then what to do.
func (r *Report) WriteText(out io.Writer, now time.Time) error {
	blocks := make([]string, len(r.Items))
	for n, i := range r.Items {
		blocks[n] = i.text(now)
	}
	if len(blocks) == 0 {
		blocks = []string{r.emptyText() + "\n"}
	}
	_, err := io.WriteString(out, strings.Join(blocks, "\n"))
	return err
}

func (r *Report) emptyText() string {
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
	var text, notes strings.Builder
	text.WriteString(report.Printable(i.headline()) + "\n")
	if len(i.Secrets) == 0 {
		return text.String()
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for _, cell := range cells {
			_, _ = fmt.Fprint(table, "\t", report.Printable(cell))
		}
		_, _ = fmt.Fprintln(table)
	}
	row("SECRET", "ROLE", "OWNER", "STATE", "REASON", "EXPIRES")
	for _, secret := range i.Secrets {
		row(secret.Name, string(secret.Role), string(secret.Owner), string(secret.State), secret.Reason, timeLeft(secret, now))
		if secret.Message != "" {
			notes.WriteString("  - " + report.Printable(secret.Message) + "\n")
		}
	}
	if f := i.Freeze; f != nil {
		fmt.Fprintf(&notes, "  - Its Secrets are frozen until it is ready, or %s at the latest (override token %s)\n",
			f.Until.UTC().Format(time.RFC3339), report.Printable(f.OverrideToken))
	}
	if r := i.Rotation; r != nil {
		notes.WriteString(report.Printable(fmt.Sprintf("  - Rotation, step %s for %s: %s", r.Step, duration.HumanDuration(now.Sub(r.Since.Time)), r.Message)) + "\n")
	}
	if c := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionInUse); c != nil {
		notes.WriteString(report.Printable(fmt.Sprintf("  - InUse is %s: %s", c.Status, c.Message)) + "\n")
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return text.String() + notes.String()
}

func timeLeft(secret v1alpha1.SecretStatus, now time.Time) string {
	switch {
	case secret.Expiry == nil:
		return "-"
	case secret.Expiry.After(now):
		return "in " + duration.HumanDuration(secret.Expiry.Sub(now))
	default:
		return duration.HumanDuration(now.Sub(secret.Expiry.Time)) + " ago"
	}
}

func writeProgress(out io.Writer, elapsed time.Duration, line string) {
	_, _ = fmt.Fprintf(out, "%5s  %s\n", elapsed.Round(time.Second), report.Printable(line))
}
