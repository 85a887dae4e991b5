package plan

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
)

// publish keeps the CAs of the set's certificates in a ConfigMap for clients.
func (d *decision) publish() {
	spec := d.Set.Spec.TrustBundle
	if spec == nil {
		return
	}
	live, name := d.ConfigMaps[string(spec.Name)], fmt.Sprintf("ConfigMap %s/%s", d.Set.Namespace, spec.Name)
	bundle := live.DeepCopy()
	if bundle == nil {
		bundle = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: d.Set.Namespace, Name: string(spec.Name)}}
		metav1.SetMetaDataLabel(&bundle.ObjectMeta, v1alpha1.SetLabel, d.Set.Name)
	}
	cas := d.clientTrust([]byte(bundle.Data[pki.TrustKey]))

	published := condition(v1alpha1.ConditionPublished, metav1.ConditionFalse, v1alpha1.ReasonWaitingForSecret, name+" is written once the set has a certificate")
	switch text := string(pki.EncodeCertificates(cas)); {
	case bundle.Labels[v1alpha1.SetLabel] != d.Set.Name:
		d.unpublished = name + " exists, and this set did not make it; delete it, or give spec.trustBundle another name"
		published.Reason, published.Message = v1alpha1.ReasonOwnershipConflict, d.unpublished
	case len(cas) > 0:
		published = condition(v1alpha1.ConditionPublished, metav1.ConditionTrue, v1alpha1.ReasonPublished, name+" has every CA of the set's certificates")
		if bundle.Data[pki.TrustKey] != text {
			bundle.Data = labels.Merge(bundle.Data, labels.Set{pki.TrustKey: text})
			d.plan.TrustBundle = bundle
		}
	}
	d.conditions = append(d.conditions, published)
}

// clientTrust returns the CAs that a client needs. While a certificate is amiss, pods may still
// have the one before it, so those published so far stay.
func (d *decision) clientTrust(published []byte) (cas []*x509.Certificate) {
	for _, it := range d.byName {
		switch bundle := d.bundleOf(it); {
		case it.ready && bundle != nil:
			// Where no CA is known, a certificate stands in as its own.
			cas = append(cas, slices.DeleteFunc(bundle.Trust, func(c *x509.Certificate) bool { return !c.IsCA && !pki.IssuedBy(c, c) })...)
		case it.tls != nil:
			before, _ := pki.ParseCertificates(pki.TrustKey, published)
			cas = append(cas, before...)
		}
	}
	slices.SortFunc(cas, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(cas, (*x509.Certificate).Equal)
}
