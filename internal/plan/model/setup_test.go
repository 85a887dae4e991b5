package model

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

const (
	namespace   = "shop"
	setName     = "set"
	storeName   = "set-certlatch-store"
	trustBundle = "db-ca"
	// suppliedCA is the Secret of the issuer that is a CA at hand.
	suppliedCA = "company-ca"

	statefulSet = "StatefulSet"
	percona     = "PerconaServerMongoDB"
	replicas    = 2
)

// provider says where a Secret's content comes from.
type provider string

const (
	generated provider = "generated"
	copied    provider = "copied from a source"
	external  provider = "written in place by others"
	// nobody provides the certificates of a database without TLS.
	nobody provider = ""
)

// setup is what stays the same throughout a history.
type setup struct {
	kind                          string
	certificates, passwords, keys provider
	approval                      v1alpha1.Mode
	running                       bool
	// step is that of a rotation which is under way at the beginning, or "".
	step v1alpha1.RotationStep
}

// A decision about certificates costs many times as much as one without, so only one database in
// four has TLS. The others get the most variety in everything else.
var setups = rapid.Custom(func(t *rapid.T) setup {
	providers := evenly(generated, copied, generated, external)
	s := setup{
		kind:      evenly(statefulSet, percona).Draw(t, "kind"),
		passwords: providers.Draw(t, "passwords"),
		keys:      providers.Draw(t, "keys"),
		approval:  v1alpha1.Automatic,
		running:   evenly(true, true, true, false).Draw(t, "running"),
	}
	if evenly(false, true, false, false).Draw(t, "TLS") {
		s.certificates = evenly(generated, copied, generated, copied, generated, generated, copied, external).Draw(t, "certificates")
	}
	if s.running && (s.certificates == generated || s.certificates == copied) {
		s.approval = evenly(v1alpha1.Automatic, v1alpha1.Manual).Draw(t, "approval")
		s.step = evenly("", v1alpha1.StepTrust, "", v1alpha1.StepSwitch).Draw(t, "step")
		s.passwords = generated
	}
	if s.kind == statefulSet || s.certificates != nobody {
		s.keys = s.passwords
	}
	return s
})

func (s setup) String() string {
	text := "an empty namespace, for a " + s.kind
	if s.running {
		text = "a running " + s.kind
	}
	if s.step != "" {
		text += " at the step " + string(s.step)
	}
	for _, n := range s.needs() {
		text += fmt.Sprintf("; %s is %s", n.name, n.provider)
	}
	return text + "; approval is " + string(s.approval)
}

type content int

const (
	certificate content = iota
	password
	encryptionKey
)

// need is a Secret that the database reads.
type need struct {
	name     string
	role     v1alpha1.Role
	content  content
	provider provider
	// key is the one whose value the checks follow, unless the Secret holds a certificate.
	key string
}

// origin names the Secret that others write for it, or is "".
func (n need) origin() string {
	return map[provider]string{copied: n.name + "-source", external: n.name}[n.provider]
}

func (s setup) needs() []need {
	return slices.DeleteFunc(s.possibleNeeds(), func(n need) bool { return n.provider == nobody })
}

func (s setup) possibleNeeds() []need {
	if s.kind == statefulSet {
		return []need{
			{"db-tls", v1alpha1.RoleTLS, certificate, s.certificates, ""},
			{"db-admin", v1alpha1.RolePassword, password, s.passwords, "password"},
		}
	}
	return []need{
		{"db-ssl", "ssl", certificate, s.certificates, ""},
		{"db-ssl-internal", "sslInternal", certificate, s.certificates, ""},
		{"db-users", "users", password, s.passwords, "MONGODB_USER_ADMIN_PASSWORD"},
		{"db-mongodb-keyfile", "keyFile", password, generated, "mongodb-key"},
		{"db-mongodb-encryption-key", "encryptionKey", encryptionKey, s.keys, "encryption-key"},
	}
}

func (s setup) need(name string) (need, bool) {
	needs := s.needs()
	if at := slices.IndexFunc(needs, func(n need) bool { return n.name == name }); at >= 0 {
		return needs[at], true
	}
	return need{}, false
}

// memberNames are the names that the members of either kind are dialled by.
const memberNames = "*.db-rs0.shop.svc.cluster.local"

func (s setup) spec() v1alpha1.SecretSetSpec {
	spec := v1alpha1.SecretSetSpec{
		Database: &v1alpha1.DatabaseReference{Kind: s.kind, Name: "db"},
		Rotation: &v1alpha1.Rotation{Approval: s.approval},
	}
	if s.approval == v1alpha1.Manual {
		spec.TrustBundle = &v1alpha1.TrustBundle{Name: trustBundle}
	}
	for _, n := range s.needs() {
		entry := v1alpha1.SecretEntry{Name: v1alpha1.SecretName(n.name), Role: n.role}
		switch n.provider {
		case generated:
			entry.Source = v1alpha1.SourceGenerate
		case copied:
			entry.From = &v1alpha1.SourceReference{Name: v1alpha1.SecretName(n.origin())}
		case external, nobody:
		}
		switch n.role {
		case v1alpha1.RoleTLS:
			entry.TLS = &v1alpha1.TLS{DNSNames: []string{memberNames}}
		case v1alpha1.RolePassword:
			entry.Keys = []v1alpha1.Key{{Name: n.key}}
		default:
		}
		spec.Secrets = append(spec.Secrets, entry)
	}
	return spec
}

var manifests = map[string]string{
	statefulSet: `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"namespace": "shop", "name": "db"}, "spec": {
		"replicas": 2, "selector": {"matchLabels": {"app": "db"}}, "volumeClaimTemplates": [{"metadata": {"name": "mongod-data"}}],
		"template": {"metadata": {"labels": {"app": "db", "certlatch.io/set": "set"}}, "spec": {
			"volumes": [{"name": "admin", "secret": {"secretName": "db-admin"}} TLS]}}}}`,
	percona: `{"apiVersion": "psmdb.percona.com/v1", "kind": "PerconaServerMongoDB", "metadata": {"namespace": "shop", "name": "db"}, "spec": {
		"crVersion": "1.22.0", "secrets": {"users": "db-users"}, "replsets": [{"name": "rs0", "size": 2}] TLS}}`,
}

func (s setup) manifest() *unstructured.Unstructured {
	resource := &unstructured.Unstructured{}
	tls := ""
	switch {
	case s.kind == statefulSet && s.certificates != nobody:
		tls = `, {"name": "tls", "secret": {"secretName": "db-tls"}}`
	case s.kind == percona && s.certificates == nobody:
		tls = `, "tls": {"mode": "disabled"}`
	}
	check(resource.UnmarshalJSON([]byte(strings.Replace(manifests[s.kind], "TLS", tls, 1))))
	return resource
}

// check is for errors that only a mistake in the model can cause.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
