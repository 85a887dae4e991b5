package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const helmGuide = "docs/guides/helm.md"

var (
	realCharts     = os.Getenv("BITNAMI_CHARTS")
	databaseCharts = cmp.Or(realCharts, cluster.Path("test", "e2e", "testdata", "charts"))
)

// databaseChart is one of the guide's.
type databaseChart struct {
	chart, release, secret string
	keys                   []string
	pods                   int
}

// render renders it as Argo CD does, which cannot look anything up.
func (c databaseChart) render(ns namespace, flags ...string) string {
	return helm(kube, append([]string{"template", c.release, filepath.Join(databaseCharts, c.chart), "-n", ns.Name,
		"-f", cluster.Path("examples", "helm", c.chart+"-values.yaml")}, flags...)...)
}

func (c databaseChart) set() string { return ExampleFile("helm/" + c.chart + "-set") }

// runHelmGuide runs the guide's block that has a text.
func (ns namespace) runHelmGuide(text string) {
	GinkgoHelper()
	blocks := slices.DeleteFunc(CodeBlocks("sh", helmGuide), func(block string) bool { return !strings.Contains(block, text) })
	Expect(blocks).To(HaveLen(1))
	dir := GinkgoT().TempDir()
	ns.OK(os.MkdirAll(filepath.Join(dir, "examples", "helm"), 0o700))
	for _, name := range Submatches(`examples/(\S+)\.yaml`, blocks[0]) {
		ns.OK(os.WriteFile(filepath.Join(dir, "examples", name+".yaml"), []byte(ns.Localize(ExampleFile(name))), 0o600))
	}
	ns.RunShell(dir, blocks[0], "CHARTS="+databaseCharts)
}

func (ns namespace) keysOf(secret string) []string { return slices.Collect(maps.Keys(ns.Data(secret))) }

