package monitoring

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var scenarios = []string{"testdata/minutes.yaml", "testdata/hours.yaml", "testdata/days.yaml", "testdata/rotation.yaml"}

type alert struct {
	Name   string `json:"alert"`
	Expr   string
	Labels struct{ Severity string }
}

func alerts(t *testing.T) (all []alert) {
	for _, group := range decode[struct{ Groups []struct{ Rules []alert } }](t, ReadFile(folder+"alerts.yaml")).Groups {
		all = append(all, group.Rules...)
	}
	NewWithT(t).Expect(all).NotTo(BeEmpty())
	return all
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, "check", "rules", cluster.Path(folder, "alerts.yaml"))
	promtool(t, append([]string{"test", "rules"}, scenarios...)...)
}

func TestEveryAlertIsShownFiringAndQuiet(t *testing.T) {
	type check struct {
		Alert    string     `json:"alertname"`
		Expected []struct{} `json:"exp_alerts"`
	}
	type scenario struct {
		Checks []check `json:"alert_rule_test"`
	}
	var names, firing, quiet []string
	for _, file := range scenarios {
		for _, scenario := range decode[struct{ Tests []scenario }](t, ReadFile("test/monitoring", file)).Tests {
			for _, check := range scenario.Checks {
				if len(check.Expected) > 0 {
					firing = append(firing, check.Alert)
				} else {
					quiet = append(quiet, check.Alert)
				}
			}
		}
	}
	for _, alert := range alerts(t) {
		names = append(names, alert.Name)
	}
	g := NewWithT(t)
	g.Expect(firing).To(ContainElements(names))
	g.Expect(quiet).To(ContainElements(names))
	// promtool takes a misspelt name for a quiet alert.
	g.Expect(quiet).To(HaveEach(BeElementOf(names)))
}

func TestEveryAlertIsInTheManual(t *testing.T) {
	for _, alert := range alerts(t) {
		NewWithT(t).Expect(ReadFile(manual)).To(ContainSubstring("| `%s` | %s |", alert.Name, alert.Labels.Severity))
	}
}
