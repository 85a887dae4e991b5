package format

import "github.com/certlatch/certlatch/internal/profile/expr"

// Secret describes a Secret whose content certlatch understands.
type Secret struct {
	// ForEach is CEL for a list. The entry then counts once for each item, which is in the variable each.
	ForEach expr.Value `json:"forEach,omitempty"`
	// Field is where the resource names the Secret. It may not change while the database bootstraps.
	Field Path `json:"field,omitempty"`
	// Variables name further results, for this entry alone.
	// +kubebuilder:validation:MaxItems=16
	Variables []Variable `json:"variables,omitempty"`
	// Role is password or opaque for a Secret among several. Any other name makes a role of this
	// profile, for a Secret that the database depends on. Name that after the field.
	// +required
	Role Role `json:"role"`
	// Name is the Secret's where no field gives one. With neither, the database does without it.
	Name expr.Text `json:"name,omitempty"`
	// ShownAs is the field that messages name, in place of field.
	ShownAs expr.Text `json:"shownAs,omitempty"`
	// When is true if the database uses the Secret. The default is always.
	When expr.Condition `json:"when,omitempty"`
	// Named is true if the resource asks for this Secret in some other way than by field, so that name is no
	// default. certlatch init waits for a Secret that the resource names.
	Named expr.Condition `json:"named,omitempty"`
	// Invented is true if the operator makes it when it finds none. The default is never. certlatch check then
	// lets it be missing, and takes another writer of it for a race. certlatch init generates it under a default name.
	Invented expr.Condition `json:"invented,omitempty"`
	// Completed is set if the operator adds the keys that it lacks. certlatch check then lets a Secret in git have
	// only some, as long as the database has no set.
	Completed bool `json:"completed,omitempty"`
	// External is true if it must have values that exist elsewhere, and so cannot be generated.
	External expr.Condition `json:"external,omitempty"`
	// CrossSite is true if it must agree with a Secret at another site. That is like external, but certlatch keeps
	// what the database has started on, as when sites swap roles, and spec.issuer may sign a certificate.
	CrossSite expr.Condition `json:"crossSite,omitempty"`
	// Reloaded is set if a change to it is no cause to restart the database.
	Reloaded bool `json:"reloaded,omitempty"`
	// User is whose password it has.
	User expr.Text `json:"user,omitempty"`
	// Keys must be present.
	// +kubebuilder:validation:MaxItems=64
	Keys []Key `json:"keys,omitempty"`
	// Derived are the further keys that the operator would have written, had it made the Secret.
	// +kubebuilder:validation:MaxItems=32
	Derived []DerivedKey `json:"derived,omitempty"`
	// DerivedFromSpec is set if those depend on the spec. They are not written before the resource arrives then.
	DerivedFromSpec bool `json:"derivedFromSpec,omitempty"`
	// Certificate is set if it has tls.crt and tls.key.
	Certificate *Certificate `json:"certificate,omitempty"`
	// Trust is set if the database reads CAs from its ca.crt, for the certificate of another.
	Trust *Trust `json:"trust,omitempty"`
	// Keystores are read in place of PEM: a keystore for certificate, and a truststore for trust.
	// +kubebuilder:validation:MaxItems=4
	Keystores []Keystore `json:"keystores,omitempty"`
	// Type is given to the Secret if certlatch writes it.
	Type LabelKey `json:"type,omitempty"`
	// TypeRequired is set if the operator refuses a Secret of another type, whoever writes it.
	TypeRequired bool `json:"typeRequired,omitempty"`
	// Labels are given to the Secret if certlatch writes it.
	// +kubebuilder:validation:MaxProperties=16
	Labels map[string]expr.Text `json:"labels,omitempty"`
	// Unlabelled says what goes wrong if someone else writes it without those labels.
	Unlabelled expr.Text `json:"unlabelled,omitempty"`
	// LabelsRequired is set if the database is held until then. Otherwise that is a warning.
	LabelsRequired bool `json:"labelsRequired,omitempty"`
	// TakenOver is set if the operator makes the database the Secret's controlling owner, whoever wrote it.
	TakenOver bool `json:"takenOver,omitempty"`
	// OperatorKeys are those that the operator writes into it, whoever wrote the rest. certlatch neither
	// stores nor delivers them.
	// +kubebuilder:validation:MaxItems=32
	OperatorKeys []DataKey `json:"operatorKeys,omitempty"`
	// CachedKeys are those of the operatorKeys that it derives once and never compares, such as a hash of the
	// password. certlatch removes them in the write that changes one of the keys.
	// +kubebuilder:validation:MaxItems=32
	CachedKeys []DataKey `json:"cachedKeys,omitempty"`
	// RotatedWith is a key that the operator adds once it rotates the password itself. certlatch leaves a
	// Secret that has it to the operator.
	RotatedWith DataKey `json:"rotatedWith,omitempty"`
}

