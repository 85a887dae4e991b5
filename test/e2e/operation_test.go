package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// replica is a controller that was started as the Deployment starts it.
type replica struct {
	*cluster.Process
	probes, metrics string
}

func startReplica() replica {
	GinkgoHelper()
	probes, metrics := "127.0.0.1:"+must.Get(cluster.FreePort(ctx)), "127.0.0.1:"+must.Get(cluster.FreePort(ctx))
	process := must.Get(kube.RunController(ctx, "--leader-elect", "--health-probe-bind-address="+probes, "--metrics-bind-address="+metrics))
	DeferCleanup(process.Stop)
	r := replica{process, "http://" + probes, "https://" + metrics + "/metrics"}
	Eventually(get(r.probes+"/healthz", "")).Should(HavePrefix("200"))
	Eventually(get(r.probes+"/readyz", "")).Should(HavePrefix("200"))
	return r
}

// get returns a request whose answer is the status code and the body.
func get(url, token string) func() (string, error) {
	// The metrics endpoint signs its own certificate.
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	return func() (string, error) {
		request := must.Get(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := web.Do(request)
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return fmt.Sprintf("%d\n%s", response.StatusCode, body), err
	}
}

var _ = Describe("In operation", func() {
	var ns namespace
	BeforeEach(func() {
		stopController()
		ns = gatedNamespace()
		DeferCleanup(func() error { return client.IgnoreNotFound(kube.Client.Delete(ctx, lease())) })
	})
	token := func(account string) string {
		ns.kubectl("create", "serviceaccount", account)
		return strings.TrimSpace(ns.kubectl("create", "token", account))
	}
	readerToken := func() string {
		ns.kubectl("create", "clusterrolebinding", ns.Name, "--clusterrole=certlatch-metrics-reader", "--serviceaccount="+ns.Name+":prometheus")
		return token("prometheus")
	}

	It("has one of two replicas act, and the other take over", func() {
		holder := func() string {
			held := lease()
			Expect(client.IgnoreNotFound(kube.Client.Get(ctx, client.ObjectKeyFromObject(held), held))).To(Succeed())
			return ptr.Deref(held.Spec.HolderIdentity, "")
		}
		leader := startReplica()
		Eventually(holder).ShouldNot(BeEmpty())
		first, standby, reader := holder(), startReplica(), readerToken()
		ns.runSet("app", appPassword)
		Eventually(get(leader.metrics, reader)).Should(ContainSubstring("certlatch_secretset_ready"))
		Eventually(get(standby.metrics, reader)).Should(And(ContainSubstring(`leader_election_master_status{name="certlatch"} 0`), Not(ContainSubstring("certlatch_"))))

		password := ns.Data("app")
		Expect(leader.OS.Signal(syscall.SIGTERM)).To(Succeed())
		Eventually(holder).ShouldNot(BeElementOf(first, ""))
		ns.deleteSecrets("app")
		ns.EventuallyData("app").Should(Equal(password))
	})

	It("serves metrics to those who may read them, and talks to nothing but the API server", func() {
		r := startReplica()
		Eventually(get(r.metrics, "")).Should(HavePrefix("401"))
		Expect(get(r.metrics, token("stranger"))()).To(HavePrefix("403"))

		ns.addVolume("mongod-data-carts-rs0-0")
		ns.applyDatabase("orders", "carts")
		ns.ApplySet("carts", strings.ReplaceAll(generateAll, "orders", "carts"))
		ns.applyDatabase("name: rs0", "name: größe")
		ns.ApplySet("orders", generateAll)
		ns.runSet("app", "secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [app]}}]")
		Expect(newSafe().export(ns, "app")).To(exitWith(0))
		requiresControllerManager()
		ns.putSecret("theirs", data{"username": []byte("app"), "password": []byte("the-first-password")})
		ns.Apply(ExampleFile("statefulset/statefulset"), ExampleFile("statefulset/secretset", "  secrets:\n", "  secrets:\n  - {name: theirs, role: password}\n"))
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(And(
			BeReleased(), HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Freeze", BeNil())))
		ns.kubectl("patch", "statefulset", "ledger", "--patch", `{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}`)
		ns.kubectl("annotate", "secretset", "ledger", v1alpha1.RotateAnnotation+"=now")
		ns.putSecret("theirs", data{"username": []byte("app"), "password": []byte("the-second-password")})
		ns.runSet("client", "secrets: [{name: client, role: tls, source: Generate, tls: {dnsNames: [client]}}]")
		ns.Apply("{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {containers: [{name: main, image: registry.invalid/client, envFrom: [{secretRef: {name: client}}]}]}}")
		loaded := ns.secretStatus("client", "client").Expiry
		// A certificate's times have whole seconds, and the next must end later.
		Eventually(time.Now).Should(BeTemporally(">", time.Now().Add(time.Second)))
		ns.kubectl("annotate", "secretset", "client", v1alpha1.RenewAnnotation+"=now")
		series := func(name, labels, value string) OmegaMatcher {
			return MatchRegexp(`(?m)^certlatch_%s\{%s\} %s$`, name, strings.ReplaceAll(labels, "NS", `namespace="`+ns.Name+`"`), value)
		}
		scrape := get(r.metrics, readerToken())
		Eventually(scrape).Should(And(
			series("database_held_seconds", `kind="PerconaServerMongoDB",name="carts",NS`, `\d{1,2}\.\d+`),
			series("material_lost", `NS,secret="carts-users",secretset="carts"`, "1"),
			series("secretset_ready", `NS,secretset="carts"`, "0"),
			series("reader_behind_timestamp_seconds", `NS,reader="[^"]*client",secretset="client"`, `1\.\d+e\+09`),
			series("reader_certificate_expiry_timestamp_seconds", `NS,reader="[^"]*client",secretset="client"`,
				regexp.QuoteMeta(fmt.Sprint(float64(loaded.Unix())))),
			series("secretset_ready", `NS,secretset="app"`, "1"),
			series("secret_changed", `NS,secret="theirs",secretset="ledger"`, "1"),
			series("store_exported", `NS,secretset="app"`, "1"),
			series("store_exported", `NS,secretset="ledger"`, "0"),
			series("secretset_rollout_pending", `NS,secretset="ledger"`, "1"),
			series("rotation_step_start_timestamp_seconds", `NS,secretset="ledger",step="Trust"`, `1\.\d+e\+09`),
			series("issuance_failures_total", `NS,secretset="orders"`, `[1-9]\d*`),
			series("issuance_failures_total", `NS,secretset="app"`, "0"),
			series("certificate_expiry_timestamp_seconds", `NS,secret="app",secretset="app"`,
				regexp.QuoteMeta(fmt.Sprint(float64(ns.secretStatus("app", "app").Expiry.Unix())))),
		))

		By("exporting every metric that the alerts and the dashboard use")
		exported := must.Get(scrape())
		for _, file := range must.Get(filepath.Glob(cluster.Path("config", "monitoring", "*.*"))) {
			for _, name := range regexp.MustCompile(`\bcertlatch_[a-z_]+`).FindAllString(string(must.Get(os.ReadFile(file))), -1) {
				Expect(exported).To(ContainSubstring("# TYPE "+name+" "), file)
			}
		}

		By("telling when a store has changed since its export")
		ns.kubectl("annotate", "secretset", "app", v1alpha1.RenewAnnotation+"=now")
		Eventually(scrape).Should(series("store_exported", `NS,secretset="app"`, "0"))

		By("dropping the series of what is gone")
		ns.kubectl("delete", "secretsets,psmdb,statefulsets", "--all")
		Eventually(scrape).ShouldNot(ContainSubstring(ns.Name))

		By("having connections only to the API server")
		Eventually(func() []string { return peersOf(r.OS.Pid) }).Should(ConsistOf(strings.TrimSuffix(strings.TrimPrefix(kube.Config.Host, "https://"), "/")))
	})
})

func lease() *coordinationv1.Lease {
	held := &coordinationv1.Lease{}
	held.Namespace, held.Name = "certlatch-system", "certlatch"
	return held
}

// peersOf returns the remote ends of a process's sockets.
func peersOf(pid int) []string {
	GinkgoHelper()
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	Requires(GinkgoTB(), len(descriptors) > 0, "/proc")
	var sockets, peers []string
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		sockets = append(sockets, target)
	}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		rows, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for row := range strings.Lines(string(rows)) {
			const remote, inode = 2, 9
			fields := strings.Fields(row)
			if !slices.Contains(sockets, "socket:["+fields[inode]+"]") || strings.HasSuffix(fields[remote], ":0000") {
				continue
			}
			var port int
			if _, err := fmt.Sscanf(fields[remote], "0100007F:%x", &port); err == nil {
				fields[remote] = fmt.Sprint("127.0.0.1:", port)
			}
			peers = append(peers, fields[remote])
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}
