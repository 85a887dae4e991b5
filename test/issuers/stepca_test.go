package issuers

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"go.step.sm/crypto/x509util"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/stepca"
)

var stepCA = backend{
	name:         "step-ca",
	dropsSubject: true, refusesLonger: true,
	outage:  HaveReason(v1alpha1.ReasonIssuerFailed, "step-ca at https://127.0.0.1", "broke off"),
	refusal: HaveReason(v1alpha1.ReasonIssuerFailed, "its policy does not allow the name "+unwelcome),
	start: func(b *bench, with setup) *signer {
		issuer, url := b.serveStepCA(with)
		b.PutSecret("step-password", data{"password": []byte(stepca.Password + "\n")})
		b.mark(b.Secret("step-password"), url)
		return issuer
	},
}

func (b *bench) serveStepCA(with setup) (issuer *signer, url string) {
	// The minute by which step-ca backdates counts towards its minimum.
	options := stepca.Options{MinLifetime: time.Minute + 15*time.Second}
	if with.capped {
		options.MaxLifetime = limit
	}
	if with.picky {
		options.DeniedNames = []string{unwelcome}
	}
	if with.forMembers {
		options.Template = b.Localize(ReadFile("examples/issuers/step-ca-members.tpl"))
	}
	b.keepSecret(stepca.Password)
	ca, t := stepca.New(options), &tap{}
	url = t.serve(b, ca, ca.Serving).URL
	spec := fmt.Sprintf("stepCA: {url: %q, rootFingerprint: %q, provisioner: %s, password: {name: step-password}}", url, x509util.Fingerprint(ca.Root), stepca.Provisioner)
	return overHTTP(t, with, spec, ca.Root), url
}

var stepCACases = map[string]func(*bench){
	"step-ca is asked only with a password that is marked for it": func(b *bench) {
		issuer, url := b.serveStepCA(setup{})
		b.ask(issuer.spec, forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonWaitingForSecret, "step-password"))
		b.keepSecret("not the password")
		b.PutSecret("step-password", data{"password": []byte("not the password")})
		password := b.Secret("step-password")
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is not marked for use with", "certlatch.io/issuer-url="+url))
		b.Expect(issuer.received()).To(BeEmpty())

		b.mark(password, url)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, `does not unlock the provisioner "databases"`))
		b.PutSecret("step-password", data{"password": []byte(stepca.Password)})
		b.Expect(b.awaitCertificate(issuer.root).NotAfter).To(BeTemporally("~", time.Now().Add(24*time.Hour), 10*time.Minute))
		b.Expect(fmt.Sprint(issuer.received())).NotTo(ContainSubstring(stepca.Password))
	},

	"step-ca issues with no name that could be the common name": func(b *bench) {
		issuer := stepCA.start(b, setup{picky: true})
		b.ask(issuer.spec, "ipAddresses: [10.1.2.3]")
		b.Expect(b.awaitCertificate(issuer.root).IPAddresses).To(HaveLen(1))
		b.ask(issuer.spec, "dnsNames: ["+longHost+"]")
		b.Expect(b.awaitCertificate(issuer.root).DNSNames).To(ConsistOf(longHost))
	},

	"step-ca's usual mistakes each have their fix": func(b *bench) {
		issuer := stepCA.start(b, setup{})
		fingerprint := x509util.Fingerprint(issuer.root)
		b.ask(strings.Replace(issuer.spec, fingerprint, strings.Repeat("0", 64), 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "no root with that fingerprint"))
		b.Expect(issuer.received()).To(HaveEach(WithTransform(func(m message) string { return m.whole }, HavePrefix("/root/"))))

		b.ask(strings.Replace(issuer.spec, stepca.Provisioner, "nobody", 1), forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, `no JWK provisioner "nobody"`))
		b.ask(issuer.spec, forHost+", duration: 10s")
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "10s is shorter than the provisioner allows"))

		other := strings.Replace(issuer.spec, "127.0.0.1", "localhost", 1)
		b.mark(&corev1.Secret{ObjectMeta: b.Meta("step-password")}, strings.Split(other, `"`)[1])
		b.ask(other, forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "has a certificate for other names"))

		b.mark(&corev1.Secret{ObjectMeta: b.Meta("step-password")}, strings.Split(issuer.spec, `"`)[1])
		b.ask(strings.Replace(issuer.spec, fingerprint, strings.ToUpper(fingerprint), 1), forHost)
		b.awaitCertificate(issuer.root)
	},
}
