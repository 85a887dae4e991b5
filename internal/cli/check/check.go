// Package check judges manifests as the controller would once they are applied, and writes a
// SecretSet for a database that has none. It needs no cluster.
package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/report"
)

const (
	reasonDuplicateObject = "DuplicateObject"
	reasonNotExamined     = "NotExamined"
)

// Result is the outcome of a check. Its JSON form is the output of certlatch check -o json.
type Result struct {
	// Sets and Databases count what was judged.
	Sets      int `json:"secretSets"`
	Databases int `json:"databases"`
	// Findings has the gravest first.
	Findings []report.Finding `json:"findings"`
}

// Check judges the input. It may be called once.
func (in *Input) Check(now time.Time) *Result {
	result := &Result{Findings: append([]report.Finding{}, in.findings...)}
	var all []*subject
	for _, name := range slices.Sorted(maps.Keys(in.namespaces)) {
		n := in.namespaces[name]
		subjects := n.subjects(false)
		all = append(all, subjects...)
		// Each set must know what the others write, before any can conclude that nobody writes a Secret.
		for _, it := range subjects {
			it.decide(now)
			in.noteProvisions(it)
		}
		for _, it := range subjects {
			result.Findings = append(result.Findings,
				slices.Concat(it.findings(), in.unknownContexts(it), in.checkOrder(it))...)
			for _, request := range share.Requests(it.Set) {
				result.Findings = append(result.Findings, in.checkRequest(it, request)...)
			}
			if it.set != nil {
				result.Sets++
			}
			if it.database != nil && (it.Fault == nil || it.Fault.Reason != v1alpha1.ReasonDuplicateDatabase) {
				result.Databases++
			}
		}
		result.Findings = append(result.Findings, n.checkClientConfigs(subjects)...)
	}
	for _, it := range all {
		result.Findings = append(result.Findings, in.checkTemplates(it)...)
	}
	for _, workload := range in.workloads {
		result.Findings = append(result.Findings, in.checkWorkload(workload)...)
	}
	slices.SortFunc(result.Findings, func(a, b report.Finding) int {
		byPlace := cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
		return cmp.Or(a.Severity.Compare(b.Severity), byPlace, cmp.Compare(a.Message, b.Message))
	})
	result.Findings = slices.Compact(result.Findings)
	return result
}

// WriteText prints the verdict, and then a line for each finding.
func (r *Result) WriteText(out io.Writer) error {
	bySeverity := map[report.Severity]int{}
	for _, f := range r.Findings {
		bySeverity[f.Severity]++
	}
	var counts []string
	for _, severity := range report.Severities {
		if n := bySeverity[severity]; n > 0 {
			counts = append(counts, report.Count(n, string(severity)))
		}
	}
	if !report.Any(r.Findings, report.Warning) {
		counts = slices.Insert(counts, 0, "Clean")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s (checked %s and %s)\n",
		strings.Join(counts, ", "), report.Count(r.Sets, "SecretSet"), report.Count(r.Databases, "database"))
	for _, f := range r.Findings {
		fmt.Fprintln(&text, f)
	}
	_, err := io.WriteString(out, text.String())
	return err
}
