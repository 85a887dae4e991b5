package check

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// Verdict sums up a check.
type Verdict string

// The values of Verdict.
const (
	Clean Verdict = "Clean"
	// Incomplete means that there is no error or warning, but that something was not examined.
	Incomplete Verdict = "Incomplete"
	Faulty     Verdict = "Faulty"
)

// Result is the outcome of a check. Its JSON form is the output of certlatch check -o json.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Sets and Databases count what was judged.
	Sets      int `json:"secretSets"`
	Databases int `json:"databases"`
	// Findings has the gravest first.
	Findings []report.Finding `json:"findings"`
}

func verdictOn(findings []report.Finding) Verdict {
	switch {
	case report.Any(findings, report.Warning):
		return Faulty
	case slices.ContainsFunc(findings, isAboutUnseen):
		return Incomplete
	}
	return Clean
}

func isAboutUnseen(f report.Finding) bool {
	return f.Reason == reasonNotExamined || f.Reason == v1alpha1.ReasonWaitingForResource
}

// WriteText prints the verdict, and then a line for each finding.
func (r *Result) WriteText(out io.Writer) error {
	bySeverity := map[report.Severity]int{}
	for _, f := range r.Findings {
		bySeverity[f.Severity]++
	}
	var counts []string
	if r.Verdict != Faulty {
		counts = append(counts, string(r.Verdict))
	}
	for _, severity := range report.Severities {
		if n := bySeverity[severity]; n > 0 {
			counts = append(counts, report.Count(n, string(severity)))
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s (checked %s and %s)\n",
		strings.Join(counts, ", "), report.Count(r.Sets, "SecretSet"), report.Count(r.Databases, "database"))
	for _, f := range fold(r.Findings) {
		fmt.Fprintln(&text, f)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// maxAlike is the most things that get a line each when they were not examined for one cause.
const maxAlike = 5

// fold puts one line in place of many such. A repository may have hundreds of HelmReleases.
func fold(findings []report.Finding) (folded []report.Finding) {
	alike := map[string][]string{}
	for _, f := range findings {
		if what, cause, isGap := strings.Cut(f.Message, wasNotExamined); isGap {
			alike[cause] = append(alike[cause], what)
		}
	}
	told := map[string]bool{}
	for _, f := range findings {
		_, cause, _ := strings.Cut(f.Message, wasNotExamined)
		if all := alike[cause]; len(all) <= maxAlike {
			folded = append(folded, f)
		} else if !told[cause] {
			told[cause] = true
			f.Message = fmt.Sprintf("%s%s%s; the same goes for %d more, which --output json lists",
				all[0], wasNotExamined, cause, len(all)-1)
			folded = append(folded, f)
		}
	}
	return folded
}
