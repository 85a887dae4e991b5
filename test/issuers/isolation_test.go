package issuers

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/controllers"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// hangsAlone runs while no other case does, since it must end before a hung request is given up.
func hangsAlone(t *testing.T) {
	// So many can hang at once only if none holds a worker.
	const hungSets = controllers.Workers + 2
	b, other := newBench(t), newBench(t)
	hung, healthy := stepCA.start(b, setup{paused: true}), stepCA.start(other, setup{})
	for i := range hungSets {
		name := fmt.Sprint("hung-", i)
		b.applySet(name, hung.spec, "secrets: ["+generated(name, "tls", forHost)+"]")
	}
	b.Eventually(hung.waiting.Load).Should(BeEquivalentTo(hungSets))

	other.ask(healthy.spec, forHost)
	other.awaitCertificate(healthy.root)
	b.Expect(hung.csrs()).To(HaveLen(hungSets), "the other set had to wait until a hung request was given up")
	b.Expect(hung.waiting.Load()).To(BeEquivalentTo(hungSets))
}

func obeysLimits(t *testing.T) {
	allowed, refused, local, shared := newBench(t), newBench(t), newBench(t), newBench(t)
	listed, unlisted, team := stepCA.start(allowed, setup{}), stepCA.start(refused, setup{}), certManager.start(local, setup{})
	restart("--allowed-issuer-urls="+strings.Split(listed.spec, `"`)[1], "--allowed-cluster-issuers=")
	t.Cleanup(func() { restart(anyServer) })

	allowed.ask(listed.spec, forHost)
	refused.ask(unlisted.spec, forHost)
	local.ask(team.spec, forHost)
	allowed.awaitCertificate(listed.root)
	local.awaitCertificate(team.root)
	refused.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "does not allow the issuer at", "--allowed-issuer-urls"))
	refused.Expect(unlisted.received()).To(BeEmpty())
	for spec, name := range map[string]string{
		"certManager: {kind: ClusterIssuer, name: company-ca}": "ClusterIssuer.cert-manager.io/company-ca",
		externalIssuer: "ExampleIssuer.issuers.example.com/outside",
	} {
		shared.ask(spec, forHost)
		shared.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "does not allow "+name, "--allowed-cluster-issuers"))
	}
	shared.Expect(shared.OwnWrites()).NotTo(ContainElement(ContainSubstring("certificaterequests")))

	output, err := kube.CLI(ctx, "controller", "--allowed-issuer-urls=vault.example.com").CombinedOutput()
	shared.Expect(err).To(HaveOccurred())
	shared.Expect(string(output)).To(ContainSubstring(`"vault.example.com" is not https://HOST`))
}
