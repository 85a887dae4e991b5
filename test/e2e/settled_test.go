package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("A settled set", Ordered, func() {
	const spec = "secrets: [{name: login, role: password, source: Generate}, {name: tls, role: tls, source: Generate, tls: {dnsNames: [a.example.com]}}]"
	var c *cluster.Cluster
	BeforeAll(func() {
		c = must.Get(cluster.StartLoggingReads(ctx, withGate, cluster.Controller(), operators.InstallCRDs(percona)))
		DeferCleanup(c.Stop)
	})

	settled := func(spec string) namespace {
		ns := plainIn(c)
		ns.ApplySet("app", spec)
		ns.EventuallySet("app").Should(And(BeReady(), HaveField("Status.Settled", Not(BeNil()))))
		return ns
	}
	restart := func(flags ...string) {
		Expect(c.RestartController(ctx, flags...)).To(Succeed())
		// New sets go first, so those that were there have had their turn only after a second one.
		for range 2 {
			settled(spec)
		}
	}
	// requestsFromNow returns a function that lists the controller's later requests. It leaves out the list
	// by which the gate finds databases until their watch is up.
	requestsFromNow := func(ns namespace) func() []cluster.Request {
		all := func() []cluster.Request {
			return slices.DeleteFunc(must.Get(c.Requests("certlatch", ns.Name)), func(r cluster.Request) bool {
				return r.String() == "list perconaservermongodbs/"
			})
		}
		before := len(all())
		return func() []cluster.Request { return all()[before:] }
	}

	It("is not read again after a restart, unless the controller's settings have changed", func() {
		ns := settled(spec)
		ns.expectQuiet()
		requests := requestsFromNow(ns)
		restart()
		Consistently(requests).Should(BeEmpty())
		writes := ns.OwnWrites()
		restart("--reload-time=3m")
		Eventually(requests).ShouldNot(BeEmpty())
		Expect(ns.expectQuiet()).To(Equal(writes))
		restart()
	})

	It("is put right after whatever happened while the controller was stopped", func() {
		deleted, edited, storeless, misreported, contested := settled(spec), settled(spec), settled(spec), settled(spec), settled(spec)
		due := settled("secrets: [{name: tls, role: tls, source: Generate, tls: {dnsNames: [a.example.com], duration: 15s}}]")
		c.Controller.Stop()
		lost, first, certificate := deleted.Data("login"), edited.Data("login"), due.Data("tls")
		deleted.deleteSecrets("login")
		edited.putSecret("login", data{"username": first["username"], "password": []byte("typed-by-hand")})
		storeless.deleteSecrets("app-certlatch-store")
		misreported.PatchStatus(misreported.Set("app"), "{secrets: null}")
		contested.ApplySet("rival", spec)
		restart()

		deleted.EventuallyData("login").Should(Equal(lost))
		edited.EventuallyData("login").Should(Equal(first))
		storeless.EventuallyData("app-certlatch-store").ShouldNot(BeEmpty())
		misreported.EventuallySet("app").Should(HaveField("Status.Secrets", HaveLen(2)))
		contested.EventuallySet("rival").Should(waitBecause("OwnershipConflict"))
		due.EventuallyData("tls").WithTimeout(30 * time.Second).ShouldNot(Equal(certificate))
	})

	It("is not read again with a running database either, until that changes", func() {
		ns := plainIn(c)
		ns.ApplySet("app", "database: {kind: StatefulSet, name: ledger}, unlisted: Generate")
		manifest := func(secret string) string {
			return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: ledger}, spec: {selector: {matchLabels: {app: a}}, template: {" +
				"metadata: {labels: {app: a, certlatch.io/set: app}}, spec: {containers: [{name: db, image: db, " +
				"env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: " + secret + ", key: password}}}]}]}}}}"
		}
		sts := ns.Apply(manifest("first"))
		ns.EventuallySet("app").Should(BeReleased())
		ns.PatchStatus(sts, "{replicas: 1, readyReplicas: 1, observedGeneration: 1}")
		template := ns.StatefulSets()[0].Spec.Template
		pod := &corev1.Pod{ObjectMeta: ns.Meta("ledger-0"), Spec: template.Spec}
		pod.Labels = template.Labels
		ns.Create(pod)
		ns.OK(ns.Client.Status().Patch(ctx, pod, podIsReady))
		ns.EventuallySet("app").Should(HaveField("Status.Settled", Not(BeNil())))
		ns.expectQuiet()
		requests := requestsFromNow(ns)
		restart()
		Consistently(requests).Should(BeEmpty())

		c.Controller.Stop()
		ns.Apply(manifest("second"))
		restart()
		ns.EventuallySet("app").Should(HaveField("Status.Secrets", ContainElement(HaveField("Name", "second"))))
	})
})
