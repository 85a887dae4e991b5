package profile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/credentials"
)

// Only a name that is understood word for word counts as that of the server's own password. Any
// other may be a login to another system, or open a key that someone else made.

const (
	// accounts are the words that may say which of a server's users a password is for.
	accounts = `(?:(?:ROOT|ADMIN|SUPERUSER|USER|DEFAULT|INITDB|REPLICATION|METRICS|EXTRA)_)*`
	// peers are those that say that it is another server's.
	peers = `(?:INITIAL_)?(?:MASTER|PRIMARY)_`
	// maxList is the most passwords that are generated for one file.
	maxList = 256
)

var (
	// secretName is what follows the program in the name of a password, or of a key that its members share.
	secretName = regexp.MustCompile(`^(` + peers + `)?` + accounts +
		`(PASSWORDS?|PASSWD|PASS|ERL_COOKIE|ERLANG_COOKIE|REPLICA_SET_KEY)$`)
	fileSuffix  = regexp.MustCompile(`_+(FILE|PATH)$`)
	primaryHost = regexp.MustCompile(`(^|_)` + peers + `HOST$`)
	// serverName is the name of a server's container or image. A client or an exporter has other words in it.
	serverName = regexp.MustCompile(`^([a-z0-9]+)(-(server|cluster|galera|repmgr|sharded))*$`)
	localHosts = []string{"", "localhost", "127.0.0.1", "0.0.0.0"}
	separators = strings.NewReplacer("-", "_", ".", "_")
)

// server is the first container of a pod.
type server struct {
	corev1.Container
	// programs are the ways to spell its program at the start of a name.
	programs []string
	// follows is set if it is a replica or a client of a server that is not in its StatefulSet.
	follows bool
}

func serverOf(statefulSet string, container corev1.Container) server {
	s := server{Container: container}
	image, _, _ := strings.Cut(container.Image, "@")
	image, _, _ = strings.Cut(path.Base(image), ":")
	for _, name := range []string{image, container.Name} {
		if match := serverName.FindStringSubmatch(name); match != nil {
			s.programs = append(s.programs, spellings(match[1])...)
		}
	}
	s.follows = slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
		isHost := primaryHost.MatchString(variable.Name) || s.afterProgram(variable.Name) == "HOST"
		isOwn := strings.HasPrefix(variable.Value+".", statefulSet+"-0.") || slices.Contains(localHosts, variable.Value)
		return isHost && (variable.ValueFrom != nil || !isOwn)
	})
	return s
}

// spellings allows for a program that goes by a long and a short name, with and without ql or db at the end.
func spellings(program string) []string {
	short := strings.ToUpper(strings.TrimSuffix(strings.TrimSuffix(program, "ql"), "db"))
	return []string{strings.ToUpper(program) + "_", short + "_", short + "QL_", short + "DB_"}
}

// passwordInVariable judges a variable whose value is the path of a key.
func (s server) passwordInVariable(variable, key string) (PasswordFile, bool) {
	if !fileSuffix.MatchString(variable) {
		return PasswordFile{}, false
	}
	file, isPassword := s.password(fileSuffix.ReplaceAllString(variable, ""), key)
	file.Variable = variable
	return file, isPassword
}

// passwordInItem judges a file by its name, which must then say whose password it is.
func (s server) passwordInItem(item corev1.KeyToPath) (PasswordFile, bool) {
	name := strings.ToUpper(separators.Replace(path.Base(item.Path)))
	file, isPassword := s.password(name, item.Key)
	return file, isPassword && s.afterProgram(name) != ""
}

func (s server) password(name, key string) (PasswordFile, bool) {
	// The program may come twice, since its first user may be named after it.
	rest := cmp.Or(s.afterProgram(s.afterProgram(name)), s.afterProgram(name), name)
	match := secretName.FindStringSubmatch(rest)
	if match == nil {
		return PasswordFile{}, false
	}
	file := PasswordFile{Key: credentials.Key{Name: key, Format: credentials.Text}, OfPeer: s.follows || match[1] != ""}
	switch match[2] {
	case "REPLICA_SET_KEY":
		file.Key.Format = credentials.KeyFile
	case "PASSWORDS":
		file.Key.Count = s.countOf(strings.TrimSuffix(name, "PASSWORDS") + "USERNAMES")
		return file, file.Key.Count > 0 && file.Key.Count <= maxList
	}
	return file, true
}

// afterProgram returns "" for a name that does not begin with the server's program.
func (s server) afterProgram(name string) string {
	for _, program := range s.programs {
		if rest, found := strings.CutPrefix(name, program); found {
			return rest
		}
	}
	return ""
}

// countOf returns the length of the list in a variable, or 0 if the pod does not show it.
func (s server) countOf(name string) int {
	for _, variable := range s.Env {
		if variable.Name == name && !strings.Contains(variable.Value, "$(") {
			return credentials.CountList(variable.Value)
		}
	}
	return 0
}
