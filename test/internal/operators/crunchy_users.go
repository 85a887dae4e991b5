package operators

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const crunchyUserLabel = crunchyGroup + "/pguser"

type crunchyUser struct {
	Name      string
	Databases []string
}

// crunchyUsers finds passwords by their labels alone, and writes over a Secret that has the right name without them.
// It takes control of each Secret, and deletes it once its user has left the spec.
func (s *standIn) crunchyUsers(ctx context.Context, db crunchy) error {
	users := db.spec.Users
	if users == nil {
		users = []crunchyUser{{Name: db.GetName(), Databases: []string{db.GetName()}}}
	}
	var found corev1.SecretList
	if err := s.List(ctx, &found, client.InNamespace(db.GetNamespace()), client.MatchingLabels(crunchyLabels(db)), client.HasLabels{crunchyUserLabel}); err != nil {
		return err
	}
	existing := map[string]map[string][]byte{}
	for _, secret := range found.Items {
		name := secret.Labels[crunchyUserLabel]
		existing[name] = secret.Data
		if !slices.ContainsFunc(users, func(user crunchyUser) bool { return user.Name == name }) && metav1.IsControlledBy(&secret, db) {
			if err := s.Delete(ctx, &secret); err != nil {
				return err
			}
		}
	}
	for _, user := range users {
		if err := s.crunchyApply(ctx, crunchyUserSecret(db, user, existing[user.Name])); err != nil {
			return err
		}
	}
	return nil
}

// crunchyUserSecret keeps a verifier, which is what the operator sets in the database, without comparing it with the password.
func crunchyUserSecret(db crunchy, user crunchyUser, existing map[string][]byte) *corev1.Secret {
	password, verifier := string(existing["password"]), string(existing["verifier"])
	if password == "" {
		password, verifier = rand.Text(), ""
	}
	keys := map[string]string{"user": user.Name, "password": password, "verifier": cmp.Or(verifier, scramVerifier(password))}
	addService := func(prefix, service string, number int, query url.Values) {
		host, port := fmt.Sprintf("%s-%s.%s.svc", db.GetName(), service, db.GetNamespace()), strconv.Itoa(cmp.Or(number, 5432))
		keys[prefix+"host"], keys[prefix+"port"] = host, port
		if len(user.Databases) == 0 {
			return
		}
		address := url.URL{Scheme: "postgresql", Host: net.JoinHostPort(host, port), Path: user.Databases[0]}
		query["user"], query["password"] = []string{user.Name}, []string{password}
		keys[prefix+"jdbc-uri"] = "jdbc:" + address.String() + "?" + query.Encode()
		address.User = url.UserPassword(user.Name, password)
		keys[prefix+"uri"], keys["dbname"] = address.String(), user.Databases[0]
	}
	addService("", "primary", db.spec.Port, url.Values{})
	if pooler := db.spec.Proxy.PGBouncer; pooler != nil {
		addService("pgbouncer-", "pgbouncer", pooler.Port, url.Values{"prepareThreshold": {"0"}})
	}

	secret := madeUp(db.child(db.GetName()+"-pguser-"+user.Name, crunchyLabels(db)))
	secret.Labels[crunchyUserLabel], secret.Labels[crunchyGroup+"/role"] = user.Name, "pguser"
	for key, value := range keys {
		secret.Data[key] = []byte(value)
	}
	return secret
}

func scramVerifier(password string) string {
	const iterations = 4096
	salt, encode := []byte(rand.Text()), base64.StdEncoding.EncodeToString
	salted := must.Get(pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size))
	keyFor := func(side string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(side + " Key"))
		return mac.Sum(nil)
	}
	stored := sha256.Sum256(keyFor("Client"))
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(keyFor("Server")))
}
