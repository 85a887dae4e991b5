package pull

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Problem is why a Secret does not give a pod a login. A lower value explains more.
type Problem int

// The values of Problem.
const (
	// Missing means that the pod is given a Secret that is not known to exist.
	Missing Problem = iota
	// Unusable means that the pod is given a Secret that the kubelet cannot use.
	Unusable
	// Mangled means that a login which the pod depends on is most likely not what was meant.
	Mangled
	// Ambiguous means that such a login has two forms that disagree. The one that counts may be right.
	Ambiguous
	// NoLogin means that the Secret names an image's registry without a login, and serves no other image.
	NoLogin
	// NoRegistry means that an image names no registry, so the Secret's logins do not apply to it.
	NoRegistry
	// OtherRegistry means that the Secret matches no image of the pods that are given it.
	OtherRegistry
	// Unused means that the pod needs the Secret and is not given it.
	Unused
)

// Finding is a problem of one Secret.
type Finding struct {
	Problem Problem
	Secret  string
	*finding.Finding
}

// Secrets are those of a namespace, read as pull secrets. The maps are by name.
type Secrets struct {
	Usable   map[string]Credentials
	unusable map[string]*finding.Finding
}

// Read parses Secrets of any type.
func Read(secrets map[string]*corev1.Secret) Secrets {
	read := Secrets{Usable: map[string]Credentials{}, unusable: map[string]*finding.Finding{}}
	for name, secret := range secrets {
		if credentials, fault := Parse(secret.Type, secret.Data); fault != nil {
			read.unusable[name] = fault
		} else {
			read.Usable[name] = credentials
		}
	}
	return read
}

// Matching returns those of the named Secrets that have a login for the image.
func (s Secrets) Matching(names []string, image string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.Usable[name].Matches(image) })
}

// Diagnose says what is wrong with the Secrets that a pod is given, and then why each Secret that
// seems meant for one of its images does not serve it. all are the pods of its database,
// whose images may show that a Secret is meant for them instead.
func (s Secrets) Diagnose(pod Pod, all []Pod) []Finding {
	var findings []Finding
	for _, name := range pod.given {
		if fault := s.unusable[name]; fault != nil {
			findings = append(findings, Finding{Unusable, name, fault})
		} else if _, exists := s.Usable[name]; !exists {
			absent := finding.New("it does not exist", "create it, or correct the name")
			findings = append(findings, Finding{Missing, name, absent})
		}
	}
	findings = append(findings, s.flawedLogins(pod)...)

	withoutLogin := slices.DeleteFunc(slices.Clone(pod.Images), func(image profile.Image) bool {
		return len(s.Matching(pod.given, image.Name)) > 0
	})
	if len(withoutLogin) == 0 {
		return findings
	}
	unqualified := slices.IndexFunc(withoutLogin, func(image profile.Image) bool { return Unqualified(image.Name) })
	names := slices.Sorted(maps.Keys(s.Usable))
	// After a failed pull, the Secrets that match the image are the whole explanation.
	explained := pod.failed && len(s.Matching(names, withoutLogin[0].Name)) > 0
	for _, name := range names {
		credentials := s.Usable[name]
		given := pod.isGiven(name)
		servesNone := given && !credentials.serves(name, all)
		switch gap := credentials.gapFor(withoutLogin); {
		case credentials.matchesAny(withoutLogin):
			findings = append(findings, Finding{Unused, name, pod.whyNotGiven(name)})
		case gap != nil && servesNone:
			findings = append(findings, Finding{NoLogin, name, gap})
			if unqualified >= 0 {
				findings = append(findings, Finding{NoRegistry, name, credentials.mismatch(withoutLogin[unqualified])})
			}
		case explained:
		case pod.failed && strings.Contains(name, "-dockercfg-"):
			// OpenShift gives every ServiceAccount such a Secret, for its own registry.
		case unqualified >= 0 && given:
			findings = append(findings, Finding{NoRegistry, name, credentials.mismatch(withoutLogin[unqualified])})
		case unqualified >= 0 && pod.failed && len(pod.accounts.linkedTo(name)) > 0:
			findings = append(findings, Finding{NoRegistry, name, credentials.mismatch(withoutLogin[unqualified])},
				Finding{Unused, name, pod.whyNotGiven(name)})
		case servesNone:
			findings = append(findings, Finding{OtherRegistry, name, credentials.mismatch(withoutLogin[0])})
		}
	}
	return findings
}

// flawedLogins passes over an image for which any of the pod's Secrets has a sound login.
func (s Secrets) flawedLogins(pod Pod) (findings []Finding) {
	exposed := pod.Images
	for _, name := range pod.given {
		exposed = s.Usable[name].sound().unmatched(exposed)
	}
	for _, name := range pod.given {
		credentials := s.Usable[name]
		if pod.failed {
			credentials = credentials.matching(exposed)
		}
		if mistakes := credentials.Mistakes(exposed); len(mistakes) > 0 {
			findings = append(findings, Finding{Mangled, name, mistakes[0]})
		} else if doubt := credentials.Doubt(exposed); doubt != nil {
			findings = append(findings, Finding{Ambiguous, name, doubt})
		}
	}
	return findings
}

// serves needs only one match, since the other images may be public, or have a Secret of their own.
func (c Credentials) serves(secret string, pods []Pod) bool {
	return slices.ContainsFunc(pods, func(pod Pod) bool { return pod.isGiven(secret) && c.matchesAny(pod.Images) })
}

// Judge returns the main finding about the one Secret that has these credentials, or nil if the pods
// can use it or none are known. It is only a warning: nodes may have logins of their own. It leaves
// the logins themselves to Mistakes and Doubt.
func (c Credentials) Judge(secret string, pods []profile.Pod, accounts []corev1.ServiceAccount) *finding.Finding {
	byName := Accounts{}
	for _, account := range accounts {
		byName[account.Name] = &account
	}
	all := byName.NewPods(pods)
	only := Secrets{Usable: map[string]Credentials{secret: c}}
	var findings []Finding
	for _, pod := range all {
		findings = append(findings, only.Diagnose(pod, all)...)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Secret != secret || f.Problem < NoLogin })
	switch {
	case len(findings) > 0:
		return slices.MinFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Problem, b.Problem) }).Finding
	case len(all) > 0 && !slices.ContainsFunc(all, func(pod Pod) bool { return pod.isGiven(secret) }):
		return all[0].whyNotGiven(secret)
	}
	return nil
}
