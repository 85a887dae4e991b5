package v1alpha1

// SecretEntry describes one Secret.
//
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.source) || self.source != 'Generate'",message="from cannot be combined with source: Generate",fieldPath=".from"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || self.from.name != self.name",message="from must name another Secret than the entry does",fieldPath=".from"
// +kubebuilder:validation:XValidation:rule="self.role != 'opaque' || !has(self.source) || self.source != 'Generate' || has(self.keys)",message="keys is needed to generate an opaque Secret",fieldPath=".keys"
// +kubebuilder:validation:XValidation:rule="self.role != 'tls' || !has(self.source) || self.source != 'Generate' || (has(self.tls) && (has(self.tls.dnsNames) || has(self.tls.ipAddresses) || (has(self.tls.subject) && has(self.tls.subject.commonName))))",message="a generated certificate needs a name: give tls.dnsNames, tls.ipAddresses or tls.subject.commonName",fieldPath=".tls"
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || !(self.role in ['password', 'opaque'])",message="tls applies only to a role that holds a certificate",fieldPath=".tls"
// +kubebuilder:validation:XValidation:rule="!has(self.keys) || self.role != 'tls'",message="keys does not apply to the role tls, which always has tls.crt, tls.key and ca.crt",fieldPath=".keys"
// +kubebuilder:validation:XValidation:rule="self.role != 'pullSecret' || !has(self.source) || self.source != 'Generate'",message="a pull secret cannot be generated",fieldPath=".source"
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
	// opaque, and do not apply to the role tls.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Keys []Key `json:"keys,omitempty"`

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
	// Name is the source Secret, in the set's namespace.
	// +required
	Name SecretName `json:"name"`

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
}
