package monitoring

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var (
	// metricRow is a row of the manual's table, with the metric's name and its labels.
	metricRow = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (?:gauge|counter) \\| ([^|]+) \\|")
	// notMetrics matches the parts of PromQL in which a word is not a metric's name.
	notMetrics = regexp.MustCompile(`\{[^}]*\}|\[[^\]]*\]|\w+ by \([^)]*\)|\w+\(|\b(?:and|or|unless)\b`)
	grouping   = regexp.MustCompile(` by \(([^)]*)\)`)
	word       = regexp.MustCompile(`\b[a-zA-Z_][\w:]*`)
)

func TestQueriesNameOnlyDocumentedMetricsAndLabels(t *testing.T) {
	g := NewWithT(t)
	labels := map[string][]string{}
	for _, row := range metricRow.FindAllStringSubmatch(ReadFile(manual), -1) {
		labels[row[1]] = word.FindAllString(row[2], -1)
	}
	queries := dashboardQueries(t)
	for _, alert := range alerts(t) {
		queries = append(queries, alert.Expr)
	}

	for _, query := range queries {
		metrics := word.FindAllString(notMetrics.ReplaceAllString(query, " "), -1)
		g.Expect(metrics).NotTo(BeEmpty(), "in %s", query)
		for _, metric := range metrics {
			g.Expect(labels).To(HaveKey(metric), "in %s", query)
			for _, by := range grouping.FindAllStringSubmatch(query, -1) {
				g.Expect(labels[metric]).To(ContainElements(strings.Split(by[1], ", ")), "in %s", query)
			}
		}
	}
}
