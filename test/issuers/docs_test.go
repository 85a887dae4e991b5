package issuers

import (
	"crypto/x509"
	"path/filepath"
	"strings"

	. "github.com/onsi/gomega"
	"go.step.sm/crypto/pemutil"
	"go.step.sm/crypto/x509util"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/stepca"
)

const exampleVault = "https://vault.example.com:8200"

// follow runs the commands of a page that apply an example, which the page must show in full. They
// run in a folder with the reader's files, and with pairs of texts replaced.
func (b *bench) follow(page, example string, files data, oldNew ...string) {
	b.T.Helper()
	path := filepath.Join("examples", "issuers", example)
	b.Expect(CodeBlocks("yaml", "docs/"+page)).To(ContainElement(ReadFile(path)))
	var commands string
	b.Expect(CodeBlocks("sh", "docs/"+page)).To(ContainElement(ContainSubstring(path), &commands))

	replace := strings.NewReplacer(oldNew...).Replace
	dir := b.T.TempDir()
	files[path] = []byte(b.Localize(replace(ReadFile(path))))
	b.OK(cluster.WriteFiles(dir, files))
	b.RunShell(dir, replace(commands), vaultServer.Env...)
}

func (b *bench) awaitExample(root *x509.Certificate) {
	b.T.Helper()
	b.Expect(b.awaitCertificate(root).DNSNames).To(ConsistOf("app." + b.Name + ".svc.cluster.local"))
}

var docsCases = map[string]func(*bench){
	"the page on the built-in CA": func(b *bench) {
		b.follow("issuers/built-in-ca.md", "built-in-ca.yaml", data{})
		b.Eventually(b.delivered).ShouldNot(BeNil())
		root := must.Get(pemutil.ParseCertificate(b.delivered()["ca.crt"]))
		b.awaitExample(root)
		b.Expect(lintFindings(root)).To(BeEmpty())
	},

	"the page on a shared CA": func(b *bench) {
		b.follow("issuers/supplied-ca.md", "shared-ca.yaml", data{})
		b.applySet("second", "ca: {name: shared-ca}", "secrets: ["+generated("second-tls", "tls", forHost)+"]")
		b.Eventually(b.isReady).WithArguments("second").Should(BeTrue())
		root := leafOf(b.Data("shared-ca"))
		b.awaitExample(root)
		b.verify(b.Data("second-tls"), root)
		b.Expect(lintFindings(root)).To(BeEmpty())
	},

	"the page on a supplied CA": func(b *bench) {
		root := testpki.Root("Example Root CA")
		ca := root.CA("Example Team CA").Data(root)
		b.follow("issuers/supplied-ca.md", "supplied-ca.yaml", data{"team-ca.crt": ca["tls.crt"], "team-ca.key": ca["tls.key"], "root.crt": ca["ca.crt"]})
		b.awaitExample(root.Certificate)
		b.Expect(b.OwnWrites()).NotTo(ContainElement(HaveSuffix("/team-ca")))
	},

	"the page on cert-manager": func(b *bench) {
		b.follow("issuers/cert-manager.md", "cert-manager.yaml", data{})
		b.awaitExample(leafOf(NamespaceNamed(b.T, kube, certmanager.Account).Data("company-ca")))
	},

	"the page on step-ca": func(b *bench) {
		issuer, url := b.serveStepCA(setup{})
		b.follow("issuers/step-ca.md", "step-ca.yaml", data{"password.txt": []byte(stepca.Password + "\n")},
			"https://ca.example.com", url, strings.Repeat("0", 64), x509util.Fingerprint(issuer.root))
		b.awaitExample(issuer.root)
	},

	"the page on Vault": func(b *bench) {
		RequiresPrograms(b.T, "vault")
		b.vaultWrite("sys/mounts/pki", fields{"type": "pki", "config": fields{"max_lease_ttl": "8760h"}})
		root := must.Get(vaultServer.Logical().WriteWithContext(ctx, "pki/root/generate/internal", fields{"common_name": "Example Root CA", "key_type": "ec", "ttl": "8760h"}))
		b.follow("issuers/vault.md", "vault.yaml", data{"vault-ca.crt": vaultServer.CA}, exampleVault, vaultServer.Address())
		b.awaitExample(must.Get(pemutil.ParseCertificate([]byte(root.Data["certificate"].(string)))))
	},
}
