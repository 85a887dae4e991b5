package backend

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"path"
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"go.step.sm/crypto/pemutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/profile"
)

// Requests is the kind of the objects through which cert-manager is asked.
var Requests = profile.Kind{
	GroupVersionKind: cmapi.SchemeGroupVersion.WithKind(cmapi.CertificateRequestKind),
	Resource:         "certificaterequests",
}

var usageNames = map[x509.ExtKeyUsage]cmapi.KeyUsage{
	x509.ExtKeyUsageServerAuth: cmapi.UsageServerAuth,
	x509.ExtKeyUsageClientAuth: cmapi.UsageClientAuth,
}

func certManagerBackend(spec *v1alpha1.CertManagerIssuer) backend {
	reference := cmmeta.IssuerReference{
		Name:  spec.Name,
		Kind:  cmp.Or(spec.Kind, cmapi.IssuerKind),
		Group: cmp.Or(spec.Group, Requests.Group),
	}
	return backend{
		Description: issuer.Description{
			Name:  describe(reference),
			ID:    path.Join("certManager", reference.Group, reference.Kind, reference.Name),
			Trust: []*v1alpha1.TrustSource{spec.Trust},
			Roots: spec.Trust,
			// Any of its issuers may be, or may pass the request on to, an ACME server.
			Rationed: true,
		},
		check:   func(p Policy) error { return p.checkIssuer(reference) },
		connect: func(env Environment) issuer.Issuer { return certManager{env, reference} },
	}
}

// checkIssuer takes only cert-manager's own Issuer to be confined to a namespace. The controller of
// an external kind may look a name up wherever it likes.
func (p Policy) checkIssuer(reference cmmeta.IssuerReference) error {
	kind := reference.Kind + "." + reference.Group
	entries := sets.New(Any, kind+"/"+Any, kind+"/"+reference.Name)
	if kind == "ClusterIssuer.cert-manager.io" && !strings.Contains(reference.Name, "/") {
		entries.Insert(reference.Name)
	}
	if p.Issuers == nil || kind == "Issuer.cert-manager.io" || entries.HasAny(p.Issuers...) {
		return nil
	}
	return refusedf("this installation does not allow %s/%s; "+
		"have its administrator add that to the controller's --allowed-cluster-issuers "+
		"(in the Helm chart, to issuers.allowedClusterIssuers), or use an Issuer in the set's namespace",
		kind, reference.Name)
}

// certManager signs through CertificateRequests, which it leaves to others to approve and delete.
type certManager struct {
	Environment
	reference cmmeta.IssuerReference
}

// Sign implements issuer.Issuer. It does not wait for the answer.
func (c certManager) Sign(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
	switch installed, err := c.Serves(ctx, Requests); {
	case err != nil:
		return issuer.Certificate{}, err
	case !installed:
		return issuer.Certificate{},
			pendingf("cert-manager is not installed; install it, or choose another issuer in spec.issuer")
	}
	wanted := c.requestFor(request)
	found, err := c.getOrCreate(ctx, wanted)
	if err != nil {
		return issuer.Certificate{},
			fmt.Errorf("the API server did not take CertificateRequest %s/%s: %w", wanted.Namespace, wanted.Name, err)
	}
	if !bytes.Equal(found.Spec.Request, wanted.Spec.Request) || found.Spec.IssuerRef != wanted.Spec.IssuerRef {
		return issuer.Certificate{}, refusedf("CertificateRequest %s/%s is someone else's; "+
			"the next attempt has another name", found.Namespace, found.Name)
	}
	if err := verdict(found); err != nil {
		return issuer.Certificate{}, err
	}

	chain, chainErr := pemutil.ParseCertificateBundle(found.Status.Certificate)
	roots, rootsErr := parseOptional(found.Status.CA)
	if chainErr != nil || rootsErr != nil {
		return issuer.Certificate{}, failedf("%s answered with something other than PEM certificates; "+
			"check its controller", describe(found.Spec.IssuerRef))
	}
	return issuer.Certificate{Chain: chain, Roots: roots}, nil
}

func describe(reference cmmeta.IssuerReference) string { return reference.Kind + " " + reference.Name }

func (c certManager) requestFor(request issuer.Request) *cmapi.CertificateRequest {
	spec := cmapi.CertificateRequestSpec{
		Request: encodeCSR(request.CSR), IssuerRef: c.reference, Usages: []cmapi.KeyUsage{cmapi.UsageDigitalSignature},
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
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "SecretSet",
			Name: c.Set.Name, UID: c.Set.UID, Controller: new(true),
		}},
	}}
}

