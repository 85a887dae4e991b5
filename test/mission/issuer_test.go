package mission

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/stepca"
)

// stepIssuer is the program that puts step-ca behind cert-manager. Without it, cert-manager's own CA issuer signs.
var stepIssuer = os.Getenv("STEP_ISSUER")

func runStepIssuer(ctx context.Context, c *cluster.Cluster) {
	if stepIssuer != "" {
		cluster.CRDs(os.Getenv("STEP_ISSUER_CRDS"))(ctx, c)
		must.Get(c.Run(ctx, "step-issuer", []string{"KUBECONFIG=" + must.Get(c.AddAdmin(ctx, "step-issuer"))}, stepIssuer))
	}
}

// issuerRef names the issuer that newIssuer makes under a name.
func issuerRef(name string) string {
	if stepIssuer != "" {
		return "{name: " + name + ", kind: StepIssuer, group: certmanager.step.sm}"
	}
	return "{name: " + name + "}"
}

// anySubject is a template for step-ca, which would otherwise drop O and OU.
const anySubject = `{"subject": {{ toJson .Insecure.CR.Subject }}, "sans": {{ toJson .SANs }},
	"keyUsage": ["digitalSignature"], "extKeyUsage": ["serverAuth", "clientAuth"]}`

// newIssuer gives the company a new root, and returns that.
func (ns namespace) newIssuer(name string) (root []byte) {
	if stepIssuer == "" {
		ca := testpki.Root("Example Company Root")
		ns.PutSecret(name, ca.Data(ca))
		ns.Apply(fmt.Sprintf("{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: %s}, spec: {ca: {secretName: %[1]s}}}", name))
		return testpki.PEM(ca)
	}
	ca := stepca.New(stepca.Options{Template: anySubject})
	server := httptest.NewUnstartedServer(ca)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{ca.Serving}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	ns.T.Cleanup(server.Close)
	root = testpki.PEM(&testpki.Pair{Certificate: ca.Root})
	ns.Apply(SecretManifest(name, fmt.Sprintf("password: %q", stepca.Password)), fmt.Sprintf(`{
		apiVersion: certmanager.step.sm/v1beta1, kind: StepIssuer, metadata: {name: %s},
		spec: {url: %q, caBundle: %s, provisioner: {name: %s, kid: %q, passwordRef: {name: %[1]s, key: password}}}}`,
		name, server.URL, base64.StdEncoding.EncodeToString(root), stepca.Provisioner, stepca.KeyID()))
	return root
}

// certificate asks an issuer for a Secret. Any change to its names has cert-manager issue again.
func certificate(secret, issuer, names string) string {
	return fmt.Sprintf(`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: %s}, spec: {
		secretName: %[1]s, issuerRef: %s, duration: 24h, commonName: localhost, dnsNames: [localhost, %s],
		subject: {organizations: [Example Company], organizationalUnits: [orders members]},
		usages: [digital signature, server auth, client auth], privateKey: {algorithm: ECDSA}}}`, secret, issuerRef(issuer), names)
}
