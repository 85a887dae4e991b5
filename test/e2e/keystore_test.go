package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
)

var _ = It("A key store that asks for endless work holds up neither a worker nor check", func() {
	const password = "the-store's-password"
	ns, leaf := plainNamespace(), testpki.Root("root").Leaf("app")
	endless := leaf.NestedStore(password, testpki.Rounds{MAC: 1, Parts: []int{1}, Key: testpki.EndlessRounds})
	ns.putSecret("java", data{"keystore": endless, "keystore-password": []byte(password), "truststore": endless, "truststore-password": []byte(password)})

	// There are more of these than the controller has workers.
	const sets, refusal = 9, "keystore cannot be read (it asks for more than 3000000 rounds"
	for i := range sets {
		ns.ApplySet(fmt.Sprint("app-", i), fmt.Sprintf("secrets: [{name: java, role: keystore}, {name: app-%d, role: password, source: Generate}]", i))
	}
	for i := range sets {
		name := fmt.Sprint("app-", i)
		ns.EventuallySet(name).Should(waitBecause("InvalidSecret", refusal, "1 of 2"))
		ns.EventuallyData(name).Should(HaveKey("password"))
	}
	folder := project(data{"all.yaml": []byte(ns.kubectl("get", "secret/java", "secretset/app-0", "-o", "yaml"))})
	Expect(ns.certlatch("check", "-f", folder)).To(exitWith(1, refusal))
})