// getOrCreate goes by way of an unstructured object, which needs no place in the client's scheme.
func (c certManager) getOrCreate(
	ctx context.Context, wanted *cmapi.CertificateRequest,
) (*cmapi.CertificateRequest, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	if err != nil {
		return nil, err
	}
	object, existing := &unstructured.Unstructured{Object: content}, &unstructured.Unstructured{}
	object.SetGroupVersionKind(Requests.GroupVersionKind)
	existing.SetGroupVersionKind(Requests.GroupVersionKind)
	if err = c.Reader.Get(ctx, client.ObjectKeyFromObject(wanted), existing); apierrors.IsNotFound(err) {
		return wanted, c.Writer.Create(ctx, object)
	} else if err != nil {
		return nil, err
	}
	found := &cmapi.CertificateRequest{}
	return found, runtime.DefaultUnstructuredConverter.FromUnstructured(existing.Object, found)
}

// verdict is nil for a request that is signed. As for cert-manager's own Certificates, it need not be
// approved: whether to wait for that is the issuer's choice. Only a pending request is named, as the
// others are deleted, and each attempt has a name of its own.
func verdict(request *cmapi.CertificateRequest) error {
	signer := describe(request.Spec.IssuerRef)
	denied := conditionOf(request, cmapi.CertificateRequestConditionDenied)
	invalid := conditionOf(request, cmapi.CertificateRequestConditionInvalidRequest)
	ready := conditionOf(request, cmapi.CertificateRequestConditionReady)
	switch {
	case denied.Status == cmmeta.ConditionTrue:
		return refusedf("the request to %s was denied (%.300q); change the request, or the policy that denied it",
			signer, denied.Message)
	case invalid.Status == cmmeta.ConditionTrue:
		return refusedf("%s finds the request invalid (%.300q); change the entry's tls, or use another issuer",
			signer, invalid.Message)
	case strings.Contains(ready.Message, cmapi.CertificateRequestPrivateKeyAnnotationKey):
		return refusedf("%s is SelfSigned and needs the private key, which certlatch gives to no issuer; "+
			"use a CA issuer, or remove spec.issuer", signer)
	case ready.Reason == cmapi.CertificateRequestReasonFailed:
		return failedf("%s failed to sign (%.300q); check that issuer, and what it allows", signer, ready.Message)
	case ready.Status == cmmeta.ConditionTrue:
		return nil
	}
	return whyPending(request, ready.Message)
}

// whyPending takes what the issuer has said of a request so far.
func whyPending(request *cmapi.CertificateRequest, message string) error {
	name, signer := "CertificateRequest "+request.Namespace+"/"+request.Name, describe(request.Spec.IssuerRef)
	isApproved := conditionOf(request, cmapi.CertificateRequestConditionApproved).Status == cmmeta.ConditionTrue
	switch {
	case !isApproved && message != "":
		return pendingf("%s is waiting for %s (%.300q); approve it, if that issuer wants an approval",
			name, signer, message)
	case !isApproved && request.Spec.IssuerRef.Group != Requests.Group:
		return pendingf("%s is waiting for approval; approve it, or check the issuer's kind and group, "+
			"that its controller is running, and that cert-manager may approve for them (approveSignerNames)", name)
	case !isApproved:
		return pendingf(
			"%s is waiting for approval; approve it, or check that cert-manager or your approver is running", name)
	case strings.HasPrefix(message, "Referenced") && strings.Contains(message, "not found"):
		return pendingf("%s is waiting for %s, which does not exist; "+
			"create it, or correct the name and kind in spec.issuer.certManager", name, signer)
	case strings.Contains(message, "does not have a Ready status"):
		return pendingf("%s is waiting for %s, which is not ready; its status says why", name, signer)
	case message != "":
		return pendingf("%s is waiting for %s (%.300q)", name, signer, message)
	}
	return pendingf("%s is approved, and %s has not answered; check that its controller is running", name, signer)
}

func conditionOf(
	request *cmapi.CertificateRequest, kind cmapi.CertificateRequestConditionType,
) cmapi.CertificateRequestCondition {
	for _, condition := range request.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return cmapi.CertificateRequestCondition{}
}