// Key describes one key of a Secret.
type Key struct {
	// Name is the key. An empty one is left out.
	// +required
	Name expr.Text `json:"name"`
	// Format is Text (the default) for a password or a user's name, Opaque for any bytes, KeyFile for
	// 768 bytes in base64, or EncryptionKey for 32 bytes in base64 that data at rest depends on.
	// +kubebuilder:validation:Enum=Text;Opaque;KeyFile;EncryptionKey
	Format string `json:"format,omitempty"`
	// Value is generated in place of a random one. It is for a user's name.
	Value expr.Text `json:"value,omitempty"`
	// FixedAs says why no other value will do, as in "the owner of the database". If it is empty, any will.
	FixedAs expr.Text `json:"fixedAs,omitempty"`
	// Optional is true if the database can do without it. It is asked only of a Secret that certlatch writes.
	Optional expr.Condition `json:"optional,omitempty"`
	// Length is that of a random value. The default is 32.
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=1024
	Length int `json:"length,omitempty"`
	// Wrapper is text around a random value, which stands in it as %s, or in quotes as %q.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[^%]*%[sq][^%]*$`
	Wrapper string `json:"wrapper,omitempty"`
	// Forbidden has the characters that the operator cannot handle in the value.
	// +kubebuilder:validation:MaxLength=64
	Forbidden string `json:"forbidden,omitempty"`
	// ForbiddenFirst has those that it refuses only at the start.
	// +kubebuilder:validation:MaxLength=64
	ForbiddenFirst string `json:"forbiddenFirst,omitempty"`
	// Syntax is a further check: Bcrypt (at most 55 bytes), JSONObject, or AuthToken (YAML that may have auth_token).
	// +kubebuilder:validation:Enum=Bcrypt;JSONObject;AuthToken
	Syntax string `json:"syntax,omitempty"`
}

// DerivedKey is a key that follows from a Secret's others.
type DerivedKey struct {
	// Name is the key. An empty one is left out.
	// +required
	Name expr.Text `json:"name"`
	// Template is as in a SecretSet's entry, as in {{ .password }}. What ${...} gives stays text in it.
	// +required
	Template Template `json:"template"`
	// Guess is set if the template assumes a setting of the operator, such as the cluster's domain.
	Guess bool `json:"guess,omitempty"`
}

// Template is a text that gives one of package keytemplate.
// +kubebuilder:validation:MaxLength=8192
type Template string

// Certificate is what a database asks of a certificate.
type Certificate struct {
	// Usages are those that it must allow.
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:Enum=ServerAuth;ClientAuth
	Usages []string `json:"usages,omitempty"`
	// Hosts are the names that it must cover, whoever issues it.
	// +kubebuilder:validation:MaxItems=32
	Hosts []expr.Text `json:"hosts,omitempty"`
	// Names go into one that certlatch generates. Give all that the operator's own would have had.
	// +kubebuilder:validation:MaxItems=32
	Names []expr.Text `json:"names,omitempty"`
	// CommonName goes into one that certlatch generates.
	CommonName expr.Text `json:"commonName,omitempty"`
	// Organizations go into one that certlatch generates.
	// +kubebuilder:validation:MaxItems=8
	Organizations []expr.Text `json:"organizations,omitempty"`
	// SubjectRequired is true if any certificate must have that common name and those organizations.
	SubjectRequired expr.Condition `json:"subjectRequired,omitempty"`
	// Member is true if the holder proves by its O, OU and DC that it belongs to the cluster.
	Member expr.Condition `json:"member,omitempty"`
	// VerifiedBy names the Secrets whose CAs it is checked against.
	// +kubebuilder:validation:MaxItems=8
	VerifiedBy []expr.Text `json:"verifiedBy,omitempty"`
	// WithoutCA is set if the database reads no ca.crt beside it.
	WithoutCA bool `json:"withoutCA,omitempty"`
	// RSA is set if one that certlatch generates is to have an RSA key. The default is ECDSA.
	RSA bool `json:"rsa,omitempty"`
	// IntermediatesInCA is set if the database verifies it without the rest of tls.crt, so that ca.crt
	// needs the intermediates too.
	IntermediatesInCA bool `json:"intermediatesInCA,omitempty"`
	// Joined is set if the database appends tls.crt to tls.key to make one file.
	Joined bool `json:"joined,omitempty"`
	// PKCS8 is set if it reads only PRIVATE KEY blocks.
	PKCS8 bool `json:"pkcs8,omitempty"`
	// WithoutBOM is set if it cannot read past a byte order mark, as Go programs cannot.
	WithoutBOM bool `json:"withoutBOM,omitempty"`
}

