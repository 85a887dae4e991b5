package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TLS describes a certificate.
type TLS struct {
	// DNSNames must all be covered by the certificate. A wildcard covers one label.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^(\*\.)?[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?(\.[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?)*$`
	// +optional
	DNSNames []string `json:"dnsNames,omitempty"`

	// AllowedDomains limits the names that certlatch works out from the database to these domains and
	// their subdomains. Use it for an issuer that would refuse other names. It does not limit dnsNames.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	AllowedDomains []string `json:"allowedDomains,omitempty"`

	// IPAddresses must all be in the certificate.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=45
	// +optional
	IPAddresses []string `json:"ipAddresses,omitempty"`

	// Subject gives attributes that the certificate's subject must have.
	// +optional
	Subject *Subject `json:"subject,omitempty"`

	// Usages are what the certificate must be good for: serverAuth, clientAuth or both.
	// A generated certificate has both by default.
	// +listType=set
	// +kubebuilder:validation:MaxItems=2
	// +optional
	Usages []Usage `json:"usages,omitempty"`

	// Duration is the lifetime to ask for, from 10s to 87600h. An issuer may grant less. The default is
	// 2160h (90 days), but cert-manager, step-ca and Vault use their own. An external certificate may
	// have any lifetime.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$') && duration(self) >= duration('10s') && duration(self) <= duration('87600h')",message="must be from 10s to 87600h, in the units h, m and s, such as 720h"
	// +optional
	Duration *metav1.Duration `json:"duration,omitempty"`

	// PrivateKey chooses the kind of key. A generated key is ECDSA P-256 by default.
	// +optional
	PrivateKey *PrivateKey `json:"privateKey,omitempty"`
}

// Usage is an extended key usage.
//
// +kubebuilder:validation:Enum=serverAuth;clientAuth
type Usage string

// The values of Usage.
const (
	UsageServerAuth Usage = "serverAuth"
	UsageClientAuth Usage = "clientAuth"
)

// Subject holds attributes of a certificate's subject.
type Subject struct {
	// CommonName is the attribute CN. For a generated certificate the default is the Secret's name
	// or, with cert-manager, step-ca and Vault, one of its DNS names.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +optional
	CommonName string `json:"commonName,omitempty"`

	// Organizations are the attributes O.
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Organizations []string `json:"organizations,omitempty"`

	// OrganizationalUnits are the attributes OU.
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	OrganizationalUnits []string `json:"organizationalUnits,omitempty"`
}

// PrivateKey is a kind of private key.
//
// +kubebuilder:validation:XValidation:rule="!has(self.size) || self.size in (self.algorithm == 'RSA' ? [2048, 3072, 4096] : [256, 384])",message="must be 256 or 384 for ECDSA, and 2048, 3072 or 4096 for RSA",fieldPath=".size"
type PrivateKey struct {
	// Algorithm is ECDSA or RSA.
	// +kubebuilder:validation:Enum=ECDSA;RSA
	// +required
	Algorithm string `json:"algorithm"`

	// Size is in bits: 256 (the default) or 384 for ECDSA, and 2048 (the default), 3072 or 4096 for
	// RSA. For an external key it is a minimum.
	// +optional
	Size int32 `json:"size,omitempty"`
}
