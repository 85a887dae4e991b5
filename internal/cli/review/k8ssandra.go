package review

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// ClientConfigKind is how K8ssandra learns of another cluster.
var ClientConfigKind = schema.GroupVersionKind{Group: "config.k8ssandra.io", Version: "v1beta1", Kind: "ClientConfig"}

// ClientConfig names a context, and the Secret beside it that has the kubeconfig. A set covers only
// those in its own namespace that its database uses, but any that is broken stops the operator.
type ClientConfig struct {
	Namespace, Name, Context string
	profile.Need
}

// ReadClientConfig reads a resource of ClientConfigKind.
func ReadClientConfig(resource unstructured.Unstructured) ClientConfig {
	context, _, _ := unstructured.NestedString(resource.Object, "spec", "contextName")
	user := profile.Database{Contexts: []string{cmp.Or(context, resource.GetName())}}
	needs, _ := user.Kubeconfigs([]unstructured.Unstructured{resource})
	return ClientConfig{resource.GetNamespace(), resource.GetName(), user.Contexts[0], needs[0]}
}

// CoveredBy reports whether a case judges the ClientConfig's Secret already.
func (c ClientConfig) CoveredBy(other Case) bool {
	return other.Database != nil && other.Set.Namespace == c.Namespace && other.Database.Reads(c.Secret)
}

// Check judges the ClientConfig's Secret, which is nil if it does not exist.
func (c ClientConfig) Check(secret *corev1.Secret) []report.Finding {
	about := fmt.Sprintf("Secret %s/%s of ClientConfig %s", c.Namespace, c.Secret, c.Name)
	var faults []*finding.Finding
	switch {
	case c.Secret == "":
		about = fmt.Sprintf("ClientConfig %s/%s", c.Namespace, c.Name)
		faults = append(faults, finding.New("it names no Secret", "set spec.kubeConfigSecret.name"))
	case secret == nil:
		faults = append(faults, finding.New("it does not exist", "create it, with the key "+c.Keys[0].Name))
	default:
		faults = credentials.Check(secret.Data, c.Keys)
	}
	var findings []report.Finding
	for _, fault := range faults {
		findings = append(findings, report.New(report.Error, ReasonInvalidClientConfig, "%s: %s", about, fault))
	}
	return findings
}
