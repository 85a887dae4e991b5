// Package publish keeps the CAs of a set's certificates in a ConfigMap, the trust bundle, for clients.
package publish

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Result is zero for a set with no trust bundle.
type Result struct {
	// Write is the ConfigMap to create or update, or nil.
	Write *corev1.ConfigMap
	// Condition is Published.
	Condition metav1.Condition
	// Conflict says why the set may not write the ConfigMap, or is "".
	Conflict string
	// Copied is the resourceVersion of the bundle that it is a copy of, or "".
	Copied string
}

// Decide works out the trust bundle from the decided Secrets.
func Decide(d *state.Draft) Result {
	spec := d.Set.Spec.TrustBundle
	if spec == nil {
		return Result{}
	}
	name, live := fmt.Sprintf("ConfigMap %s/%s", d.Set.Namespace, spec.Name), d.ConfigMaps[string(spec.Name)]
	bundle := cmp.Or(live.DeepCopy(), &corev1.ConfigMap{})
	writer := bundle.Labels[v1alpha1.SetLabel]
	inherited := slices.Contains(d.Predecessors, writer)
	if live != nil && writer != d.Set.Name && !inherited {
		conflict := name + " exists, and this set did not make it; delete it, or give spec.trustBundle another name"
		condition := published(metav1.ConditionFalse, v1alpha1.ReasonOwnershipConflict, conflict)
		return Result{Conflict: conflict, Condition: condition}
	}
	present := d.ParseList([]byte(bundle.Data[pki.TrustKey]))
	var cas []*x509.Certificate
	var result Result
	if spec.From == nil {
		cas, result.Condition = ownCAs(d, name, present)
	} else {
		cas, result = copiedCAs(d, name, present)
	}
	if len(cas) == 0 {
		return result
	}
	if text := string(pki.EncodeCertificates(cas)); inherited || bundle.Data[pki.TrustKey] != text {
		bundle.Namespace, bundle.Name = d.Set.Namespace, string(spec.Name)
		bundle.Data = labels.Merge(bundle.Data, labels.Set{pki.TrustKey: text})
		metav1.SetMetaDataLabel(&bundle.ObjectMeta, v1alpha1.SetLabel, d.Set.Name)
		result.Write = bundle
	}
	return result
}

func published(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return state.Condition(v1alpha1.ConditionPublished, status, reason, "%s", message)
}

// ownCAs returns those of the set's certificates, and Published. name is that of the ConfigMap.
func ownCAs(d *state.Draft, name string, present []*x509.Certificate) ([]*x509.Certificate, metav1.Condition) {
	cas, recipients := clientTrust(d, present), d.Set.Spec.TrustBundle.ShareWith
	switch unreachable := share.Unreachable(d, recipients); {
	case len(cas) == 0 && awaitsCA(d):
		return nil, published(metav1.ConditionFalse, v1alpha1.ReasonWaitingForSecret,
			name+" is written once the set has a certificate")
	case len(cas) == 0:
		return nil, published(metav1.ConditionFalse, v1alpha1.ReasonInvalidSpec,
			name+" cannot be written, because no Secret of the set has a server's certificate with its CA; "+
				"list one that has, or remove spec.trustBundle")
	case len(recipients) > 0 && d.SharingRefusal != "":
		return cas, published(metav1.ConditionFalse, v1alpha1.ReasonNotAllowed,
			name+" is written, but not shared, because "+d.SharingRefusal)
	case unreachable.Objects():
		return cas, published(metav1.ConditionFalse, unreachable.Reason, name+" is written, but "+unreachable.Message)
	}
	return cas, published(metav1.ConditionTrue, v1alpha1.ReasonPublished,
		name+" has every CA of the set's certificates")
}

// copiedCAs returns those of the bundle that another namespace shares, or else the present ones.
func copiedCAs(d *state.Draft, name string, present []*x509.Certificate) ([]*x509.Certificate, Result) {
	spec := d.Set.Spec.TrustBundle
	key := state.SourceKey(d.Set, spec.From.Namespace, spec.From.Name)
	offer := d.Offers[reader.ConfigMap(string(spec.Name))]
	source := ptr.Deref(d.ConfigMaps[key], corev1.ConfigMap{})
	current := published(metav1.ConditionTrue, v1alpha1.ReasonPublished, name+" is a copy of "+key)

	withheld := offer.Withholds(source.ResourceVersion)
	cas := d.ParseList([]byte(source.Data[pki.TrustKey]))
	switch {
	case withheld.Ready() && len(cas) > 0:
		return cas, Result{Condition: current, Copied: source.ResourceVersion}
	case len(present) > 0 && offer.IsAboutToChange(withheld):
		return present, Result{Condition: current}
	}
	withheld = cmp.Or(withheld, state.NotOffered)
	message := fmt.Sprintf("%s: its source %s is not usable: %s", name, key, withheld.Message)
	if len(present) > 0 {
		message += "; the last good value is still delivered"
	}
	return present, Result{Condition: published(metav1.ConditionFalse, withheld.Reason, message)}
}

// awaitsCA reports whether a CA for clients may still come with a Secret, or with the database.
func awaitsCA(d *state.Draft) bool {
	if d.Database != nil && !d.Database.Exists() {
		return true
	}
	for _, s := range d.All {
		if s.IsForPEM() && (s.TLS != nil || s.Trust.SignsServer) && !s.Outcome.Ready() {
			return true
		}
	}
	return false
}

// clientTrust returns the CAs that a client needs. Those published so far stay while a pod may still
// present a certificate from them, and all of them while a certificate is amiss.
func clientTrust(d *state.Draft, present []*x509.Certificate) (cas []*x509.Certificate) {
	for _, s := range d.All {
		signsServer := s.Trust != nil && s.Trust.SignsServer
		switch bundle := d.BundleOf(s); {
		case s.Inferred != nil:
			// It may be a client's certificate for another system, whose CA must not come to be trusted.
		case s.IsLoadable(d.Now) && bundle != nil:
			cas = append(cas, serverCAs(d, s, bundle)...)
		case s.Outcome.Ready() && signsServer:
			cas = append(cas, d.CAsOf(s)...)
		case s.TLS != nil || signsServer:
			cas = append(cas, present...)
		}
	}
	for _, ca := range present {
		if !state.HasSameCA(cas, ca) && rollout.PodsMayPresent(d, ca) {
			cas = append(cas, ca)
		}
	}
	slices.SortFunc(cas, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(cas, (*x509.Certificate).Equal)
}

// serverCAs returns those of a Secret's CAs that clients are to trust.
func serverCAs(d *state.Draft, s *state.Secret, bundle *pki.Bundle) []*x509.Certificate {
	operatorCA := d.OperatorCA(s)
	return slices.DeleteFunc(bundle.Trust, func(ca *x509.Certificate) bool {
		// Where no CA is known, a certificate stands in as its own.
		standsIn := !ca.IsCA && !pki.IssuedBy(ca, ca)
		onlyForClients := s.IsGenerated() && ca.Equal(operatorCA) && !ca.Equal(bundle.Root()) && !s.Trust.SignsServer
		return standsIn || onlyForClients
	})
}
