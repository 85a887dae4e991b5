package applications

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func TestTheGuideWorks(t *testing.T) {
	t.Parallel()
	Requires(t, kube.HasControllerManager, "kube-controller-manager")
	shop, checkout := namespace{NamespaceNamed(t, kube, "shop")}, namespace{NamespaceNamed(t, kube, "checkout")}
	commands := CodeBlocks("sh", "docs/guides/applications.md")
	shop.Expect(commands).To(HaveLen(2))
	apply, change := commands[0], commands[1]

	shop.RunShell(cluster.Path(), apply)
	shop.EventuallySet("orders").Should(BeReleased())
	shop.FinishBootstrap(operators.CloudNativePG)
	checkout.EventuallySet("checkout").Should(And(beSettled(), HaveCondition("Published", "True", "Published")))
	before := shop.Data("orders-app")
	checkout.EventuallyData("orders-app").Should(And(Equal(before), HaveKey("uri")))
	// No kubelet keeps the first pod waiting for its Secrets, so it may have been restarted for their keys.
	checkout.expectQuiet()
	restarts := len(checkout.restarted())

	printed := shop.RunShell(cluster.Path(), change)
	shop.Expect(printed).To(MatchRegexp(`Secret orders-app +Deployment checkout/checkout +restart`))
	checkout.Eventually(checkout.restarted).Should(And(HaveLen(restarts+1), HaveEach("patch deployments/checkout")))
	after := checkout.Data("orders-app")
	shop.Expect(after["password"]).NotTo(Equal(before["password"]))
	for key, value := range before {
		shop.Expect(after[key]).To(Equal(bytes.ReplaceAll(value, before["password"], after["password"])), key)
	}
	shop.Expect(after).To(HaveKeyWithValue("verified-uri", ContainSubstring("://app:%s@", after["password"])))
}
