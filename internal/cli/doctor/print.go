package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/certlatch/certlatch/internal/report"
)

// WriteText prints the verdict, then each database with its findings, then the other findings.
func (r *Report) WriteText(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Namespace %s: %s\n", r.Namespace, r.summary())
	block := func(title string, findings []report.Finding) {
		fmt.Fprintf(&text, "\n%s\n", report.Printable(title))
		for _, f := range findings {
			fmt.Fprintf(&text, "  %s\n", f)
			for line := range strings.Lines(f.Snippet) {
				text.WriteString("    " + line)
			}
		}
	}
	for _, it := range r.Items {
		block(it.headline(), it.Findings)
	}
	if len(r.Findings) > 0 {
		block("In the cluster:", r.Findings)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *Report) summary() string {
	var all []report.Finding
	for _, it := range r.Items {
		all = append(all, it.Findings...)
	}
	var reasons []string
	warnings := 0
	for _, f := range append(all, r.Findings...) {
		if f.Severity == report.Error {
			reasons = append(reasons, f.Reason)
		}
		if f.Severity == report.Warning {
			warnings++
		}
	}
	switch {
	case r.Verdict == Faulty:
		return report.Printable(fmt.Sprintf("%s (%s)", r.Verdict, strings.Join(distinct(reasons), ", ")))
	case r.Verdict == Incomplete:
		return string(r.Verdict) + " (no fault in what could be examined)"
	case warnings > 0:
		return fmt.Sprintf("%s (no error, but %s)", r.Verdict, report.Count(warnings, "warning"))
	case len(r.Items) == 0:
		return string(r.Verdict) + " (it has no database and no SecretSet)"
	}
	return string(r.Verdict)
}

var (
	stateWords = map[state]string{
		absent: "does not exist", held: "is held by the gate", blocked: "is not starting",
		starting: "is starting", running: "is running", "": "was not examined",
	}
	secretsWords = map[secretsVerdict]string{
		secretsFine: "are fine", secretsNotReady: "are not ready", secretsUnknown: "were not examined",
	}
)

func (it item) headline() string {
	secrets := secretsWords[it.Secrets]
	switch {
	case it.Database == "":
		return fmt.Sprintf("SecretSet %s: its Secrets %s.", it.Set, secrets)
	case it.Set == "":
		return fmt.Sprintf("%s %s. Its Secrets %s.", it.Database, stateWords[it.State], secrets)
	}
	return fmt.Sprintf("%s (SecretSet %s) %s. Its Secrets %s.", it.Database, it.Set, stateWords[it.State], secrets)
}
