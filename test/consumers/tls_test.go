package consumers

import (
	"os"
	"regexp"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// stricter returns what docs/reference/checks.md admits to holding although every consumer accepts it.
func stricter(t *testing.T) map[string]bool {
	page, err := os.ReadFile(cluster.Path("docs", "reference/checks.md"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	section := regexp.MustCompile(`(?s)\n## Where certlatch is stricter\n.*?\n## `).Find(page)
	cases := map[string]bool{}
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \| [^|]+\. \|$`).FindAllSubmatch(section, -1) {
		cases[string(row[1])] = true
	}
	return cases
}

func TestStricterCasesAreSamples(t *testing.T) {
	cases := stricter(t)
	for _, sample := range testpki.Samples() {
		delete(cases, sample.Name)
	}
	for _, sample := range testpki.KeyFiles() {
		delete(cases, sample.Name)
	}
	NewWithT(t).Expect(cases).To(BeEmpty())
}

// outcome is what certlatch and one consumer make of a Secret.
type outcome struct {
	fault     string
	rejection error
}

func TestTLS(t *testing.T) {
	RequiresPrograms(t, "openssl", "mongod", "initdb")
	t.Parallel()
	samples, excused := testpki.Samples(), stricter(t)
	consumers := []consumer{openSSL(t), startMongod(t, samples[0].Data), startPostgres(t, samples[0].Data), goTLS()}

	for _, sample := range samples {
		t.Run(sample.Name, func(t *testing.T) {
			var running sync.WaitGroup
			outcomes := make([]outcome, len(consumers))
			for i, c := range consumers {
				running.Go(func() {
					outcomes[i] = outcome{fault(sample.Data, c.want), c.try(t.Context(), sample.Data)}
					if repaired, repairs := pki.Repair(sample.Data, c.want); len(repairs) > 0 {
						if fault, err := fault(repaired, c.want), c.try(t.Context(), repaired); fault != "" || err != nil {
							t.Errorf("after %q, certlatch finds %q, and %s says: %v", repairs, fault, c.name, err)
						}
					}
				})
			}
			running.Wait()

			var held, rejected bool
			for i, o := range outcomes {
				if o.fault == "" && o.rejection != nil {
					t.Errorf("certlatch passes it, but %s rejects it: %v", consumers[i].name, o.rejection)
				}
				held, rejected = held || o.fault != "", rejected || o.rejection != nil
			}
			if needless := held && !rejected; needless != excused[sample.Name] {
				t.Errorf("held: %v; rejected by a consumer: %v; listed as stricter in docs/reference/checks.md: %v", held, rejected, excused[sample.Name])
			}
		})
	}
}
