package oldplan

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Trust returns the PEM that a source holds, or nil if it is nil or cannot be read.
func (s *Snapshot) Trust(source *v1alpha1.TrustSource) []byte {
	roots, _ := s.readTrust(source)
	return pki.EncodeCertificates(roots)
}

// readTrust returns nothing for a nil source. Its message begins with the source's kind and name.
func (s *Snapshot) readTrust(source *v1alpha1.TrustSource) ([]*x509.Certificate, result) {
	if source == nil {
		return nil, result{}
	}
	ref := cmp.Or(source.Secret, source.ConfigMap)
	holder, data := s.holder(source)
	if data == nil {
		return nil, waiting(v1alpha1.ReasonWaitingForSecret, "%s, which does not exist yet; create it", holder)
	}
	key := cmp.Or(string(ref.Key), pki.TrustKey)
	if fault := finding.MissingKeys(data, key); fault != nil {
		// Whatever injects a bundle does so a moment after its object is created.
		return nil, waiting(v1alpha1.ReasonWaitingForSecret, "%s, but %s", holder, fault)
	}
	repaired, _ := pki.Repair(map[string][]byte{pki.TrustKey: data[key]}, pki.Requirement{})
	roots, fault := pki.ParseCertificates(key, repaired[pki.TrustKey])
	if fault != nil {
		return nil, faulty(v1alpha1.ReasonInvalidSecret, "%s, but %s", holder, fault)
	}
	return roots, result{}
}

// holder names the object of a source, and returns its data, which is nil only if it does not exist.
func (s *Snapshot) holder(source *v1alpha1.TrustSource) (string, map[string][]byte) {
	data := map[string][]byte{}
	if ref := source.Secret; ref != nil {
		name, secret := fmt.Sprint("Secret ", ref.Name), s.Secrets[string(ref.Name)]
		if secret == nil {
			return name, nil
		}
		maps.Copy(data, secret.Data)
		return name, data
	}
	name, configMap := fmt.Sprint("ConfigMap ", source.ConfigMap.Name), s.ConfigMaps[string(source.ConfigMap.Name)]
	if configMap == nil {
		return name, nil
	}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return name, data
}

func holders(sources []*v1alpha1.TrustSource) (secrets, configMaps []string) {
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
