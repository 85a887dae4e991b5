package content

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// keystoreRole is another form of PEM. Keystores are built from that, and opened to be checked like it.
func keystoreRole() role {
	return role{
		name:   v1alpha1.RoleKeystore,
		suits:  func(e *state.Entry) bool { return len(e.Keystores) > 0 },
		define: defineKeystores,
	}
}

// defineKeystores adds a keystore and a truststore, unless the database asks for its own.
func defineKeystores(e *state.Entry, _ []profile.Need) {
	if len(e.Keystores) > 0 {
		return
	}
	spec := ptr.Deref(e.Spec.Keystore, v1alpha1.Keystore{})
	add := func(key v1alpha1.KeyName, name string, trust bool) {
		password := keystore.Password{Key: cmp.Or(string(spec.PasswordKey), name+"-password")}
		addKey(e, credentials.Key{Name: password.Key}).Format = credentials.Text
		e.Keystores = append(e.Keystores,
			keystore.File{Key: cmp.Or(string(key), name), Trust: trust, Format: keystore.PKCS12, Password: password})
	}
	add(spec.KeystoreKey, "keystore", false)
	add(spec.TruststoreKey, "truststore", true)
	e.TLS = &profile.TLS{}
}

// addKeystores completes a Secret whose PEM has been provided with this outcome: it generates any
// passwords, and brings the keystores in line. One that is in line keeps its bytes.
func (p Provider) addKeystores(s *state.Secret, ofPEM state.Outcome) state.Outcome {
	if !s.HasStoredData() {
		return ofPEM
	}
	if unmade := p.provideValues(s); !unmade.Ready() {
		return unmade
	}
	for _, file := range s.Keystores {
		content := p.contentFor(file, s.Record.Data)
		if len(content.Certificates) == 0 {
			continue
		}
		encoded, unmade := p.encodeKeystore(s, file, content, s.Record.Data)
		if !unmade.Ready() {
			return ofPEM.And(unmade)
		}
		if !bytes.Equal(encoded, s.Record.Data[file.Key]) {
			s.Update(state.Data{file.Key: encoded})
			s.TellUnlessTold("Updated", "built "+file.Key)
		}
	}
	return ofPEM.And(state.Outcome{})
}

func (p Provider) contentFor(file keystore.File, data state.Data) keystore.Content {
	if file.Trust {
		return keystore.Content{Certificates: p.ParseList(data[pki.TrustKey])}
	}
	bundle, fault := p.ParseWithTrust(data, data[pki.CertificateKey])
	if fault != nil {
		return keystore.Content{}
	}
	return keystore.Content{Key: bundle.PrivateKey(), Certificates: bundle.Chain}
}

// encodeKeystore returns a keystore with this content, under the password that goes with data. That
// is the one which is delivered, if it will do.
func (p Provider) encodeKeystore(
	s *state.Secret, file keystore.File, content keystore.Content, data state.Data,
) ([]byte, state.Outcome) {
	password, missing := p.Password(s, file, data)
	if !missing.Ready() {
		return nil, missing
	}
	present := s.Record.Data[file.Key]
	hasFormat := keystore.FormatOf(present) == file.Format || s.Record.Inherited
	if hasFormat && p.Opener.Holds(file, present, content, password) {
		return present, state.Outcome{}
	}
	encoded, err := p.Generator.Keystore(file, content, password, p.Now)
	if err != nil {
		return nil, s.ReportUnmade(err, p.Now)
	}
	return encoded, state.Outcome{}
}

// checkForJava judges the PEM that a Secret's keystores have, or are to be built from.
func (p Provider) checkForJava(s *state.Secret, pem state.Data) (findings []*finding.Finding) {
	for _, file := range s.Keystores {
		key := pki.CertificateKey
		if file.Trust {
			key = pki.TrustKey
		}
		if fault := file.Check(p.ParseList(pem[key])); fault != nil {
			findings = append(findings, fault)
		}
	}
	return findings
}

// screenKeystores judges the keystores that are read although no role opens them. Beside PEM, only
// one that is asked for by name counts, since the others may be for somebody else.
func screenKeystores(s *state.Secret, read []string, data state.Data) (findings []*finding.Finding) {
	if s.HasPEM() && len(s.Keystores) == 0 {
		read = keyNames(s.Keys)
	}
	for _, key := range read {
		if fault := keystore.Screen(key, data[key]); fault != nil {
			findings = append(findings, fault)
		}
	}
	return findings
}

// checkTruststore warns of a truststore that was built from only the first CA of the bundle beside it.
func (p Provider) checkTruststore(s *state.Secret, data, opened state.Data) state.Outcome {
	if s.TrustKey() == pki.TrustKey {
		return state.Outcome{}
	}
	stored := p.ParseList(opened[pki.TrustKey])
	for _, ca := range p.ParseList(data[pki.TrustKey]) {
		if !slices.ContainsFunc(stored, ca.Equal) {
			return state.Warning(v1alpha1.ReasonInvalidSecret,
				"%s lacks the CA %.200q, which ca.crt has; build it from the whole bundle", s.TrustKey(), ca.Subject)
		}
	}
	return state.Outcome{}
}

// reword returns findings about PEM that speak of the keystore and the list of CAs that it came from.
func reword(s *state.Secret, list state.TrustList, findings ...*finding.Finding) (reworded []*finding.Finding) {
	pairs := []string{pki.TrustKey, list.Name}
	for _, file := range s.Keystores {
		if !file.Trust {
			pairs = append(pairs,
				"in "+pki.CertificateKey, "in "+file.Key,
				pki.CertificateKey, "the certificate in "+file.Key,
				pki.PrivateKeyKey, "the key in "+file.Key)
		}
	}
	words := strings.NewReplacer(pairs...)
	for _, f := range findings {
		f := *f
		f.Cause, f.Fix = words.Replace(f.Cause), words.Replace(f.Fix)
		reworded = append(reworded, &f)
	}
	return reworded
}
