package v1alpha1

// SecretEntry describes one Secret.
//
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.source) || self.source != 'Generate'",message="from cannot be combined with source: Generate",fieldPath=".from"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || has(self.from.__namespace__) || self.from.name != self.name",message="from must name another Secret than the entry does",fieldPath=".from"
// +kubebuilder:validation:XValidation:rule="self.role != 'opaque' || !has(self.source) || self.source != 'Generate' || has(self.keys)",message="keys is needed to generate an opaque Secret",fieldPath=".keys"
// +kubebuilder:validation:XValidation:rule="self.role != 'tls' || !has(self.source) || self.source != 'Generate' || (has(self.tls) && (has(self.tls.dnsNames) || has(self.tls.ipAddresses) || (has(self.tls.subject) && has(self.tls.subject.commonName))))",message="a generated certificate needs a name: give tls.dnsNames, tls.ipAddresses or tls.subject.commonName",fieldPath=".tls"
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || !(self.role in ['password', 'opaque'])",message="tls applies only to a role that holds a certificate",fieldPath=".tls"
// +kubebuilder:validation:XValidation:rule="!has(self.keys) || self.role != 'tls' || self.keys.all(k, has(k.template))",message="keys does not apply to the role tls, which always has tls.crt, tls.key and ca.crt, except to add templates",fieldPath=".keys"
// +kubebuilder:validation:XValidation:rule="self.role != 'pullSecret' || !has(self.source) || self.source != 'Generate'",message="a pull secret cannot be generated",fieldPath=".source"
// +kubebuilder:validation:XValidation:rule="has(self.from) || (has(self.source) && self.source == 'Generate') || !has(self.keys) || !self.keys.exists(k, has(k.template))",message="a template needs source: Generate or from, because certlatch does not write an external Secret",fieldPath=".keys"
// +kubebuilder:validation:XValidation:rule="has(self.from) || (has(self.source) && self.source == 'Generate') || !has(self.metadata)",message="metadata needs source: Generate or from, because certlatch does not write an external Secret",fieldPath=".metadata"
// +kubebuilder:validation:XValidation:rule="!has(self.shareWith) || self.role != 'ca'",message="a CA's key is never shared; share spec.trustBundle, or a certificate that the CA has signed",fieldPath=".shareWith"
// +kubebuilder:validation:XValidation:rule="!has(self.shareWith) || !has(self.from) || !has(self.from.__namespace__)",message="a copy from another namespace cannot be shared on; have the set that it comes from share it",fieldPath=".shareWith"
type SecretEntry struct {
	// Name is the Secret that the database reads.
	// +required
	Name SecretName `json:"name"`

	// Role says what the Secret is for, which decides how it is checked and generated. Any set may
	// use tls, password, opaque, keystore, pullSecret and ca. Each kind of database adds its own,
	// named after the fields that refer to Secrets.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z][A-Za-z0-9]*$`
	// +required
	Role Role `json:"role"`

	// Source is External if someone else writes the Secret and certlatch waits for it, or Generate
	// if certlatch makes it. The default is External.
	// +kubebuilder:default=External
	// +optional
	Source Source `json:"source,omitempty"`

	// From names a source, which is a Secret that someone else writes. certlatch checks it, delivers a
	// copy under this entry's name, and keeps the last good copy if the source goes bad. It cannot be
	// combined with source: Generate.
	// +optional
	From *SourceReference `json:"from,omitempty"`

	// TLS describes the certificate. It is a request if the certificate is generated, and a requirement
	// if someone else issues it. It adds to what the database itself needs. To generate the role tls,
	// give dnsNames, ipAddresses or subject.commonName.
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// Keystore describes the Java keystore and truststore, for a role that has them. A database that
	// names them decides their keys itself.
	// +optional
	Keystore *Keystore `json:"keystore,omitempty"`

	// Keys must be present in the Secret and not empty. They replace username and password for the role
	// password, and add to the keys of a database's own role. They are needed to generate the role
	// opaque. A key with a template is added to any role's keys, and is the only kind that tls takes.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Keys []Key `json:"keys,omitempty"`

	// Metadata is put on a Secret that certlatch writes. Only someone who may read the namespace's
	// Secrets can set it.
	// +optional
	Metadata *SecretMetadata `json:"metadata,omitempty"`

	// ShareWith lists the namespaces whose sets may copy the Secret, with from.namespace. Only someone
	// who may read the namespace's Secrets can set it.
	// +listType=map
	// +listMapKey=namespace
	// +kubebuilder:validation:MaxItems=64
	// +optional
	ShareWith []Recipient `json:"shareWith,omitempty"`

	// Waive turns off checks that flag a likely mistake, for a Secret that is meant as it is.
	// +listType=map
	// +listMapKey=check
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Waive []Waiver `json:"waive,omitempty"`
}

