package controllers

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/issuer/backend"
)

func TestTheCacheKeepsNoBodyOfARequest(t *testing.T) {
	g := NewWithT(t)
	request, certificate := unstructuredOf(backend.Requests.GroupVersionKind), unstructuredOf(backend.Requests.GroupVersion().WithKind("Certificate"))
	request.SetName("app")
	request.Object["spec"], request.Object["status"], certificate.Object["spec"] = "large", "large", "read"

	g.Expect(trim(request)).To(HaveField("Object", And(HaveKey("metadata"), Not(ContainElement("large")))))
	g.Expect(trim(certificate)).To(HaveField("Object", HaveKey("spec")))
}
