package profile

import (
	"cmp"
	"crypto/x509"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/profile/expr"
	"github.com/certlatch/certlatch/internal/profile/format"
	"github.com/certlatch/certlatch/pkg/pki"
)

// readSecret adds the needs of one entry of a profile's secrets.
func (d *Database) readSecret(f *expr.Frame, s *format.Secret) {
	items, matches := []ref.Val{types.NullValue}, []format.Match{{}}
	if s.ForEach != "" {
		items = f.Items(s.ForEach)
	}
	if s.Field != "" {
		matches = d.Profile.follow(f, d.Resource, s.Field)
	}
	isOwnRole := s.Role != format.RolePassword && s.Role != format.RoleOpaque
	for _, each := range items {
		for _, m := range matches {
			if len(d.Needs) > maxNeeds {
				return
			}
			need, used := d.needAt(f.With("each", each), s, m)
			if isOwnRole {
				d.addRole(need, used)
			} else if used {
				d.Needs = append(d.Needs, need)
			}
		}
	}
	// A set may give the role to a Secret before the database has any use for it.
	if isOwnRole && len(items)*len(matches) == 0 {
		unused, _ := d.needAt(d.frame().With("each", ""), s, format.Match{Path: string(s.Field)})
		d.addRole(unused, false)
	}
}

func (d *Database) needAt(f *expr.Frame, s *format.Secret, m format.Match) (_ Need, used bool) {
	name, f := at(f, m)
	f = withVariables(f, s.Variables)
	inField := name != ""
	if !inField {
		name = f.Text(s.Name)
	}
	f = f.With("secret", name)
	need := Need{
		Secret: name, Role: v1alpha1.Role(s.Role), Field: cmp.Or(f.Text(s.ShownAs), shown(m.Path), "spec"),
		Named: inField || f.Is(s.Named), Invented: f.Is(s.Invented), Completed: s.Completed,
		External: f.Is(s.External), ForReaders: s.Reloaded, User: f.Text(s.User),
		Keys: keysOf(f, s.Keys), TLS: tlsOf(f, s.Certificate), Trust: trustOf(f, s.Trust),
		Derived: derivedOf(f, s.Derived, s.DerivedFromSpec && d.Resource.Object["spec"] == nil),
		Type:    corev1.SecretType(s.Type), TypeRequired: s.TypeRequired,
		Labels: f.Labels(s.Labels), Unlabelled: f.Text(s.Unlabelled), LabelsRequired: s.LabelsRequired,
		TakenOver: s.TakenOver, OperatorKeys: plain(s.OperatorKeys),
		CachedKeys: plain(s.CachedKeys), RotatedWith: string(s.RotatedWith),
	}
	if !need.External && f.Is(s.CrossSite) {
		need.External, need.CrossSite = true, true
	}
	for _, store := range s.Keystores {
		password := string(store.PasswordKey)
		need.Keystores = append(need.Keystores, keystore.File{
			Key: string(store.Key), Trust: store.Trust, Format: keystore.Format(store.Format),
			Password: keystore.Password{Key: password},
		})
		need.Keys = append(need.Keys, credentials.Key{Name: password, Format: credentials.Text})
	}
	return need, name != "" && f.Allows(s.When)
}

// shown names a reference by the object that makes it up, and not by that object's name.
func shown(path string) string { return strings.TrimSuffix(path, ".name") }

var (
	keyFormats = map[string]credentials.Format{
		"": credentials.Text, "Text": credentials.Text, "Opaque": credentials.Opaque,
		"KeyFile": credentials.KeyFile, "EncryptionKey": credentials.EncryptionKey,
	}
	syntaxes = map[string]credentials.Syntax{"Bcrypt": bcrypted{}, "JSONObject": jsonObject{}, "AuthToken": authToken{}}
	usages   = map[string]x509.ExtKeyUsage{"ServerAuth": serverAuth, "ClientAuth": clientAuth}
)

func keysOf(f *expr.Frame, described []format.Key) (keys []credentials.Key) {
	for _, k := range described {
		key := credentials.Key{
			Name: f.Text(k.Name), Format: keyFormats[k.Format], Value: f.Text(k.Value), Optional: f.Is(k.Optional),
			Length: k.Length, Wrapper: k.Wrapper, Forbidden: k.Forbidden, Syntax: syntaxes[k.Syntax],
			ForbiddenFirst: k.ForbiddenFirst,
		}
		if why := f.Text(k.FixedAs); why != "" {
			key.Syntax = exactly{key.Value, why}
		}
		if key.Name != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// derivedOf gives only the names of keys whose templates are not known yet.
func derivedOf(f *expr.Frame, described []format.DerivedKey, unknown bool) (keys []DerivedKey) {
	for _, k := range described {
		key := DerivedKey{Name: f.Text(k.Name)}
		if !unknown {
			key.Template, _ = f.Escaped(expr.Text(k.Template), keytemplate.Literal)
			key.IsGuess = k.Guess
		}
		if key.Name != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func tlsOf(f *expr.Frame, c *format.Certificate) *TLS {
	if c == nil {
		return nil
	}
	tls := &TLS{
		Requirement: pki.Requirement{
			Hosts: f.Texts(c.Hosts), Member: f.Is(c.Member), Joined: c.Joined, PKCS8: c.PKCS8, Unmarked: c.WithoutBOM,
			WholeTrust: c.IntermediatesInCA,
		},
		IssueNames:   f.Texts(c.Names),
		IssueSubject: pki.Subject{CommonName: f.Text(c.CommonName), Organizations: f.Texts(c.Organizations)},
		IssueRSA:     c.RSA,
		VerifiedBy:   f.Texts(c.VerifiedBy),
		NoTrust:      c.WithoutCA,
	}
	for _, usage := range c.Usages {
		tls.Usages = append(tls.Usages, usages[usage])
	}
	if f.Is(c.SubjectRequired) {
		tls.Subject = tls.IssueSubject
	}
	return tls
}

func trustOf(f *expr.Frame, t *format.Trust) *Trust {
	if t == nil {
		return nil
	}
	return &Trust{
		Signs: f.Is(t.Signs), SignsServer: f.Is(t.SignsServer), MaySign: f.Is(t.MaySign),
		Requested: f.Text(t.Requested),
	}
}

// suppliedTo returns the needs for the Secrets that a resource names and someone else supplies.
func (p *Profile) suppliedTo(f *expr.Frame, in *resource, described []format.Supplied) (needs []Need) {
	for _, s := range described {
		for _, m := range p.follow(f, in, s.Fields()...) {
			name, f := at(f, m)
			if name == "" || m.Parent["optional"] == true || !f.Allows(s.When) {
				continue
			}
			need := external(shown(m.Path), name, slices.Concat(selectedKeys(m.Parent), f.Texts(s.Keys))...)
			need.ForReaders = s.Reloaded
			needs = append(needs, need)
		}
	}
	return needs
}

// selectedKeys returns the keys that a reference picks, in either of the ways that a pod has.
func selectedKeys(reference map[string]any) (keys []string) {
	for _, selector := range append(objectsAt(reference, "items"), reference) {
		if key, _ := selector["key"].(string); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
