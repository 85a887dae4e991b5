package oldplan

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
	}
	inherited := slices.Contains(d.Predecessors, bundle.Labels[v1alpha1.SetLabel])
	if live == nil || inherited {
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
		if inherited || bundle.Data[pki.TrustKey] != text {
			bundle.Data = labels.Merge(bundle.Data, labels.Set{pki.TrustKey: text})
			d.plan.TrustBundle = bundle
		}
	}
	d.conditions = append(d.conditions, published)
}

// clientTrust returns the CAs that a client needs. Those published so far stay while a pod may still
// present a certificate from them, and all of them while a certificate is amiss.
func (d *decision) clientTrust(published []byte) (cas []*x509.Certificate) {
	before, _ := pki.ParseCertificates(pki.TrustKey, published)
	for _, it := range d.byName {
		signsServer := it.trust != nil && it.trust.SignsServer
		switch bundle := d.bundleOf(it); {
		case d.isLoadable(it) && bundle != nil:
			cas = append(cas, serverCAs(it, bundle)...)
		case it.ready && signsServer:
			cas = append(cas, d.casOf(it, d.current(it.Name))...)
		case it.tls != nil || signsServer:
			cas = append(cas, before...)
		}
	}
	for _, ca := range before {
		if !slices.ContainsFunc(cas, func(other *x509.Certificate) bool { return pki.SameCA(ca, other) }) && d.podsMayPresent(ca) {
			cas = append(cas, ca)
		}
	}
	slices.SortFunc(cas, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(cas, (*x509.Certificate).Equal)
}

// serverCAs returns those of the item's CAs that clients are to trust.
func serverCAs(it *item, bundle *pki.Bundle) []*x509.Certificate {
	signer := it.operatorCA()
	return slices.DeleteFunc(slices.Clone(bundle.Trust), func(ca *x509.Certificate) bool {
		// Where no CA is known, a certificate stands in as its own.
		standsIn := !ca.IsCA && !pki.IssuedBy(ca, ca)
		onlyForClients := it.isGenerated() && ca.Equal(signer) && !ca.Equal(bundle.Root()) && !it.trust.SignsServer
		return standsIn || onlyForClients
	})
}
