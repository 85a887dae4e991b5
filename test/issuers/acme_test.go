package issuers

import (
	"strings"

	cmacme "github.com/cert-manager/cert-manager/pkg/apis/acme/v1"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/cert-manager/cert-manager/pkg/client/clientset/versioned"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// These go as far as the Order that cert-manager makes of a request. Nothing takes an Order to a server.

const viaACME = "certManager: {name: public}"

// longHost is too long for a common name.
var longHost = strings.Repeat("a", 50) + "." + host

func (b *bench) addACMEIssuer() {
	b.Apply(`{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: public},
		spec: {acme: {server: "https://acme.invalid", privateKeySecretRef: {name: account}}}}`)
	const ready = `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`
	b.Expect(certManagerAPI().Issuers(b.Name).Patch(ctx, "public", "application/merge-patch+json", []byte(ready), metav1.PatchOptions{}, "status")).
		To(HaveField("Status.Conditions", ConsistOf(And(HaveField("Type", cmapi.IssuerConditionReady), HaveField("Status", cmmeta.ConditionTrue)))))
}

func (b *bench) orders() []cmacme.Order {
	return must.Get(must.Get(versioned.NewForConfig(kube.Config)).AcmeV1().Orders(b.Name).List(ctx, metav1.ListOptions{})).Items
}

var acmeCases = map[string]func(*bench){
	"cert-manager orders from ACME whatever the names are": func(b *bench) {
		b.addACMEIssuer()
		for tls, order := range map[string]OmegaMatcher{
			`dnsNames: ["*.` + host + `"]`: HaveField("Spec.DNSNames", ConsistOf("*."+host)),
			"dnsNames: [" + longHost + "]": HaveField("Spec.DNSNames", ConsistOf(longHost)),
			"ipAddresses: [10.1.2.3]":      HaveField("Spec.IPAddresses", ConsistOf("10.1.2.3")),
		} {
			b.ask(viaACME, tls)
			b.Eventually(b.orders).Should(ContainElement(order), tls)
		}
	},

	"cert-manager refuses ACME a common name that is no DNS name": func(b *bench) {
		b.addACMEIssuer()
		b.ask(viaACME, forHost+", subject: {commonName: orders}")
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "failed to sign", "commonName"))
		b.Expect(b.orders()).To(BeEmpty())
	},
}
