package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/purpose"
)

// Clues are what a pod shows of the purpose of a Secret. They never decide who writes it.
type Clues struct {
	// Keys may have several clues for one key.
	Keys []Clue
	// Prefixes are those of each envFrom that makes variables of all its keys.
	Prefixes []string
	// Whole is set if all its keys are mounted, and InCertificateFolder if that is in a place named for certificates.
	Whole, InCertificateFolder bool
	// Passwords has where the pod's variables get those of Java stores.
	Passwords map[purpose.Purpose]keystore.Password
}

// Clue is one sign of what a key is for.
type Clue struct {
	Key     string
	Purpose purpose.Purpose
	// IsFile is set if the key is mounted, and not a variable.
	IsFile bool
	Whose  Whose
}

// Whose says who decides a value.
type Whose int

// The values of Whose.
const (
	Undecided Whose = iota
	// TheServers is a value that the database's server takes, whatever it is.
	TheServers
	// AnotherSystems is a value that must match one that exists elsewhere.
	AnotherSystems
)

// maxClues bounds the work for a pod: so many mounts and settings are looked at, and so many keys of a Secret.
const maxClues = 256

var (
	// setting finds a flag or a property with its value: a path, or a variable of the container.
	setting = regexp.MustCompile(`([-\w.]+)["']?(?:\s*[=:]\s*|\s+)["']?` +
		`(?:(` + absolutePath.String() + `)|\$[({]?(\w+))`)
	userName = regexp.MustCompile(`^` + accounts + `USER(NAME)?$`)
)

// cluesOf returns those of each Secret that a pod reads.
func cluesOf(statefulSet string, pod corev1.PodSpec) map[string]*Clues {
	if len(pod.Containers) == 0 {
		return nil
	}
	found := clueFinder{
		bySecret: map[string]*Clues{}, passwords: map[purpose.Purpose]keystore.Password{},
		mounted: mountedSecrets(pod.Volumes),
	}
	found.mounted = found.mounted[:min(len(found.mounted), maxNeeds)]
	mounts, settings := maxClues, maxClues
	for i, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		container.VolumeMounts = container.VolumeMounts[:min(len(container.VolumeMounts), mounts)]
		reader := podContainer{server: serverOf(statefulSet, container), isServer: i == 0}
		reader.settings = setting.FindAllStringSubmatch(reader.commandLine(), settings)
		mounts, settings = mounts-len(container.VolumeMounts), settings-len(reader.settings)
		found.inVariables(reader)
		found.inMounts(reader)
	}
	return found.bySecret
}

type podContainer struct {
	server
	isServer bool
	// settings are the matches of setting in its commandLine.
	settings [][]string
}

// commandLine includes the variables, as name=value, since those hold both paths and further flags.
func (c podContainer) commandLine() string {
	texts := slices.Concat(c.Command, c.Args)
	for _, variable := range c.Env {
		texts = append(texts, ";", variable.Name+"="+variable.Value)
	}
	return strings.Join(texts, " ")
}

// whose judges a variable by its name, and by the flag that is given its value.
func (c podContainer) whose(variable, flag string) Whose {
	file, isPassword := c.password(variable, "")
	isOwn := isPassword || userName.MatchString(c.afterProgram(variable)) || flag == "--requirepass"
	switch {
	case isOwn && c.isServer && !file.OfPeer && !c.follows:
		return TheServers
	case purpose.IsOfOtherSystem(variable) || file.OfPeer || (isOwn && c.follows):
		return AnotherSystems
	}
	return Undecided
}

type clueFinder struct {
	bySecret  map[string]*Clues
	passwords map[purpose.Purpose]keystore.Password
	mounted   []mountedSecret
}

func (f clueFinder) of(secret string) *Clues {
	if f.bySecret[secret] == nil {
		f.bySecret[secret] = &Clues{Passwords: f.passwords}
	}
	return f.bySecret[secret]
}