// SecretName is the name of a Secret in the set's namespace.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
// +kubebuilder:validation:XValidation:rule="!self.endsWith('-certlatch-store')",message="names that end in -certlatch-store are kept for the stores of SecretSets"
type SecretName string

// Role says what a Secret is for.
type Role string

// The roles that any set may use.
const (
	RoleTLS        Role = "tls"
	RolePassword   Role = "password"
	RoleOpaque     Role = "opaque"
	RoleKeystore   Role = "keystore"
	RolePullSecret Role = "pullSecret"
	RoleCA         Role = "ca"
)

// Source says who provides a Secret.
//
// +kubebuilder:validation:Enum=External;Generate
type Source string

// The values of Source.
const (
	SourceExternal Source = "External"
	SourceGenerate Source = "Generate"
)

// SourceReference names the Secret that an entry is copied from.
type SourceReference struct {
	// Name is the source Secret.
	// +required
	Name SecretName `json:"name"`

	// Namespace is that of the source, if it is not the set's own. A set there must list this set's
	// namespace under the Secret's shareWith.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// Keys renames keys of the source. The others keep their names.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Keys []KeyMapping `json:"keys,omitempty"`

	// Trust names either a Secret or a ConfigMap with CAs. They are delivered as ca.crt, in place of
	// any that the source has.
	// +optional
	Trust *TrustSource `json:"trust,omitempty"`

	// PasswordChanges is Automatic, the default, to deliver a changed password if the database's
	// operator can apply it, or Manual to wait for an override. A password that the operator cannot
	// apply always waits for one.
	// +optional
	PasswordChanges Mode `json:"passwordChanges,omitempty"`
}

// KeyMapping delivers a key of the source under another name.
type KeyMapping struct {
	// Name is the key that the database reads.
	// +required
	Name KeyName `json:"name"`

	// From is the key in the source.
	// +required
	From KeyName `json:"from"`
}

// Keystore describes a Java keystore and truststore.
type Keystore struct {
	// Format is JKS or PKCS12, for files that certlatch builds. The default is PKCS12, or what the
	// database is set up for. Files that others build may have either format.
	// +kubebuilder:validation:Enum=JKS;PKCS12
	// +optional
	Format string `json:"format,omitempty"`

	// KeystoreKey is the Secret's key for the keystore. The default is keystore.
	// +optional
	KeystoreKey KeyName `json:"keystoreKey,omitempty"`

	// TruststoreKey is the Secret's key for the truststore. The default is truststore.
	// +optional
	TruststoreKey KeyName `json:"truststoreKey,omitempty"`

	// PasswordKey is the Secret's key for one password that both files share. By default each has its
	// own, under keystore-password and truststore-password.
	// +optional
	PasswordKey KeyName `json:"passwordKey,omitempty"`
}

// Key is one key of a Secret's data.
//
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !has(self.length)",message="give value or length, not both",fieldPath=".length"
// +kubebuilder:validation:XValidation:rule="!has(self.template) || (!has(self.value) && !has(self.length))",message="a key with a template takes no value or length",fieldPath=".template"
type Key struct {
	// Name is the key's name in the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
	// +required
	Name string `json:"name"`

	// Value is written as it is when the Secret is generated. Whoever can read the SecretSet can
	// read it, so use it for user names and the like.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Value string `json:"value,omitempty"`

	// Length is the number of random letters and digits to generate, if there is no value. The default
	// is 32. A value is generated once, so a later change of length has no effect.
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Length int32 `json:"length,omitempty"`

	// Template derives the value from the Secret's other keys, in Go's template syntax, as in
	// redis://:{{ .password | urlescape }}@cache. The value changes in the same write as they do.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Template string `json:"template,omitempty"`
}

// SecretMetadata is what an entry adds to the metadata of its Secret. A key that is taken out here is
// taken off the Secret.
type SecretMetadata struct {
	// Labels may have no key under certlatch.io/.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('certlatch.io/'))",message="keys under certlatch.io/ are certlatch's own"
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations may have no key under certlatch.io/.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('certlatch.io/'))",message="keys under certlatch.io/ are certlatch's own"
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}
