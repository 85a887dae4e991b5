package state

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Source is what an entry with from would deliver.
type Source struct {
	Data Data
	// Repairs says what was mended in its PEM.
	Repairs []string
}

// ReadSource returns a source with its keys renamed, its trust added and its PEM repaired.
// Passwords are never touched.
func (d *Draft) ReadSource(s *Secret) (Source, Outcome) {
	if why, unread := d.Unread[s.From]; unread {
		return Source{}, Faulty(v1alpha1.ReasonLimitExceeded, "%s", why)
	}
	secret, from := d.Secrets[s.From], s.Spec.From
	if withheld := d.guardSource(s, secret); !withheld.Ready() {
		return Source{}, withheld
	}
	offered := maps.Clone(secret.Data)
	if IsForeign(s.From) {
		delete(offered, pki.SignerKey)
	}
	data := Data{}
	maps.Copy(data, offered)
	for _, mapping := range from.Keys {
		delete(data, string(mapping.From))
	}
	for _, mapping := range from.Keys {
		if fault := finding.MissingKeys(offered, string(mapping.From)); fault != nil {
			return Source{}, Faulty(v1alpha1.ReasonInvalidSecret, "%s, or correct from.keys", fault).For(fault)
		}
		data[string(mapping.Name)] = offered[string(mapping.From)]
	}
	if from.Trust != nil {
		roots, missing := d.ReadTrust(from.Trust)
		if !missing.Ready() {
			return Source{}, missing.Prefixed("from.trust needs ")
		}
		data[pki.TrustKey] = pki.EncodeCertificates(roots)
	}
	if !s.HasPEM() && !s.IsCA() {
		return Source{Data: data}, Outcome{}
	}
	want := ptr.Deref(s.TLS, profile.TLS{}).Requirement
	// Tidying what the database already runs on would restart it for nothing.
	want.Plain = !SameData(s.Record.Data, data)
	repaired, repairs := pki.Repair(data, want)
	return Source{Data: maps.Clone(repaired), Repairs: repairs}, Outcome{}
}

// guardSource objects to a source that is absent, or that the set may not copy.
func (d *Draft) guardSource(s *Secret, source *corev1.Secret) Outcome {
	switch relay := d.Relayed[s.From]; {
	case IsForeign(s.From):
		return d.Offers[reader.Secret(s.Name)].Withholds(ptr.Deref(source, corev1.Secret{}).ResourceVersion)
	case source == nil:
		return d.Absent(s.From, s.WaitHint)
	case relay != "" && s.Sends():
		return Faulty(v1alpha1.ReasonNotAllowed,
			"SecretSet %s writes it and did not generate it, so an entry with shareWith or metadata may not copy it; "+
				"put those fields in that set, or name the original in from", relay)
	}
	return Outcome{}
}

// ReadTrust returns the CAs in a Secret or a ConfigMap, and none for nil. The outcome's message
// begins with that object's kind and name.
func (in *Inputs) ReadTrust(source *v1alpha1.TrustSource) ([]*x509.Certificate, Outcome) {
	if source == nil {
		return nil, Outcome{}
	}
	object, data := in.trustData(source)
	if data == nil {
		return nil, Waiting(v1alpha1.ReasonWaitingForSecret, "%s, which does not exist yet; create it", object)
	}
	key := cmp.Or(string(cmp.Or(source.Secret, source.ConfigMap).Key), pki.TrustKey)
	if fault := finding.MissingKeys(data, key); fault != nil {
		// Whatever injects a bundle does so a moment after its object is created.
		return nil, Waiting(v1alpha1.ReasonWaitingForSecret, "%s, but %s", object, fault).For(fault)
	}
	repaired, _ := pki.Repair(Data{pki.TrustKey: data[key]}, pki.Requirement{})
	roots, fault := pki.ParseCertificates(key, repaired[pki.TrustKey])
	if fault != nil {
		return nil, Faulty(v1alpha1.ReasonInvalidSecret, "%s, but %s", object, fault)
	}
	return roots, Outcome{}
}

// trustData names the object of a source, and returns its data, which is nil only if it does not exist.
func (in *Inputs) trustData(source *v1alpha1.TrustSource) (object string, data Data) {
	data = Data{}
	if ref := source.Secret; ref != nil {
		object = fmt.Sprint("Secret ", ref.Name)
		secret := in.Secrets[string(ref.Name)]
		if secret == nil {
			return object, nil
		}
		maps.Copy(data, secret.Data)
		return object, data
	}
	object = fmt.Sprint("ConfigMap ", source.ConfigMap.Name)
	configMap := in.ConfigMaps[string(source.ConfigMap.Name)]
	if configMap == nil {
		return object, nil
	}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return object, data
}

// TrustObjects names the objects of some sources, of which any may be nil.
func TrustObjects(sources ...*v1alpha1.TrustSource) (secrets, configMaps []string) {
	for _, source := range sources {
		switch {
		case source == nil:
		case source.Secret != nil:
			secrets = append(secrets, string(source.Secret.Name))
		default:
			configMaps = append(configMaps, string(source.ConfigMap.Name))
		}
	}
	return secrets, configMaps
}
