package profile

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	// maxNeeds is the most references to Secrets that a database may have.
	maxNeeds = 512
	// maxNames is the most names that it may ask of a certificate.
	maxNames = 4096
)

// Need is one reference from a database to a Secret.
type Need struct {
	Secret string
	// Field is the field of the database resource that names the Secret, or could.
	Field string
	Role  v1alpha1.Role
	// Keys must be present. With no Keys, TLS or Trust, any data will do.
	Keys []credentials.Key
	// Derived are the further keys that the operator would have written, had it made the Secret.
	Derived []DerivedKey
	// User is whose password the Secret has, if the resource says.
	User string
	TLS  *TLS
	// Trust is set if the database reads CAs from the Secret, for the certificate of another.
	Trust *Trust
	// Keystores are read in place of PEM: a keystore for TLS, a truststore for Trust. A password
	// that is kept in a Secret is also one of the Keys of some need.
	Keystores []keystore.File
	// Type and Labels are given to the Secret if certlatch writes it.
	Type   corev1.SecretType
	Labels map[string]string
	// TypeRequired is set if the operator refuses a Secret of another Type, whoever writes it.
	TypeRequired bool
	// Unlabelled says what goes wrong if someone else writes the Secret without the Labels. It is
	// "" if nothing does.
	Unlabelled string
	// LabelsRequired is set if the database must not start on such a Secret.
	LabelsRequired bool
	// TakenOver is set if the operator makes the database the Secret's controlling owner.
	TakenOver bool
	// OperatorKeys are those that the operator writes into the Secret, whoever wrote the rest.
	OperatorKeys []string
	// CachedKeys are those of the operator's keys that it derives once, and that must go when a value changes.
	CachedKeys []string
	// RotatedWith is a key that the operator adds once it rotates the password. The Secret is its own from then on.
	RotatedWith string
	// Named is set if the resource gives the Secret's name, even one that equals the default.
	Named bool
	// Invented is set if the operator makes the Secret itself when it finds none. If the need is also
	// External, the database does not work with what the operator makes.
	Invented bool
	// Completed is set if the operator makes up the Keys that the Secret lacks.
	Completed bool
	// External is set if only someone else can know what belongs in the Secret.
	External bool
	// CrossSite is set if the Secret must agree with one at another site. It is External then, until
	// KeepingOwn finds that the set can supply it.
	CrossSite bool
	// Files are the passwords among the files of a mounted Secret. OnlyFiles is set if nothing else is
	// read from the mount, so that the Secret can be generated although the need is External.
	Files     []PasswordFile
	OnlyFiles bool
	// ForReaders is set if a change is no cause to restart the members: other pods read the Secret,
	// or the members reload it. Those pods are followed like any reader.
	ForReaders bool
}

// DerivedKey is a key that follows from a Secret's others.
type DerivedKey struct {
	Name string
	// Template is one of package keytemplate, or "" until the database arrives.
	Template string
	// IsGuess is set if the template assumes a setting of the operator, and may be wrong.
	IsGuess bool
}

// TLS is what a database asks of a certificate.
type TLS struct {
	pki.Requirement
	// IssueNames and IssueSubject go into a generated certificate. They exceed the requirement,
	// so that clients can use every name that the operator's own certificate would have had.
	IssueNames   []string
	IssueSubject pki.Subject
	// IssueRSA is set if a generated certificate has an RSA key, unless its entry says otherwise.
	IssueRSA bool
	// VerifiedBy names the Secrets whose CAs the certificate is checked against. certlatch adds the
	// certificate's root to those that it generates.
	VerifiedBy []string
	// NoTrust is set if the database reads no CAs beside the certificate, so that ca.crt may be absent.
	NoTrust bool
}

const (
	serverAuth = x509.ExtKeyUsageServerAuth
	clientAuth = x509.ExtKeyUsageClientAuth
)

// newTLS asks for a certificate with some usages. verifiedBy may be "".
func newTLS(verifiedBy string, usages ...x509.ExtKeyUsage) *TLS {
	tls := &TLS{Requirement: pki.Requirement{Usages: usages}}
	if verifiedBy != "" {
		tls.VerifiedBy = []string{verifiedBy}
	}
	return tls
}

// Trust is what a database asks of a Secret's CAs.
type Trust struct {
	// Signs is set if the operator issues certificates with the CA. It needs ca.key then, in SEC 1.
	Signs bool
	// SignsServer is set if the server's is among them, so that clients must trust the CA.
	SignsServer bool
	// MaySign is set if the operator signs on demand, which no field of the database announces. A CA that
	// certlatch generates then has its key from the start.
	MaySign bool
	// Requested says what the operator has been asked to sign on demand, and what follows if it
	// cannot. It is "" if no such request is known.
	Requested string
}

