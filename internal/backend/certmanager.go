package backend

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"go.step.sm/crypto/pemutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
)

// RequestKind is the kind of the objects that CertManager creates.
var RequestKind = cmapi.SchemeGroupVersion.WithKind(cmapi.CertificateRequestKind)

var usageNames = map[x509.ExtKeyUsage]cmapi.KeyUsage{
	x509.ExtKeyUsageServerAuth: cmapi.UsageServerAuth,
	x509.ExtKeyUsageClientAuth: cmapi.UsageClientAuth,
}

// CertManager signs through CertificateRequests, which it leaves to others to approve and delete.
type CertManager struct {
	// Set has the issuer in its spec, and owns the requests.
	Set *v1alpha1.SecretSet
	// Reader must not be a cache, which may have yet to hear of a request.
	Reader client.Reader
	Writer client.Writer
}

// Sign implements issuer.Issuer. It does not wait for the answer.
func (c CertManager) Sign(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
	wanted := c.requestFor(request)
	found, err := c.getOrCreate(ctx, wanted)
	if err != nil {
		return issuer.Certificate{}, fmt.Errorf("the API server did not take CertificateRequest %s/%s: %w", wanted.Namespace, wanted.Name, err)
	}
	if !bytes.Equal(found.Spec.Request, wanted.Spec.Request) || found.Spec.IssuerRef != wanted.Spec.IssuerRef {
		return issuer.Certificate{}, refusedf("CertificateRequest %s/%s is someone else's; the next attempt has another name", found.Namespace, found.Name)
	}
	if err := verdict(found); err != nil {
		return issuer.Certificate{}, err
	}

	chain, chainErr := pemutil.ParseCertificateBundle(found.Status.Certificate)
	roots, rootsErr := parseOptional(found.Status.CA)
	if chainErr != nil || rootsErr != nil {
		return issuer.Certificate{}, refusedf("%s answered with something other than PEM certificates; check its controller", describe(found.Spec.IssuerRef))
	}
	return issuer.Certificate{Chain: chain, Roots: roots}, nil
}

func referenceTo(spec *v1alpha1.CertManagerIssuer) cmmeta.IssuerReference {
	return cmmeta.IssuerReference{Name: spec.Name, Kind: cmp.Or(spec.Kind, cmapi.IssuerKind), Group: cmp.Or(spec.Group, RequestKind.Group)}
}

func describe(reference cmmeta.IssuerReference) string { return reference.Kind + " " + reference.Name }

func (c CertManager) requestFor(request issuer.Request) *cmapi.CertificateRequest {
	spec := cmapi.CertificateRequestSpec{
		Request: encodeCSR(request.CSR), IssuerRef: referenceTo(c.Set.Spec.Issuer.CertManager), Usages: []cmapi.KeyUsage{cmapi.UsageDigitalSignature},
	}
	if request.CSR.PublicKeyAlgorithm == x509.RSA {
		spec.Usages = append(spec.Usages, cmapi.UsageKeyEncipherment)
	}
	for _, usage := range request.Usages {
		spec.Usages = append(spec.Usages, usageNames[usage])
	}
	if request.Duration != 0 {
		spec.Duration = &metav1.Duration{Duration: request.Duration}
	}
	return &cmapi.CertificateRequest{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Set.Namespace, Name: request.ID, Labels: map[string]string{v1alpha1.SetLabel: c.Set.Name},
		// Blocking the owner's deletion would take a right to its finalizers on OpenShift.
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "SecretSet", Name: c.Set.Name, UID: c.Set.UID, Controller: new(true),
		}},
	}}
}

// getOrCreate goes by way of an unstructured object, which needs no place in the client's scheme.
func (c CertManager) getOrCreate(ctx context.Context, wanted *cmapi.CertificateRequest) (*cmapi.CertificateRequest, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	if err != nil {
		return nil, err
	}
	object, existing := &unstructured.Unstructured{Object: content}, &unstructured.Unstructured{}
	object.SetGroupVersionKind(RequestKind)
	existing.SetGroupVersionKind(RequestKind)
	if err = c.Reader.Get(ctx, client.ObjectKeyFromObject(wanted), existing); apierrors.IsNotFound(err) {
		return wanted, c.Writer.Create(ctx, object)
	} else if err != nil {
		return nil, err
	}
	found := &cmapi.CertificateRequest{}
	return found, runtime.DefaultUnstructuredConverter.FromUnstructured(existing.Object, found)
}

// verdict is nil for a request that is approved and signed. Only a pending request is named, as the
// others are deleted, and each attempt has a name of its own.
func verdict(request *cmapi.CertificateRequest) error {
	name, signer := "CertificateRequest "+request.Namespace+"/"+request.Name, describe(request.Spec.IssuerRef)
	approved, denied := condition(request, cmapi.CertificateRequestConditionApproved), condition(request, cmapi.CertificateRequestConditionDenied)
	invalid, ready := condition(request, cmapi.CertificateRequestConditionInvalidRequest), condition(request, cmapi.CertificateRequestConditionReady)
	switch {
	case denied.Status == cmmeta.ConditionTrue:
		return refusedf("the request to %s was denied (%.300q); change the request, or the policy that denied it", signer, denied.Message)
	case invalid.Status == cmmeta.ConditionTrue:
		return refusedf("%s finds the request invalid (%.300q); change the entry's tls, or use another issuer", signer, invalid.Message)
	case strings.Contains(ready.Message, cmapi.CertificateRequestPrivateKeyAnnotationKey):
		return refusedf("%s is SelfSigned and needs the private key, which certlatch gives to no issuer; use a CA issuer, or remove spec.issuer", signer)
	case ready.Reason == cmapi.CertificateRequestReasonFailed:
		return refusedf("%s failed to sign (%.300q); check that issuer, and what it allows", signer, ready.Message)
	case approved.Status != cmmeta.ConditionTrue && request.Spec.IssuerRef.Group != RequestKind.Group:
		return pendingf("%s is waiting for approval; approve it, or check the issuer's kind and group, and that cert-manager may approve for them (approveSignerNames)", name)
	case approved.Status != cmmeta.ConditionTrue:
		return pendingf("%s is waiting for approval; approve it, or check that cert-manager or your approver is running", name)
	case ready.Status == cmmeta.ConditionTrue:
		return nil
	case strings.HasPrefix(ready.Message, "Referenced") && strings.Contains(ready.Message, "not found"):
		return pendingf("%s is waiting for %s, which does not exist; create it, or correct the name and kind in spec.issuer.certManager", name, signer)
	case strings.Contains(ready.Message, "does not have a Ready status"):
		return pendingf("%s is waiting for %s, which is not ready; its status says why", name, signer)
	case ready.Message != "":
		return pendingf("%s is waiting for %s (%.300q)", name, signer, ready.Message)
	}
	return pendingf("%s is approved, and %s has not answered; check that its controller is running", name, signer)
}

// condition returns an empty one if the request has none of the type.
func condition(request *cmapi.CertificateRequest, kind cmapi.CertificateRequestConditionType) cmapi.CertificateRequestCondition {
	conditions := request.Status.Conditions
	if i := slices.IndexFunc(conditions, func(c cmapi.CertificateRequestCondition) bool { return c.Type == kind }); i >= 0 {
		return conditions[i]
	}
	return cmapi.CertificateRequestCondition{}
}

func pendingf(format string, args ...any) error { return issuer.Pending(fmt.Sprintf(format, args...)) }
