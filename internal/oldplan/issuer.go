package oldplan

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"path"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// signer is whoever spec.issuer chooses.
type signer struct {
	// id is kept with each certificate, to notice a change of issuer. It is "" for the set's own CA.
	id string
	// name is how messages call it.
	name string
	// authority is nil for a remote issuer, and for the set's own CA before it is made.
	authority *pki.Authority
	remote    bool
	// roots are the CAs that its certificates are known to need, if any are.
	roots []*x509.Certificate
	// unusable says why nothing can be asked of it.
	unusable result
}

// source tells one signer's certificates from another's, and the built-in CA's from its successor's.
func (s signer) source() string {
	if s.id == "" && s.authority != nil {
		return "builtIn/" + fingerprint(s.authority.Certificate)
	}
	return s.id
}

// Inputs names what a set reads besides the Secrets of its entries.
func Inputs(set *v1alpha1.SecretSet) (secrets, configMaps []string) {
	secrets, trust := issuerInputs(set.Spec.Issuer)
	for _, entry := range set.Spec.Secrets {
		if entry.From != nil {
			trust = append(trust, entry.From.Trust)
		}
	}
	moreSecrets, configMaps := holders(trust)
	if bundle := set.Spec.TrustBundle; bundle != nil {
		configMaps = append(configMaps, string(bundle.Name))
	}
	return append(secrets, moreSecrets...), configMaps
}

func issuerInputs(spec *v1alpha1.Issuer) (secrets []string, trust []*v1alpha1.TrustSource) {
	switch {
	case spec == nil:
	case spec.CA != nil:
		secrets = []string{string(spec.CA.Name)}
	case spec.CertManager != nil:
		trust = append(trust, spec.CertManager.Trust)
	case spec.StepCA != nil:
		secrets = []string{string(spec.StepCA.Password.Name)}
	case spec.Vault != nil:
		trust = append(trust, spec.Vault.ServerTrust, spec.Vault.Trust)
		if token := spec.Vault.Auth.Token; token != nil {
			secrets = []string{string(token.Name)}
		}
	}
	return secrets, trust
}

func (d *decision) findSigner() signer {
	s := d.namedSigner()
	if d.IssuerRefusal != "" {
		s.unusable = faulty(v1alpha1.ReasonIssuerFailed, "%s", d.IssuerRefusal)
	}
	return s
}

func (d *decision) namedSigner() signer {
	spec := d.Set.Spec.Issuer
	if spec == nil {
		return signer{name: "the built-in CA", authority: d.Authority}
	}
	s, anchor := describe(spec)
	secrets, trust := issuerInputs(spec)
	for _, name := range secrets {
		if d.Secrets[name] == nil {
			s.unusable = d.absent(name, "create it").prefixed("spec.issuer needs Secret " + name + ": ")
			return s
		}
	}
	for _, source := range trust {
		roots, missing := d.readTrust(source)
		if !missing.ready() {
			s.unusable = missing.prefixed("spec.issuer needs ")
			return s
		}
		if source == anchor {
			s.roots = roots
		}
	}
	if spec.CA != nil {
		d.openSupplied(&s, string(spec.CA.Name))
	}
	return s
}

// describe also returns where the spec says that the issuer's root is.
func describe(spec *v1alpha1.Issuer) (signer, *v1alpha1.TrustSource) {
	switch cm, step, vault := spec.CertManager, spec.StepCA, spec.Vault; {
	case cm != nil:
		kind := cmp.Or(cm.Kind, "Issuer")
		return signer{remote: true, name: kind + " " + cm.Name, id: path.Join("certManager", cmp.Or(cm.Group, "cert-manager.io"), kind, cm.Name)}, cm.Trust
	case step != nil:
		return signer{remote: true, name: "step-ca at " + string(step.URL), id: path.Join("stepCA", step.RootFingerprint, step.Provisioner)}, nil
	case vault != nil:
		id := path.Join("vault", string(vault.URL), string(vault.Namespace), cmp.Or(string(vault.Mount), "pki"), string(vault.Role))
		return signer{remote: true, name: "Vault at " + string(vault.URL), id: id}, vault.Trust
	default:
		return signer{name: "the CA in Secret " + string(spec.CA.Name)}, nil
	}
}

func (d *decision) openSupplied(s *signer, secret string) {
	authority, fault := pki.OpenAuthority(d.Secrets[secret].Data, d.now)
	switch {
	case fault == nil:
		// A CA is known by its key, whatever Secret it is in and however often it is renewed.
		s.id, s.authority = "ca/"+store.Fingerprint(authority.Certificate.RawSubjectPublicKeyInfo), authority
		_, s.roots = authority.Chain()
	case fault.Pending:
		s.unusable = waiting(v1alpha1.ReasonIssuerPending, "%s cannot sign yet: %s", s.name, fault)
	default:
		d.recheckAt(d.now.Add(pollEvery))
		s.unusable = faulty(v1alpha1.ReasonIssuerFailed, "%s cannot sign: %s", s.name, fault)
	}
}

// setup changes whenever somebody may have mended what a failed request failed on.
func (d *decision) setup() string {
	versions := fmt.Sprint(d.Set.UID, d.Set.Generation)
	secrets, trust := issuerInputs(d.Set.Spec.Issuer)
	moreSecrets, configMaps := holders(trust)
	for _, name := range append(secrets, moreSecrets...) {
		versions += "/" + d.Secrets[name].ResourceVersion
	}
	for _, name := range configMaps {
		versions += "/" + d.ConfigMaps[name].ResourceVersion
	}
	if account := d.ServiceAccounts[vaultAccount(d.Set)]; account != nil {
		versions += "/" + account.ResourceVersion
	}
	return store.Fingerprint([]byte(versions))
}

func vaultAccount(set *v1alpha1.SecretSet) string {
	if spec := set.Spec.Issuer; spec != nil && spec.Vault != nil && spec.Vault.Auth.Kubernetes != nil {
		return spec.Vault.Auth.Kubernetes.ServiceAccountName
	}
	return ""
}
