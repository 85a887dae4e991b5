package backend

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Any is the entry of a Policy that allows everything.
const Any = "*"

// Policy is what the administrator lets sets use. An empty list allows nothing.
type Policy struct {
	// URLs are the addresses of step-ca and Vault servers.
	URLs []string
	// Issuers are those of cert-manager, each as the name of a ClusterIssuer, as KIND.GROUP/NAME or
	// as KIND.GROUP/*. Nil allows all, as cert-manager does for the author of a Certificate.
	Issuers []string
}

var issuerEntry = regexp.MustCompile(`^(\*|[-.a-z0-9]+|[A-Z][A-Za-z0-9]*\.[-.a-z0-9]+/(\*|[-.a-z0-9]+))$`)

// Validate fails on an entry that could never match.
func (p Policy) Validate() error {
	for _, entry := range p.URLs {
		if entry != Any && origin(entry) == "" {
			return fmt.Errorf("the allowed issuer URL %q is not https://HOST, https://HOST:PORT or *", entry)
		}
	}
	for _, entry := range p.Issuers {
		if !issuerEntry.MatchString(entry) {
			return fmt.Errorf("the allowed cluster issuer %q is not NAME, KIND.GROUP/NAME, KIND.GROUP/* or *", entry)
		}
	}
	return nil
}

// Check fails with Refused unless sets may use the issuer.
func (p Policy) Check(spec *v1alpha1.Issuer) error {
	if check := find(spec).check; check != nil {
		return check(p)
	}
	return nil
}

func (p Policy) checkURL(address v1alpha1.IssuerURL) error {
	if slices.ContainsFunc(p.URLs, func(entry string) bool { return entry == Any || sameOrigin(entry, address) }) {
		return nil
	}
	return refusedf("this installation does not allow the issuer at %[1]s; "+
		"have its administrator add --allowed-issuer-urls=%[1]s to the controller "+
		"(in the Helm chart, to issuers.allowedURLs), or use another issuer", address)
}

// origin returns the host and port of an https URL that has no more than those, and otherwise "".
func origin(address string) string {
	parsed, err := url.Parse(strings.ToLower(strings.TrimSuffix(address, "/")))
	if err != nil || *parsed != (url.URL{Scheme: "https", Host: parsed.Host}) ||
		parsed.Hostname() == "" || strings.Contains(parsed.Host, Any) {
		return ""
	}
	return parsed.Hostname() + " " + cmp.Or(parsed.Port(), "443")
}

func sameOrigin(text string, address v1alpha1.IssuerURL) bool {
	return origin(text) != "" && origin(text) == origin(string(address))
}

// checkConsent fails unless the owner of a credential has said that it is for the address.
func checkConsent(kind string, credential metav1.Object, address v1alpha1.IssuerURL) error {
	if sameOrigin(credential.GetAnnotations()[v1alpha1.IssuerURLAnnotation], address) {
		return nil
	}
	return refusedf("%s %s/%s is not marked for use with %s; if it is meant for that server, annotate it with %s=%s",
		kind, credential.GetNamespace(), credential.GetName(), address, v1alpha1.IssuerURLAnnotation, address)
}

// credential returns a password or token without what an editor or a shell adds around it, which
// the step and vault commands drop too.
func credential(secret *corev1.Secret, key string, address v1alpha1.IssuerURL) (string, error) {
	if err := checkConsent("Secret", secret, address); err != nil {
		return "", err
	}
	value := strings.TrimRight(strings.TrimPrefix(string(secret.Data[key]), "\uFEFF"), " \t\r\n")
	if value == "" {
		return "", refusedf("Secret %s/%s has nothing under the key %s; "+
			"put the credential there, or name its key in spec.issuer", secret.Namespace, secret.Name, key)
	}
	return value, nil
}