// validate sets the database's Fault to readErr or to that of its needs. With a fault it has no needs.
func (d *Database) validate(readErr error) {
	d.Fault = cmp.Or(readErr, checkNeeds(d.Needs))
	if d.Fault != nil {
		d.Needs = nil
	}
}

// checkNeeds bounds the needs and checks their names, which come from users and end up in requests
// and in the gate's annotations.
func checkNeeds(needs []Need) error {
	if len(needs) > maxNeeds {
		return fmt.Errorf("it has %d references to Secrets, and the limit is %d", len(needs), maxNeeds)
	}
	for _, need := range needs {
		if len(validation.IsDNS1123Subdomain(need.Secret)) > 0 {
			return fmt.Errorf("%s: %.100q is not a valid name for a Secret", need.Field, need.Secret)
		}
		if need.TLS != nil && len(need.TLS.IssueNames) > maxNames {
			return fmt.Errorf("%s: its certificate would have %d names, and the limit is %d",
				need.Field, len(need.TLS.IssueNames), maxNames)
		}
		for _, key := range need.Keys {
			if len(validation.IsConfigMapKey(key.Name)) > 0 {
				return fmt.Errorf("%s: %.100q is not a valid key of a Secret", need.Field, key.Name)
			}
		}
	}
	return nil
}

// EncryptionKeys names the keys under which any profile's Secrets hold an encryption key.
func EncryptionKeys() []string {
	var names []string
	for _, p := range All() {
		for _, need := range p.Expect("", "any").roles {
			for _, key := range need.Keys {
				if key.Format == credentials.EncryptionKey {
					names = append(names, key.Name)
				}
			}
		}
	}
	slices.Sort(names)
	return names
}

// addRole makes a need's role one of the profile's own, and adds the need if the database uses it.
// The first need that is used defines the role, or else the first that is not.
func (d *Database) addRole(need Need, used bool) {
	sameRole := func(other Need) bool { return other.Role == need.Role }
	if _, known := d.roles[need.Role]; !known || used && !slices.ContainsFunc(d.Needs, sameRole) {
		d.roles[need.Role] = need
	}
	if used {
		d.Needs = append(d.Needs, need)
	}
}

// passwordNeed returns the need for a password under one key of a Secret.
func passwordNeed(field, secret, key string) Need {
	keys := []credentials.Key{{Name: key, Format: credentials.Text}}
	return Need{Secret: secret, Field: field, Role: v1alpha1.RolePassword, Keys: keys, Named: true}
}

// external returns the need for a Secret whose content only someone else can know.
func external(field, secret string, keys ...string) Need {
	need := Need{Secret: secret, Field: field, Role: v1alpha1.RoleOpaque, Named: true, External: true}
	for _, key := range keys {
		need.Keys = append(need.Keys, credentials.Key{Name: key})
	}
	return need
}

// addExternal adds an external Secret, if one is named.
func (d *Database) addExternal(field, secret string, keys ...string) {
	if secret != "" {
		d.Needs = append(d.Needs, external(field, secret, keys...))
	}
}

// KeepingOwn returns the database with those of its CrossSite needs that the set can supply no longer External.
func (d *Database) KeepingOwn(canSupply func(Need) bool) *Database {
	kept := *d
	kept.Needs = slices.Clone(d.Needs)
	for i, need := range kept.Needs {
		if need.CrossSite && canSupply(need) {
			kept.Needs[i].External = false
		}
	}
	return &kept
}

// Reads reports whether the database refers to the Secret.
func (d *Database) Reads(secret string) bool {
	return slices.ContainsFunc(d.Needs, func(need Need) bool { return need.Secret == secret })
}

// MayRotate reports whether the operator may take to rotating the password in a Secret.
func (d *Database) MayRotate(secret string) bool {
	return slices.ContainsFunc(d.Needs, func(need Need) bool { return need.Secret == secret && need.RotatedWith != "" })
}

// Loads reports whether the members keep what a Secret had when they started, or when their operator
// last told them of it.
func (d *Database) Loads(secret string) bool {
	return slices.ContainsFunc(d.Needs, func(need Need) bool { return need.Secret == secret && !need.ForReaders })
}

// OwnedByOperator reports whether the Secret is one that only the database's operator writes.
func (d *Database) OwnedByOperator(secret string) bool {
	return slices.Contains(d.OperatorsOwn(), secret)
}

// OperatorsOwn names those Secrets.
func (d *Database) OperatorsOwn() []string {
	names := slices.Clone(d.own)
	if operator := d.Profile.Operator; operator != nil {
		for _, pattern := range operator.OwnSecrets {
			names = append(names, strings.ReplaceAll(pattern, NamePlaceholder, d.Resource.GetName()))
		}
	}
	return names
}