func (f clueFinder) add(secret string, clue Clue) {
	if clues := f.of(secret); len(clues.Keys) < maxClues && !slices.Contains(clues.Keys, clue) {
		clues.Keys = append(clues.Keys, clue)
	}
}

func (f clueFinder) inVariables(c podContainer) {
	flags := map[string]string{}
	for _, match := range c.settings {
		if flag, variable := match[1], match[3]; purpose.OfValue(flag) != purpose.Unknown {
			flags[variable] = cmp.Or(flags[variable], flag)
		}
	}
	for _, variable := range c.Env {
		flag := flags[variable.Name]
		ref := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}).SecretKeyRef
		meant := cmp.Or(purpose.OfValue(variable.Name), purpose.OfValue(flag))
		var where keystore.Password
		switch {
		case ref != nil && !ptr.Deref(ref.Optional, false):
			meant, where = cmp.Or(meant, purpose.OfValue(ref.Key)), keystore.Password{Secret: ref.Name, Key: ref.Key}
			f.add(ref.Name, Clue{Key: ref.Key, Purpose: meant, Whose: c.whose(variable.Name, flag)})
		case !strings.Contains(variable.Value, "$("):
			where.Fixed = variable.Value
		}
		if meant.IsPassword() && meant != purpose.Password {
			f.passwords[meant] = cmp.Or(f.passwords[meant], where)
		}
	}
	for _, source := range c.EnvFrom {
		if ref := source.SecretRef; ref != nil {
			f.of(ref.Name).Prefixes = append(f.of(ref.Name).Prefixes, source.Prefix)
		}
	}
}

func (f clueFinder) inMounts(c podContainer) {
	for _, secret := range f.mounted {
		isMounted := false
		for _, mount := range c.VolumeMounts {
			if mount.Name == secret.volume {
				isMounted = true
				f.inMount(c, secret, mount)
			}
		}
		if !isMounted {
			continue
		}
		for _, match := range c.settings {
			name, file := match[1], match[2]
			if key, _ := secret.keyAt(c.Container, file); key != "" {
				meant := cmp.Or(purpose.OfSetting(name), purpose.OfFile(file), purpose.OfFile(key))
				whose := c.whose(fileSuffix.ReplaceAllString(name, ""), "")
				f.add(secret.name, Clue{Key: key, Purpose: meant, IsFile: true, Whose: whose})
			}
		}
	}
}

func (f clueFinder) inMount(c podContainer, secret mountedSecret, mount corev1.VolumeMount) {
	addFile := func(key, file string) {
		f.add(secret.name, Clue{Key: key, Purpose: cmp.Or(purpose.OfFile(file), purpose.OfFile(key)), IsFile: true})
	}
	switch key, _ := secret.keyAt(c.Container, mount.MountPath); {
	case key != "":
		addFile(key, mount.MountPath)
	case len(secret.items) == 0:
		clues := f.of(secret.name)
		clues.Whole = true
		clues.InCertificateFolder = clues.InCertificateFolder ||
			slices.ContainsFunc([]string{mount.MountPath, mount.Name, secret.name}, purpose.SuggestsCertificate)
	default:
		for _, item := range secret.items[:min(len(secret.items), maxClues)] {
			addFile(item.Key, item.Path)
		}
	}
}

// CluesOf joins what the StatefulSet and its siblings show of a Secret.
func (d *Database) CluesOf(secret string) (all Clues) {
	for _, db := range append([]*Database{d}, d.Siblings...) {
		if clues := db.clues[secret]; clues != nil {
			all.Keys = append(all.Keys, clues.Keys...)
			all.Prefixes = append(all.Prefixes, clues.Prefixes...)
			all.Whole = all.Whole || clues.Whole
			all.InCertificateFolder = all.InCertificateFolder || clues.InCertificateFolder
			if all.Passwords == nil {
				all.Passwords = clues.Passwords
			}
		}
	}
	return all
}
