package issuers

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func allowsNoServerByDefault(t *testing.T) {
	restart(anyServer)
	t.Cleanup(func() { restart(anyServer) })
	settled, fresh := newBench(t), newBench(t)
	former, unlisted := stepCA.start(settled, setup{}), stepCA.start(fresh, setup{})
	flagFor := func(spec string) string { return "--allowed-issuer-urls=" + strings.Split(spec, `"`)[1] }
	settled.ask(former.spec, forHost)
	settled.awaitCertificate(former.root)
	delivered := settled.delivered()

	restart()
	settled.Eventually(settled.status).Should(HaveReason(v1alpha1.ReasonIssuerFailed, flagFor(former.spec)+" ", "The present certificate is valid until"))
	settled.Eventually(settled.Events).Should(ContainElement(ContainSubstring(flagFor(former.spec))))
	settled.Expect(settled.isReady(setName)).To(BeTrue())
	fresh.ask(unlisted.spec, forHost)
	fresh.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, flagFor(unlisted.spec)+" "))
	fresh.Expect(unlisted.received()).To(BeEmpty())

	restart(flagFor(former.spec), flagFor(unlisted.spec))
	fresh.awaitCertificate(unlisted.root)
	settled.awaitCertificate(former.root)
	settled.Expect(settled.delivered()).To(Equal(delivered))
}
