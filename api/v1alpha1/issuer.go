package v1alpha1

// Issuer names exactly one issuer. certlatch makes the private key, and an issuer sees only the
// signing request.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type Issuer struct {
	// CA signs with a CA whose key is in a Secret: your own, or one that a set generates with the
	// role ca for several sets to share.
	// +optional
	CA *CAIssuer `json:"ca,omitempty"`

	// CertManager sends CertificateRequests to an issuer of cert-manager, or to an external one.
	// +optional
	CertManager *CertManagerIssuer `json:"certManager,omitempty"`

	// StepCA asks a step-ca server directly.
	// +optional
	StepCA *StepCAIssuer `json:"stepCA,omitempty"`

	// Vault asks the PKI engine of a Vault server.
	// +optional
	Vault *VaultIssuer `json:"vault,omitempty"`
}

// CAIssuer names the Secret of a CA.
type CAIssuer struct {
	// Name is a Secret in the set's namespace with the CA's tls.crt and tls.key. If the CA is an
	// intermediate, its root must be in ca.crt or at the end of tls.crt.
	// +required
	Name SecretName `json:"name"`
}

// CertManagerIssuer refers to an issuer in the way that a Certificate's issuerRef does.
type CertManagerIssuer struct {
	// Name is the issuer's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// Kind is the issuer's kind. The default is Issuer.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Kind string `json:"kind,omitempty"`

	// Group is the issuer's API group. The default is cert-manager.io.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`

	// Trust names either a Secret or a ConfigMap whose CAs become ca.crt. Use it for an issuer that
	// does not return its root.
	// +optional
	Trust *TrustSource `json:"trust,omitempty"`
}

// StepCAIssuer describes a step-ca server and one of its JWK provisioners.
type StepCAIssuer struct {
	// URL is the server's address, as https://HOST or https://HOST:PORT. The controller must be
	// configured to allow it.
	// +required
	URL IssuerURL `json:"url"`

	// RootFingerprint is the SHA-256 of the server's root certificate, as step certificate
	// fingerprint prints it. Nothing is sent to a server that has another root.
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{64}$`
	// +kubebuilder:validation:MaxLength=64
	// +required
	RootFingerprint string `json:"rootFingerprint"`

	// Provisioner is the name of a JWK provisioner.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Provisioner string `json:"provisioner"`

	// Password is the Secret with the provisioner's password, by default under the key password.
	// The Secret must have the annotation certlatch.io/issuer-url, with the value of url.
	// +required
	Password KeyReference `json:"password"`
}

// VaultIssuer describes a role of Vault's PKI engine, and how to log in.
type VaultIssuer struct {
	// URL is the server's address, as https://HOST or https://HOST:PORT. The controller must be
	// configured to allow it.
	// +required
	URL IssuerURL `json:"url"`

	// Namespace is a namespace of Vault Enterprise or OpenBao.
	// +optional
	Namespace VaultPath `json:"namespace,omitempty"`

	// Mount is where the PKI engine is mounted. The default is pki.
	// +optional
	Mount VaultPath `json:"mount,omitempty"`

	// Role is the PKI role to sign with.
	// +required
	Role VaultRole `json:"role"`

	// Auth says how to log in. Give either kubernetes or token.
	// +required
	Auth VaultAuth `json:"auth"`

	// ServerTrust names either a Secret or a ConfigMap with the CAs that verify the server's own
	// certificate. The default is the public CAs.
	// +optional
	ServerTrust *TrustSource `json:"serverTrust,omitempty"`

	// Trust names either a Secret or a ConfigMap whose CAs become ca.crt. Use it for a mount that does
	// not hold its root.
	// +optional
	Trust *TrustSource `json:"trust,omitempty"`
}

// VaultAuth names exactly one way to log in.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type VaultAuth struct {
	// Kubernetes logs in with a short-lived token of a ServiceAccount.
	// +optional
	Kubernetes *VaultKubernetesAuth `json:"kubernetes,omitempty"`

	// Token is the Secret with a Vault token, by default under the key token. The Secret must have
	// the annotation certlatch.io/issuer-url, with the value of url.
	// +optional
	Token *KeyReference `json:"token,omitempty"`
}

// VaultKubernetesAuth describes a role of Vault's Kubernetes auth method.
type VaultKubernetesAuth struct {
	// Mount is where the auth method is mounted. The default is kubernetes.
	// +optional
	Mount VaultPath `json:"mount,omitempty"`

	// Role is the auth role to log in with.
	// +required
	Role VaultRole `json:"role"`

	// ServiceAccountName is a ServiceAccount in the set's namespace. It must have the annotation
	// certlatch.io/issuer-url, with the value of url, and a Role must let certlatch create its tokens.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +required
	ServiceAccountName string `json:"serviceAccountName"`
}

// IssuerURL is https, a host and an optional port.
//
// +kubebuilder:validation:MaxLength=300
// +kubebuilder:validation:XValidation:rule="self.matches('^https://([A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')",message="must be https://HOST or https://HOST:PORT, with no path or user name"
type IssuerURL string

// VaultPath is one or more names joined by slashes.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^\w[-.\w]*(/\w[-.\w]*)*$`
type VaultPath string

// VaultRole is the name of a role in Vault.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^\w[-.\w]*$`
type VaultRole string

// TrustSource names exactly one place, in the set's namespace, that holds CA certificates as PEM.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type TrustSource struct {
	// Secret holds the certificates, by default under the key ca.crt.
	// +optional
	Secret *KeyReference `json:"secret,omitempty"`

	// ConfigMap holds the certificates, by default under the key ca.crt.
	// +optional
	ConfigMap *KeyReference `json:"configMap,omitempty"`
}

// KeyReference names one key of an object in the set's namespace.
type KeyReference struct {
	// Name is the object's name.
	// +required
	Name SecretName `json:"name"`

	// Key is the key, if it is not the default.
	// +optional
	Key KeyName `json:"key,omitempty"`
}

// KeyName is a key of a Secret or a ConfigMap.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
type KeyName string
