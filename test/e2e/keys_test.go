package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// setKey changes one key of a Secret as some field manager. An empty value removes it.
func (ns namespace) setKey(manager, secret, key, value string) error {
	patch := fmt.Sprintf("stringData: {%s: %s}", key, value)
	if value == "" {
		patch = fmt.Sprintf("data: {%s: null}", key)
	}
	return ns.Client.Patch(ctx, &corev1.Secret{ObjectMeta: ns.Meta(secret)}, MergePatch(patch), client.FieldOwner(manager))
}

var _ = Describe("The gate guards keys", Label("gate", "percona"), func() {
	const (
		covered, token, search = "MONGODB_BACKUP_PASSWORD", "PMM_SERVER_TOKEN", "MONGODB_SEARCH_PASSWORD"
		person                 = "someone"
	)
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("of a Secret that certlatch writes, and lets others have theirs", func() {
		ns.startOrders(generateAll)
		By("letting the operator, and nobody else, add one during the freeze")
		Expect(ns.setKey(percona.Account, users, search, "made-up")).To(Succeed())
		Expect(ns.setKey(person, users, token, "first")).To(beRefused("is frozen"))
		Expect(ns.setKey(percona.Account, users, covered, "made-up")).To(beRefused())

		ns.FinishBootstrap(percona)
		Eventually(ns.setKey).WithArguments(person, users, token, "first").Should(Succeed())
		stopController()
		Expect(ns.setKey(person, users, token, "second")).To(Succeed())
		Expect(ns.setKey(percona.Account, users, search, "")).To(Succeed())
		for _, value := range []string{"typed", ""} {
			Expect(ns.setKey(person, users, covered, value)).To(beRefused("the key "+covered, "[certlatch:Owned]"))
		}
	})

	It("of an adopted Secret, which certlatch has never written", func() {
		ns.Apply("{apiVersion: v1, kind: Secret, metadata: {name: app, annotations: {certlatch.io/owner: certlatch}}, stringData: {username: app, password: hT4rWq9zLm2Xv7Kd}}")
		ns.runSet("app", "secrets: [{name: app, role: password, source: Generate}]")
		Expect(ns.setKey(person, "app", "password", "typed")).To(beRefused("[certlatch:Owned]"))
		for _, value := range []string{"first", "second"} {
			Expect(ns.setKey(person, "app", "note", value)).To(Succeed())
			ns.expectQuiet()
			Expect(ns.Data("app")).To(HaveKeyWithValue("note", []byte(value)))
		}
	})

	It("of an external Secret from the operator, even one that has gone", func() {
		ns.putSecret(users, operators.PerconaUsers())
		ns.runOrders(generateAll + ", secrets: [{name: orders-users, role: users}]")
		ns.FinishBootstrap(percona)
		Expect(ns.setKey(percona.Account, users, search, "made-up")).To(Succeed())
		Eventually(ns.setKey).WithArguments(person, users, covered, "").Should(Succeed())
		ns.EventuallySet("orders").ShouldNot(BeReady())
		ns.deleteSet("orders")
		ns.Patch(ns.Object(), "metadata: {annotations: null}")
		Eventually(ns.Annotations).Should(HaveKey("certlatch.io/reserved"))
		Eventually(ns.asOperator(ns.ProbeSecret(users))).Should(beRefused("is reserved"))
		Expect(ns.setKey("someone-else", users, token, "first")).To(Succeed())
		Expect(ns.asAccount(percona.Account).Patch(ctx, ns.Secret(users), MergePatch("stringData: {"+covered+": made-up}"))).To(beRefused("is reserved"))
		Expect(ns.asAccount(percona.Account).Patch(ctx, ns.Secret(users), MergePatch("stringData: {"+search+": another}"))).To(Succeed())
	})
})

// asAccount returns a client that only its ServiceAccount tells from anyone else.
func (ns namespace) asAccount(name string) client.Client {
	config := rest.CopyConfig(ns.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "system:serviceaccount:databases:" + name, Groups: []string{"system:masters"}}
	return must.Get(client.New(config, client.Options{}))
}
