package profiles

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// This test runs alone. Both operators write into Secrets of certlatch's, or ask to, on every pass.
func TestZalandoAndCrunchyGoOnWhileTheControllerIsStopped(t *testing.T) {
	spilo := startZalando(t, "unlisted: Generate")
	pgo := startCrunchy(t, crunchy.generatingSet(), crunchy.bareDatabase())
	spilo.awaitReserved(zalando.needed)
	stored, refused := spilo.Data(zalando.needed), spilo.WritesBy(zalando.Account, refusedAs("certlatch"))

	kube.Controller.Stop()
	func() {
		defer func() { spilo.OK(kube.RestartController(ctx)) }()
		pgo.Apply(crunchy.bareDatabase("port: 5433, users: [{name: app, databases: [orders]}, {name: reports, databases: [orders]}]"))
		pgo.awaitCompleted("orders-pguser-reports")
		pgo.EventuallyData(crunchyApp).Should(HaveKeyWithValue("uri", ContainSubstring(":5433/")))

		// Nobody tells the gate that this one is missing.
		spilo.Delete(spilo.Secret(zalando.needed))
		spilo.Apply(zalando.bareDatabase("users: {reports: []}"))
		spilo.Eventually(spilo.WritesBy).WithArguments(zalando.Account, cluster.Request.Landed).Should(
			ContainElements("create secrets/reports"+zalandoSuffix, "create secrets/"+zalando.needed))
		spilo.Expect(spilo.WritesBy(zalando.Account, refusedAs("certlatch"))).To(Equal(refused))
	}()
	spilo.EventuallyData(zalando.needed).Should(Equal(stored))
	spilo.expectAccepted("reports" + zalandoSuffix)
	pgo.expectAccepted("orders-pguser-reports")
}