var _ = Describe("A database from a Helm chart", Label("helm"), func() {
	const drawsItsOwn = "--set=auth.existingSecret="
	postgresql := databaseChart{"postgresql", "accounts", "accounts-passwords", []string{"password", "postgres-password"}, 1}
	redis := databaseChart{"redis", "cache", "cache-password", []string{"redis-password"}, 2}
	var ns namespace
	BeforeEach(func() {
		requiresControllerManager()
		RequiresPrograms(GinkgoTB(), "helm")
		ns = gatedNamespace()
	})

	DescribeTable("starts as the guide says, and keeps its passwords", func(c databaseChart) {
		ns.runHelmGuide(c.chart + "-set.yaml")
		ns.EventuallySet(c.release).Should(BeReleased())
		Eventually(ns.pods).Should(HaveLen(c.pods))
		first := ns.Data(c.secret)
		Expect(ns.keysOf(c.secret)).To(ConsistOf(c.keys))
		Expect(first).To(HaveEach(HaveLen(32)))
		Expect(c.render(ns)).To(Equal(c.render(ns)))

		ns.runHelmGuide(c.chart + "-set.yaml")
		ns.deleteSecrets(c.secret)
		ns.EventuallyData(c.secret).Should(Equal(first))
		Expect(ns.StatefulSets()).To(HaveEach(HaveField("Generation", BeEquivalentTo(1))))
	}, Entry("PostgreSQL", postgresql), Entry("Redis", redis))

	DescribeTable("never gets a password that the chart draws", func(c databaseChart) {
		drawn := c.render(ns, drawsItsOwn)
		Expect(c.render(ns, drawsItsOwn)).NotTo(Equal(drawn))
		ns.Apply(drawn, c.set())
		ns.EventuallySet(c.release).Should(beHeld("OwnershipConflict", c.release))
		Eventually(ns.Events).Should(ContainElement(ContainSubstring("is held")))
		Expect(ns.pods()).To(BeEmpty())

		By("refusing it once certlatch's is there")
		ns.deleteSecrets(c.release)
		ns.EventuallySet(c.release).Should(BeReleased())
		Eventually(ns.pods).Should(HaveLen(c.pods))
		generated := ns.Data(c.release)
		Expect(generated).To(HaveEach(HaveLen(32)))
		Expect(ns.TryApply(c.render(ns, drawsItsOwn))).To(beRefused("certlatch"))
		Expect(ns.Data(c.release)).To(Equal(generated))
	}, Entry("PostgreSQL", postgresql), Entry("Redis", redis))

	It("goes on with the chart's Secret if it runs already, until that is adopted", func() {
		ns = plainNamespace()
		helm(kube, "install", "accounts", filepath.Join(databaseCharts, "postgresql"), "-n", ns.Name,
			"-f", cluster.Path("examples", "helm", "postgresql-values.yaml"), drawsItsOwn)
		Eventually(ns.StatefulSets).Should(ConsistOf(HaveField("Status.Replicas", BeEquivalentTo(1))))
		drawn := ns.Secret("accounts")
		ns.Apply(postgresql.set())
		ns.EventuallySet("accounts").Should(BeReleased())
		Expect(ns.Secret("accounts")).To(Equal(drawn))

		ns.runHelmGuide("kubectl annotate")
		ns.EventuallySecret("accounts").Should(And(HaveField("UID", Not(Equal(drawn.UID))), HaveField("Data", drawn.Data)))
		ns.EventuallySet("accounts").Should(BeReleased())
	})

	if realCharts == "" {
		return
	}
	DescribeTable("gets the keys that its chart would have drawn", func(chart, primary, values, secrets, labels string) {
		flags := []string{"template", "db", filepath.Join(realCharts, chart), "-n", ns.Name, "--set", "fullnameOverride=db," + values}
		var keys []string
		for key := range byName(helm(kube, flags...))["Secret/"+ns.Name+"/db"].Object["data"].(map[string]any) {
			keys = append(keys, key)
		}
		for _, value := range strings.Fields(secrets) {
			flags = append(flags, "--set", value+"=passwords")
		}
		for _, value := range strings.Fields(labels) {
			flags = append(flags, "--set", value+`.certlatch\.io/set=db`)
		}
		Expect(ReadFile(helmGuide)).To(ContainAll(strings.Fields(secrets + " " + labels)...))
		ns.Apply(helm(kube, flags...))
		ns.ApplySet("db", "database: {kind: StatefulSet, name: "+primary+"}, unlisted: Generate")
		ns.EventuallySet("db").Should(BeReleased())
		Expect(ns.keysOf("passwords")).To(ConsistOf(keys))
		Eventually(ns.StatefulSets).Should(HaveEach(HaveField("Status.Replicas", BeNumerically(">", 0))))
	},
		Entry(nil, "postgresql", "db-primary", "architecture=replication,auth.username=app,auth.database=app,metrics.enabled=true", "auth.existingSecret", "primary.podLabels readReplicas.podLabels"),
		Entry(nil, "mysql", "db", "architecture=standalone", "auth.existingSecret", "primary.podLabels"),
		Entry(nil, "mysql", "db-primary", "architecture=replication,auth.username=app,metrics.enabled=true", "auth.existingSecret", "primary.podLabels secondary.podLabels"),
		Entry(nil, "mariadb", "db-primary", "architecture=replication,auth.username=app,metrics.enabled=true", "auth.existingSecret", "primary.podLabels secondary.podLabels"),
		Entry(nil, "mongodb", "db", "useStatefulSet=true", "auth.existingSecret", "podLabels"),
		Entry(nil, "mongodb", "db", "architecture=replicaset,auth.usernames={a,b},auth.databases={a,b},metrics.enabled=true,metrics.username=m", "auth.existingSecret", "podLabels arbiter.podLabels"),
		Entry(nil, "redis", "db-node", "sentinel.enabled=true,metrics.enabled=true", "auth.existingSecret", "replica.podLabels"),
		Entry(nil, "valkey", "db-primary", "metrics.enabled=true", "auth.existingSecret", "primary.podLabels replica.podLabels"),
		Entry(nil, "rabbitmq", "db", "replicaCount=1", "auth.existingPasswordSecret auth.existingErlangSecret", "podLabels"),
	)
})
