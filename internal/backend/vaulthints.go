package backend

import (
	"crypto/x509"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

func loginHints(role v1alpha1.VaultRole, account *corev1.ServiceAccount) []hint {
	return []hint{
		{text: "invalid role name", meaning: fmt.Sprintf("it has no auth role %s; create it, or correct auth.kubernetes.role", role)},
		{text: "service account name not authorized", meaning: fmt.Sprintf("add %s to bound_service_account_names of the auth role %s", account.Name, role)},
		{text: "namespace not authorized", meaning: fmt.Sprintf("add %s to bound_service_account_namespaces of the auth role %s", account.Namespace, role)},
		{text: "invalid audience", meaning: fmt.Sprintf("set audience=%s on the auth role %s", vaultAudience, role)},
		{status: http.StatusForbidden, meaning: "check that Kubernetes auth is mounted there, and that Vault has a token of its own that may create TokenReviews in this cluster"},
	}
}

func signHints(endpoint string, csr *x509.CertificateRequest) []hint {
	hints := []hint{
		{text: "unknown role", meaning: "there is no such role; create it, or correct role"},
		{text: "requires keys of type", meaning: "the role wants another kind of key; set key_type=any on it, or choose its kind in tls.privateKey"},
		{text: "requires a minimum of a", meaning: "the role wants a larger key; raise tls.privateKey.size, or lower the role's key_bits"},
		{text: "IP Subject Alternative Names are not allowed", meaning: "the role allows no IP addresses; set allow_ip_sans=true on it, or remove tls.ipAddresses"},
		{text: "beyond the expiration of the CA", meaning: "the certificate would outlive the CA; shorten tls.duration, or renew the CA"},
		{text: "common name " + csr.Subject.CommonName + " not allowed", meaning: fmt.Sprintf(
			"the role does not allow the common name %s; add it to allowed_domains, set cn_validations=disabled, or set tls.subject.commonName", csr.Subject.CommonName)},
		{status: http.StatusForbidden, meaning: "the token has expired or lacks the right; renew it, or let its policy update " + endpoint},
		{status: http.StatusNotFound, meaning: "no PKI engine is mounted there; correct mount or namespace"},
	}
	for _, name := range csr.DNSNames {
		hints = append(hints, hint{text: "name " + name + " not allowed", meaning: fmt.Sprintf(
			"the role does not allow the name %s; cover it with allowed_domains and allow_bare_domains, allow_subdomains or allow_glob_domains", name)})
	}
	return hints
}
