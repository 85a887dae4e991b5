package profile

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/finding"
)

// login returns the keys of a user's Secret. Either syntax may be nil.
func login(user string, username, password credentials.Syntax) []credentials.Key {
	return []credentials.Key{
		{Name: corev1.BasicAuthUsernameKey, Format: credentials.Text, Value: user, Syntax: username},
		{Name: corev1.BasicAuthPasswordKey, Format: credentials.Text, Syntax: password},
	}
}

// exactly is a user name that the database resource determines.
type exactly struct{ name, why string }

func (e exactly) Check(key string, value []byte) *finding.Finding {
	if string(value) == e.name {
		return nil
	}
	return finding.New(fmt.Sprintf("%s is not %.100q, %s", key, e.name, e.why), "write exactly that name")
}

// bcrypted is a password that Cassandra will hash.
type bcrypted struct{}

func (bcrypted) Check(key string, value []byte) *finding.Finding {
	const longest = 55
	if len(value) <= longest {
		return nil
	}
	const cause = "%s has more than the %d bytes that every version of Cassandra's bcrypt takes whole"
	return &finding.Finding{Cause: fmt.Sprintf(cause, key, longest), Fix: "choose a shorter one", Waiver: "Length"}
}
