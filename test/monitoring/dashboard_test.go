package monitoring

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// labelValues is Grafana's own query for the choices of a variable.
var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// dashboardQueries returns the PromQL that Grafana sends with the namespace shop selected.
func dashboardQueries(t *testing.T) (queries []string) {
	g := NewWithT(t)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	g.Expect(json.Unmarshal([]byte(ReadFile(folder+"dashboard.json")), &dashboard)).To(Succeed())
	g.Expect(dashboard.Panels).NotTo(BeEmpty())

	variables := strings.NewReplacer("$namespace", "shop", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		g.Expect(panel.Targets).NotTo(BeEmpty(), "panel %q has no query", panel.Title)
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			g.Expect(variable.Query).To(MatchRegexp(labelValues.String()))
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, "group by ($2) ($1)"))
		}
	}
	return queries
}

func TestEveryDashboardQueryParsesAndFindsItsSeries(t *testing.T) {
	type object = map[string]any
	var checks []object
	for _, query := range dashboardQueries(t) {
		// The fallback would hide a query that matches nothing.
		query = strings.TrimSuffix(query, " or vector(0)")
		checks = append(checks, object{
			"expr": "group(" + query + ")", "eval_time": "10m", "exp_samples": []object{{"labels": "{}", "value": 1}},
		})
	}
	promtool(t, "test", "rules", temporaryYAML(t, object{"tests": []object{{
		"interval": "1m", "input_series": decode[[]object](t, ReadFile("test/monitoring/testdata/series.yaml")), "promql_expr_test": checks,
	}}}))
}
