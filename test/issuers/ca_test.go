package issuers

import (
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// suppliedCA is the built-in issuer with a CA that a case can take away, constrain or let expire.
var suppliedCA = backend{
	name:    "a supplied CA",
	local:   true,
	outage:  HaveReason(v1alpha1.ReasonWaitingForSecret, "spec.issuer needs Secret team-ca"),
	refusal: HaveReason(v1alpha1.ReasonIssuerFailed, unwelcome),
	start: func(b *bench, with setup) *signer {
		issuer := b.caInSecret(with)
		issuer.spec, issuer.resume = "ca: {name: team-ca}", func() { issuer.setDown(false) }
		if with.paused {
			issuer.setDown(true)
		}
		return issuer
	},
}

// caInSecret puts an intermediate in the Secret team-ca, which is absent during an outage.
func (b *bench) caInSecret(with setup) *signer {
	root := testpki.Root("Example Root CA")
	content := root.CA("Example Team CA", func(c *x509.Certificate) {
		if with.capped {
			c.NotAfter = time.Now().Add(limit)
		}
		if with.picky {
			c.ExcludedDNSDomains = []string{unwelcome}
		}
	}).Data(root)
	b.PutSecret("team-ca", content)
	return &signer{tap: &tap{}, root: root.Certificate, setDown: func(down bool) {
		if down {
			b.Delete(&corev1.Secret{ObjectMeta: b.Meta("team-ca")})
		} else {
			b.PutSecret("team-ca", content)
		}
	}}
}
