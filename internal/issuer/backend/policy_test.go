package backend

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
)

func beRefused(text string) types.GomegaMatcher {
	return And(MatchError(is[issuer.Refused], "is Refused"), MatchError(ContainSubstring(text)))
}

func secretFor(address v1alpha1.IssuerURL, value string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "login", Annotations: map[string]string{v1alpha1.IssuerURLAnnotation: string(address)}},
		Data:       map[string][]byte{"token": []byte(value), "password": []byte(value)},
	}
}

func TestAnAddressMatchesOnlyItself(t *testing.T) {
	const address = "https://ca.example.com"
	for text, same := range map[string]bool{
		address:                              true,
		"https://CA.example.com:443/":        true,
		"":                                   false,
		"http://ca.example.com":              false,
		"https://ca.example.com:8443":        false,
		"https://ca.example.com.example.net": false,
		"https://ca.example.co":              false,
		"https://ca.example.com/v1":          false,
		"https://user@ca.example.com":        false,
		"https://*.example.com":              false,
	} {
		t.Run(text, func(t *testing.T) {
			g, policy := NewWithT(t), Policy{URLs: []string{text}}
			_, err := credential(secretFor(v1alpha1.IssuerURL(text), "value"), "token", address)
			g.Expect(err == nil).To(Equal(same), "as an annotation")
			g.Expect(policy.Check(&v1alpha1.Issuer{Vault: &v1alpha1.VaultIssuer{URL: address}}) == nil).To(Equal(same), "for Vault")
			g.Expect(policy.Check(&v1alpha1.Issuer{StepCA: &v1alpha1.StepCAIssuer{URL: address}}) == nil).To(Equal(same), "for step-ca")
		})
	}
}

func TestWildcardIsForTheAdministratorOnly(t *testing.T) {
	g, spec := NewWithT(t), &v1alpha1.Issuer{Vault: &v1alpha1.VaultIssuer{URL: "https://vault.example.com"}}
	g.Expect(Policy{}.Check(spec)).To(beRefused("add --allowed-issuer-urls=https://vault.example.com to"))
	g.Expect(Policy{URLs: []string{Any}}.Check(spec)).To(Succeed())
	g.Expect(Policy{URLs: []string{}}.Check(spec)).To(beRefused("--allowed-issuer-urls"))
	g.Expect(checkConsent("Secret", secretFor(Any, "value"), spec.Vault.URL)).To(beRefused("certlatch.io/issuer-url=https://vault.example.com"))
}

func TestPolicyOnIssuers(t *testing.T) {
	var (
		local    = v1alpha1.CertManagerIssuer{Name: "ca"}
		shared   = v1alpha1.CertManagerIssuer{Name: "ca", Kind: "ClusterIssuer"}
		external = v1alpha1.CertManagerIssuer{Name: "ca", Kind: "StepClusterIssuer", Group: "certmanager.step.sm"}
		namesake = v1alpha1.CertManagerIssuer{Name: "ca", Group: "example.com"}
	)
	for name, test := range map[string]struct {
		entries          []string
		allowed, refused []v1alpha1.CertManagerIssuer
	}{
		"no list":       {nil, []v1alpha1.CertManagerIssuer{local, shared, external, namesake}, nil},
		"any":           {[]string{Any}, []v1alpha1.CertManagerIssuer{local, shared, external, namesake}, nil},
		"an empty list": {[]string{}, []v1alpha1.CertManagerIssuer{local}, []v1alpha1.CertManagerIssuer{shared, external, namesake}},
		"a name":        {[]string{"ca"}, []v1alpha1.CertManagerIssuer{local, shared}, []v1alpha1.CertManagerIssuer{external, namesake}},
		"another name":  {[]string{"ca2", "StepClusterIssuer.certmanager.step.sm/ca2"}, nil, []v1alpha1.CertManagerIssuer{shared, external}},
		"a full name":   {[]string{"StepClusterIssuer.certmanager.step.sm/ca"}, []v1alpha1.CertManagerIssuer{external}, []v1alpha1.CertManagerIssuer{shared}},
		"a kind":        {[]string{"Issuer.example.com/*"}, []v1alpha1.CertManagerIssuer{namesake}, []v1alpha1.CertManagerIssuer{shared, external}},
	} {
		t.Run(name, func(t *testing.T) {
			g, policy := NewWithT(t), Policy{Issuers: test.entries}
			g.Expect(policy.Validate()).To(Succeed())
			for _, spec := range test.allowed {
				g.Expect(policy.Check(&v1alpha1.Issuer{CertManager: &spec})).To(Succeed())
			}
			for _, spec := range test.refused {
				g.Expect(policy.Check(&v1alpha1.Issuer{CertManager: &spec})).To(beRefused("--allowed-cluster-issuers"))
			}
		})
	}
}

func TestPolicyNamesAnEntryThatCannotMatch(t *testing.T) {
	g := NewWithT(t)
	for _, entry := range []string{"", "vault.example.com", "https://*.example.com", "https://vault.example.com/v1"} {
		g.Expect(Policy{URLs: []string{entry}}.Validate()).To(MatchError(ContainSubstring(`"` + entry + `"`)))
	}
	for _, entry := range []string{"", "ClusterIssuer/ca", "ca-*", "clusterissuer.cert-manager.io/ca"} {
		g.Expect(Policy{Issuers: []string{entry}}.Validate()).To(MatchError(ContainSubstring(`"` + entry + `"`)))
	}
}

func TestCredentialAsUsersSaveIt(t *testing.T) {
	const address = "https://ca.example.com"
	g := NewWithT(t)
	for _, saved := range []string{"pa ss", "pa ss\n", "\uFEFFpa ss\r\n"} {
		g.Expect(credential(secretFor(address, saved), "password", address)).To(Equal("pa ss"))
	}
	_, err := credential(secretFor(address, "\n"), "password", address)
	g.Expect(err).To(beRefused("Secret shop/login has nothing under the key password"))
}
