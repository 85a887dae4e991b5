package model

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

const (
	namespace   = "shop"
	trustBundle = "db-trust"
	// suppliedCA is the Secret of the issuer that is a CA at hand.
	suppliedCA = "company-ca"
	plainClaim = "files"
	replicas   = 2
	// memberNames are the names that members are dialled by.
	memberNames = "*.db-rs0.shop.svc.cluster.local"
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

// setup is how a history begins, and what its owner comes back to after any mistake.
type setup struct {
	kind                          *kind
	certificates, passwords, keys provider
	// These two are for a StatefulSet: it mounts one claim by name, and it reads Java stores.
	plainClaim, javaStores bool
	// hasApplications gives the set a trust bundle for them, as a manual approval does too.
	hasApplications bool
	approval        v1alpha1.Mode
	running         bool
	// step is that of a rotation which is under way at the beginning, or "".
	step v1alpha1.RotationStep
}

// A decision about certificates costs many times as much as one without, so only one database in
// five has TLS. The others get the most variety in everything else.
func randomSetup(random *rand.Rand) setup {
	s := setup{
		kind:      pick(random, append([]*kind{statefulSet, percona, percona}, kinds...)...),
		passwords: pick(random, generated, generated, copied, copied, external),
		approval:  v1alpha1.Automatic,
		running:   random.IntN(4) > 0,
	}
	if random.IntN(5) == 0 {
		s.certificates = pick(random, generated, generated, generated, generated, copied, copied, copied, external)
		s.passwords = generated
	}
	if s.running && (s.certificates == generated || s.certificates == copied) {
		s.approval = pick(random, v1alpha1.Automatic, v1alpha1.Manual)
		s.step = pick(random, "", "", v1alpha1.StepTrust, v1alpha1.StepSwitch)
	}
	s.keys = s.passwords
	if s.kind == percona && s.certificates == nobody {
		s.keys = pick(random, generated, copied, copied, external)
	}
	if s.kind == statefulSet {
		s.plainClaim = s.certificates == nobody && random.IntN(2) == 0
		s.javaStores = s.certificates != nobody && random.IntN(3) == 0
	}
	return s
}

func (s setup) String() string {
	text := "an empty namespace, for a " + s.kind.name
	if s.running {
		text = "a running " + s.kind.name
	}
	text += when(s.plainClaim, " with a plain claim") + when(s.javaStores, " with Java stores") + when(s.step != "", " at the step "+string(s.step))
	for _, n := range s.possibleNeeds() {
		text += when(!n.ofFeature, fmt.Sprintf("; %s is %s", n.name, n.provider))
	}
	return text + when(s.approval == v1alpha1.Manual, "; approval is Manual")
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
	// user is the name that must stand beside the password, if any.
	user string
	// applied is set if the operator sets a changed password in a database that is ready.
	applied bool
	// ofFeature is set if the database reads the Secret only while a feature is switched on.
	ofFeature bool
	// inStores is set if the certificate is read from Java stores, and servesOnly if no CAs are read.
	inStores, servesOnly bool
}

func (n need) source() string { return n.name + "-source" }

// origin names the Secret that others write for it, or is "".
func (n need) origin() string {
	return map[provider]string{copied: n.source(), external: n.name}[n.provider]
}

// possibleNeeds includes the Secret of the feature.
func (s setup) possibleNeeds() (needs []need) {
	providers := map[content]provider{certificate: s.certificates, password: s.passwords, encryptionKey: s.keys}
	for _, n := range s.kind.needs {
		n.provider = cmp.Or(n.provider, providers[n.content])
		if n.ofFeature {
			n.provider = generated
		}
		if n.content == certificate && s.javaStores {
			n.role, n.inStores = v1alpha1.RoleKeystore, true
		}
		if n.provider != nobody {
			needs = append(needs, n)
		}
	}
	return needs
}
