package pull

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

// file is the Docker configuration in a pull secret.
type file struct {
	key     string
	entries map[string]entry
	// store and helpers name the programs that Docker asks for logins: for all registries, and by registry.
	store   string
	helpers map[string]string
	// isFlat is set for the entries of the older format under the newer type.
	isFlat bool
}

// decode drops the decoder's errors, which quote the input.
func decode(secretType corev1.SecretType, data map[string][]byte) (file, *finding.Finding) {
	// A field of another type fails the kubelet even if it has no use for the field.
	var config struct {
		Auths   map[string]entry  `json:"auths"`
		Headers map[string]string `json:"HttpHeaders"`
	}
	var f file
	var err error
	switch secretType {
	case corev1.SecretTypeDockerConfigJson:
		f.key = corev1.DockerConfigJsonKey
		err = json.Unmarshal(data[f.key], &config)
	case corev1.SecretTypeDockercfg:
		f.key = corev1.DockerConfigKey
		err = json.Unmarshal(data[f.key], &config.Auths)
	default:
		const cause = "its type is not " + corev1.SecretTypeDockerConfigJson + ", so the kubelet ignores it"
		return f, finding.New(string(cause), recreate)
	}
	if missing := finding.MissingKeys(data, f.key); missing != nil {
		return f, missing
	}
	if _, wrapped := config.Auths["auths"]; wrapped {
		return f, finding.New(f.key+" has one level of auths too many", recreate)
	}
	if err != nil {
		return f, explainSyntax(f.key, data[f.key])
	}
	f.entries = config.Auths
	f.readIgnored(data[f.key])
	return f, nil
}

// readIgnored takes in what the kubelet passes over, and so may be malformed.
func (f *file) readIgnored(text []byte) {
	var docker struct {
		Store   string            `json:"credsStore"`
		Helpers map[string]string `json:"credHelpers"`
	}
	var flat map[string]entry
	_ = json.Unmarshal(text, &docker)
	_ = json.Unmarshal(text, &flat)
	f.store, f.helpers = docker.Store, docker.Helpers
	for _, e := range flat {
		f.isFlat = f.isFlat || e.Auth != "" || e.Password != ""
	}

	if f.entries == nil {
		f.entries = map[string]entry{}
	}
	for address := range f.helpers {
		if _, isListed := f.entries[address]; !isListed {
			f.entries[address] = entry{}
		}
	}
}

func explainSyntax(key string, text []byte) *finding.Finding {
	isObject := func(text []byte) bool { return json.Unmarshal(text, &map[string]json.RawMessage{}) == nil }
	decoded, _ := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(text))
	var quoted string
	switch {
	case isObject(text):
		return finding.New(key+" has a field of the wrong type, such as a password that is a number",
			"write each value in quotes, or "+recreate)
	case isObject(decoded):
		return finding.New(key+" has a second layer of base64",
			"encode it once under data, or not at all under stringData")
	case isObject(bytes.TrimPrefix(text, []byte("\uFEFF"))):
		return finding.New(key+" begins with a byte order mark", "save it without the mark")
	case isObject(bytes.Join(bytes.Fields(text), nil)):
		return finding.New(key+" has a line break within a value, as base64 puts in long output",
			"write the auth field on one line (base64 -w0)")
	case json.Unmarshal(text, &quoted) == nil && isObject([]byte(quoted)):
		return finding.New(key+" is a JSON string with the configuration inside it", "store it unquoted (jq -r)")
	case json.Valid(text):
	default:
		if fault := mistake.Explain(key, text); fault != nil {
			return fault
		}
	}
	return finding.New(key+" is not the JSON of a Docker configuration", recreate)
}

// absence says why an entry gives no login.
type absence struct{ cause, fix string }

const fromRegistry = "put a user name and a password or an access token in the Secret itself " +
	"(kubectl create secret docker-registry)"

// whyAbsent is for an entry in which the kubelet finds this user, and no password.
func (f file) whyAbsent(address, user string) absence {
	switch e := f.entries[address]; {
	case e.Password != "":
		return absence{"the auth field has an empty password, and the kubelet prefers it to the field password",
			"remove the auth field"}
	case e.hasToken():
		return absence{"the login is a token in identitytoken or registrytoken, which the kubelet does not pass on",
			fromRegistry}
	case f.helpers[address] != "":
		return elsewhere("credHelpers", f.helpers[address])
	case f.store != "":
		return elsewhere("credsStore", f.store)
	case user != "":
		return absence{"the password is empty, as when a variable is not set", recreate}
	}
	return absence{"its entry is empty", recreate}
}

func elsewhere(field, program string) absence {
	const cause = "%s leaves the login with the credential helper %.40q on the machine that ran docker login, " +
		"and the kubelet runs no such helper"
	return absence{fmt.Sprintf(cause, field, program), fromRegistry}
}

// whyEmpty is for a file in which no entry has an address.
func (f file) whyEmpty() *finding.Finding {
	switch {
	case len(f.entries) > 0:
		return finding.New(f.key+" has an entry whose name is not the address of a registry", recreate)
	case f.isFlat:
		return finding.New(f.key+" names no registry, because its logins are not under auths",
			`wrap them in {"auths": ...}`)
	case f.store != "":
		why := elsewhere("credsStore", f.store)
		return finding.New(f.key+" names no registry: "+why.cause, why.fix)
	}
	return finding.New(f.key+" names no registry", recreate)
}
