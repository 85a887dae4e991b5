package node_test

import (
	"context"
	"net"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
)

var missing error

func TestMain(m *testing.M) {
	missing = node.Enter()
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	os.Exit(m.Run())
}

// counter serves the number of its starts, which it keeps on a volume.
const counter = `
{apiVersion: v1, kind: Service, metadata: {name: counter}, spec: {selector: {app: counter}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: counter}, spec: {
	selector: {matchLabels: {app: counter}},
	template: {metadata: {labels: {app: counter}}, spec: {terminationGracePeriodSeconds: 0, containers: [{
		name: counter, image: registry.invalid/shell, volumeMounts: [{name: data, mountPath: /data}],
		command: [sh, -c, "echo started | tee -a /data/starts; exec httpd -f -h /data"]}]}},
	volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]}}`

func TestPodsHaveNamesServicesAndVolumesAndNoRouteOut(t *testing.T) {
	RequiresNode(t, missing)
	ctx := context.Background()
	n := must.Get(node.Start(ctx, node.Push("registry.invalid/shell", node.Shell())))
	t.Cleanup(func() { must.Do(n.Stop()) })
	ns := NewNamespace(t, n.Cluster)
	ns.Apply(counter)
	starts := func() (string, error) {
		return ns.Kubectl(ctx, "", "exec", "--namespace", ns.Name, "counter-0", "--", "timeout", "5", "wget", "-qO-", "http://counter/starts")
	}
	ns.Eventually(starts).Should(Equal("started\n"))

	ns.Delete(&corev1.Pod{ObjectMeta: ns.Meta("counter-0")})
	ns.Eventually(starts).Should(Equal("started\nstarted\n"))
	ns.Eventually(n.Restarts).WithArguments(ns.Name).Should(Equal(map[string]int{"counter-0": 1}))
	ns.Expect(Submatches("(started)", node.Log(n.Cluster, ns.Name))).To(HaveLen(2))

	var dialer net.Dialer
	ns.OK(must.Get(dialer.DialContext(ctx, "tcp", "counter."+ns.Name+":80")).Close())
	ns.Expect(Submatches(`(?m)^\S+\t(0{8})\t`, string(must.Get(os.ReadFile("/proc/net/route"))))).To(BeEmpty(), "there is a default route")
	ns.Expect(net.Interfaces()).To(HaveEach(HaveField("Name", MatchRegexp("^(lo$|veth)"))))
}
