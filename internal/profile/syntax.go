package profile

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

// exactly is a user name that the database resource determines.
type exactly struct{ name, why string }

func (e exactly) Check(key string, value []byte) *finding.Finding {
	if string(value) == e.name {
		return nil
	}
	return finding.New(fmt.Sprintf("%s is not %.100q, %s", key, e.name, e.why), "write exactly that name")
}

// bcrypted is a password that the database will hash with bcrypt.
type bcrypted struct{}

func (bcrypted) Check(key string, value []byte) *finding.Finding {
	const longest = 55
	if len(value) <= longest {
		return nil
	}
	const cause = "%s has more than the %d bytes that every version of bcrypt takes whole"
	return &finding.Finding{Cause: fmt.Sprintf(cause, key, longest), Fix: "choose a shorter one", Waiver: "Length"}
}

// jsonObject is a document that the operator parses.
type jsonObject struct{}

func (jsonObject) Check(key string, value []byte) *finding.Finding {
	if json.Unmarshal(value, &map[string]json.RawMessage{}) != nil {
		return finding.New(key+" is not a JSON object",
			"write it as JSON, without a byte order mark; the operator does not read YAML here")
	}
	return nil
}

// authToken is an agent's configuration. If it has no token, the operator generates one.
type authToken struct{}

func (authToken) Check(key string, value []byte) *finding.Finding {
	var config struct {
		Token string `yaml:"auth_token"`
	}
	// The parser's message may quote the token.
	if yaml.Unmarshal(value, &config) != nil {
		return finding.New(key+" is not a YAML mapping in which auth_token, if present, is text",
			"write it in the form auth_token: TOKEN")
	}
	if config.Token == "" {
		return nil
	}
	return cmp.Or(mistake.InText("auth_token in "+key, []byte(config.Token))...)
}