// Trust is what a database asks of a Secret's CAs.
type Trust struct {
	// Signs is true if the operator issues certificates with the CA. It needs ca.key then, in SEC 1.
	Signs expr.Condition `json:"signs,omitempty"`
	// SignsServer is true if the server's is among those, so that clients must trust the CA.
	SignsServer expr.Condition `json:"signsServer,omitempty"`
	// MaySign is true if the operator signs on demand. A CA that certlatch generates has its key from the start then.
	MaySign expr.Condition `json:"maySign,omitempty"`
	// Requested says what it has been asked to sign on demand, and what follows if it cannot.
	Requested expr.Text `json:"requested,omitempty"`
}

// Keystore is a Java keystore or truststore.
type Keystore struct {
	// Key is the one that holds it.
	// +required
	Key DataKey `json:"key"`
	// Format is what certlatch generates.
	// +kubebuilder:validation:Enum=JKS;PKCS12
	// +required
	Format string `json:"format"`
	// Trust is set for a truststore.
	Trust bool `json:"trust,omitempty"`
	// PasswordKey is the key of the same Secret that has its password.
	// +required
	PasswordKey DataKey `json:"passwordKey"`
}

// Supplied describes Secrets whose content only someone else can know. Where the object that names
// one also has key, items or optional, those mean what they do in a pod.
type Supplied struct {
	// Field is where the resource names them. It may not change while the database bootstraps.
	// +required
	Field Path `json:"field"`
	// Shape is what the field holds: a Secret's Name (the default), or a Volume, a Container or a
	// Pod's spec with any number of references.
	// +kubebuilder:validation:Enum=Name;Volume;Container;Pod
	Shape string `json:"shape,omitempty"`
	// When is true if the database cannot do without them. The default is always.
	When expr.Condition `json:"when,omitempty"`
	// Keys must be present.
	// +kubebuilder:validation:MaxItems=16
	Keys []expr.Text `json:"keys,omitempty"`
	// Reloaded is set if a change to them is no cause to restart the database.
	Reloaded bool `json:"reloaded,omitempty"`
}

// Fields returns the paths of the names.
func (s Supplied) Fields() []Path {
	const (
		volume    = ".{secret.secretName,projected.sources[].secret.name}"
		container = ".{env[].valueFrom.secretKeyRef,envFrom[].secretRef}.name"
	)
	switch s.Shape {
	case "Volume":
		return []Path{s.Field + volume}
	case "Container":
		return []Path{s.Field + container}
	case "Pod":
		return []Path{s.Field + ".volumes[]" + volume, s.Field + ".{initContainers,containers}[]" + container}
	}
	return []Path{s.Field}
}

// Related is a kind of resource that a database refers to.
type Related struct {
	Resource `json:",inline"`
	// Names are those that it refers to, in its own namespace. It is held until they exist.
	// +kubebuilder:validation:MaxItems=16
	// +required
	Names []expr.Text `json:"names"`
	// Supplied are the Secrets that each names. The fields are those of that resource, which is in the variable other.
	// +kubebuilder:validation:MaxItems=32
	// +required
	Supplied []Supplied `json:"supplied"`
}
