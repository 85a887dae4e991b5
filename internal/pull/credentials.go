// Package pull judges image pull secrets by the kubelet's rules. It contacts no registry.
package pull

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/finding"
)

const recreate = "make it again with kubectl create secret docker-registry"

// Credentials are the places that a pull secret has a login for. They do not include the logins.
type Credentials struct{ scopes []scope }

// login has the fields that the kubelet reads. It ignores tokens and credential helpers.
type login struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Auth     string `json:"auth"`
}

// Parse reads a pull secret, or says why the kubelet could not use it.
func Parse(secretType corev1.SecretType, data map[string][]byte) (Credentials, *finding.Finding) {
	key, logins, fault := decode(secretType, data)
	if fault != nil {
		return Credentials{}, fault
	}
	var credentials Credentials
	unusable := finding.New(key+" names no registry", recreate)
	for _, address := range slices.Sorted(maps.Keys(logins)) {
		s, isAddress := parseScope(address)
		complete, readable := logins[address].state()
		switch {
		case !readable:
			// The kubelet gives up on the whole Secret for this.
			return Credentials{}, finding.New("an auth field in "+key+" is not user:password in base64", recreate)
		case !isAddress:
			unusable = finding.New(key+" has an entry whose name is not the address of a registry", recreate)
		case !complete:
			unusable = finding.New(key+" has no user name and password for "+s.String()+
				", and the kubelet uses neither identity tokens nor credential helpers", recreate)
		default:
			credentials.scopes = append(credentials.scopes, s)
		}
	}
	if len(credentials.scopes) == 0 {
		return Credentials{}, unusable
	}
	return credentials, nil
}

// decode returns the key that it read, and its logins. It drops the decoder's errors, which quote the input.
func decode(secretType corev1.SecretType, data map[string][]byte) (string, map[string]login, *finding.Finding) {
	var config struct {
		Auths map[string]login `json:"auths"`
	}
	var key string
	var err error
	switch secretType {
	case corev1.SecretTypeDockerConfigJson:
		key = corev1.DockerConfigJsonKey
		err = json.Unmarshal(data[key], &config)
	case corev1.SecretTypeDockercfg:
		key = corev1.DockerConfigKey
		err = json.Unmarshal(data[key], &config.Auths)
	default:
		const cause = "its type is not " + corev1.SecretTypeDockerConfigJson + ", so the kubelet ignores it"
		return "", nil, finding.New(string(cause), recreate)
	}
	if missing := finding.MissingKeys(data, key); missing != nil {
		return "", nil, missing
	}
	if err != nil {
		return "", nil, finding.New(key+" is not the JSON of a Docker configuration", recreate)
	}
	if _, wrapped := config.Auths["auths"]; wrapped {
		return "", nil, finding.New(key+" has one level of auths too many", recreate)
	}
	return key, config.Auths, nil
}

// state reports whether the login has a password, and whether the kubelet can read it at all.
func (l login) state() (complete, readable bool) {
	if l.Auth == "" {
		return l.Password != "", true
	}
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(strings.TrimSpace(l.Auth), "=") {
		encoding = base64.StdEncoding
	}
	pair, err := encoding.DecodeString(l.Auth)
	_, password, found := strings.Cut(string(pair), ":")
	return password != "", err == nil && found
}

// String lists the places, for a message.
func (c Credentials) String() string {
	var names []string
	for _, s := range c.scopes {
		names = append(names, s.String())
	}
	slices.Sort(names)
	return finding.List(slices.Compact(names))
}
