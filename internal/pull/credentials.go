// Package pull judges image pull secrets by the kubelet's rules. It contacts no registry.
package pull

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

const recreate = "make it again with kubectl create secret docker-registry"

// Credentials are the places that a pull secret has a login for. They do not include the logins.
type Credentials struct {
	logins []login
	// gaps are the places that it names without a login. Images there are pulled anonymously.
	gaps []gap
}

// login is one that the kubelet passes on.
type login struct {
	scope
	// mistakes are why the registry will most likely reject it.
	mistakes []*finding.Finding
	// doubt is set if the entry has another login too, which the kubelet ignores.
	doubt *finding.Finding
}

// gap is an entry from which no login reaches the registry.
type gap struct {
	scope
	absence
}

// Parse reads a pull secret, or says why the kubelet could not use it.
func Parse(secretType corev1.SecretType, data map[string][]byte) (Credentials, *finding.Finding) {
	file, fault := decode(secretType, data)
	if fault != nil {
		return Credentials{}, fault
	}
	var c Credentials
	for _, address := range slices.Sorted(maps.Keys(file.entries)) {
		s, isAddress := parseScope(address)
		e := file.entries[address]
		user, password, flaw := e.pair()
		switch {
		case flaw != nil && isAddress:
			// The kubelet then fails every pull of the pod, from whatever registry.
			return Credentials{}, finding.New("the auth field for "+s.String()+" "+flaw.Cause, flaw.Fix)
		case flaw != nil:
			return Credentials{}, finding.New("an auth field in "+file.key+" "+flaw.Cause, flaw.Fix)
		case !isAddress:
		case password == "":
			c.gaps = append(c.gaps, gap{s, file.whyAbsent(address, user)})
		default:
			c.logins = append(c.logins, login{s, mistakesIn(s, user, password), e.conflict(s, user, password)})
		}
	}
	switch {
	case len(c.logins) > 0:
		return c, nil
	case len(c.gaps) > 0:
		return Credentials{}, explainGaps(c.gaps)
	}
	return Credentials{}, file.whyEmpty()
}

// explainGaps gives the cause of the first, and names all that share it.
func explainGaps(gaps []gap) *finding.Finding {
	var places []scope
	for _, g := range gaps {
		if g.absence == gaps[0].absence {
			places = append(places, g.scope)
		}
	}
	return finding.New("it has no user name and password for "+list(places)+": "+gaps[0].cause, gaps[0].fix)
}

// gapFor explains why the entry that is meant for one of the images gives it no login, or returns nil.
func (c Credentials) gapFor(images []profile.Image) *finding.Finding {
	met := slices.DeleteFunc(slices.Clone(c.gaps), func(g gap) bool { return !g.matchesAny(images) })
	if len(met) == 0 {
		return nil
	}
	return explainGaps(met)
}

// Mistakes returns what is wrong with the logins that the images depend on.
func (c Credentials) Mistakes(images []profile.Image) (findings []*finding.Finding) {
	for _, l := range c.suspects(images) {
		findings = append(findings, l.mistakes...)
	}
	return findings
}

// Doubt tells of a login that the images depend on, and that may not be the one that was meant.
func (c Credentials) Doubt(images []profile.Image) *finding.Finding {
	for _, l := range c.suspects(images) {
		if l.doubt != nil {
			return l.doubt
		}
	}
	return nil
}

// suspects returns the flawed logins that match an image which no sound one does, since the kubelet
// tries every match. If none is sound, the Secret is of no use for any image, and all count.
func (c Credentials) suspects(images []profile.Image) []login {
	sound := c.sound()
	if len(sound.logins) == 0 {
		return c.logins
	}
	return c.matching(sound.unmatched(images)).logins
}

// matching returns the part that applies to any of the images.
func (c Credentials) matching(images []profile.Image) Credentials {
	isOther := func(l login) bool { return !l.matchesAny(images) }
	return Credentials{logins: slices.DeleteFunc(slices.Clone(c.logins), isOther)}
}

func (c Credentials) unmatched(images []profile.Image) []profile.Image {
	return slices.DeleteFunc(slices.Clone(images), func(image profile.Image) bool { return c.Matches(image.Name) })
}

func (c Credentials) sound() Credentials {
	isFlawed := func(l login) bool { return len(l.mistakes) > 0 || l.doubt != nil }
	return Credentials{logins: slices.DeleteFunc(slices.Clone(c.logins), isFlawed)}
}

// String lists the places, for a message.
func (c Credentials) String() string {
	var places []scope
	for _, l := range c.logins {
		places = append(places, l.scope)
	}
	return list(places)
}

func list(places []scope) string {
	var names []string
	for _, s := range places {
		names = append(names, s.String())
	}
	slices.Sort(names)
	return finding.List(slices.Compact(names))
}
