package operators

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testpki"
)

var xtraDBUsers = []string{"root", "xtrabackup", "monitor", "proxyadmin", "operator", "replication"}

// xtraDBSystemUsers makes up or completes their Secret, and keeps the operator's copy of those that the database has.
func (s *standIn) xtraDBSystemUsers(ctx context.Context, db xtraDB, isReady bool) error {
	users := madeUp(db.sibling(cmp.Or(db.spec.SecretsName, db.GetName()+"-secrets")), xtraDBUsers...)
	users.Labels = xtraDBLabels(db, "")
	if err := ensure(ctx, s, users); err != nil {
		return err
	}
	if password := users.Data["proxyadmin"]; bytes.ContainsAny(password, ";:") || bytes.HasPrefix(password, []byte("*")) {
		return errors.New("the password of proxyadmin is invalid")
	}
	if err := s.completeXtraDBSecret(ctx, users, xtraDBUsers...); err != nil {
		return err
	}

	applied := &corev1.Secret{ObjectMeta: db.sibling("internal-" + db.GetName()), Data: maps.Clone(users.Data)}
	if err := ensure(ctx, s, applied); err != nil || !isReady {
		return err
	}
	for _, user := range xtraDBUsers {
		if bytes.Equal(users.Data[user], applied.Data[user]) || (user == "proxyadmin" && !db.spec.ProxySQL.Enabled) {
			continue
		}
		applied.Data[user] = users.Data[user]
		if err := ensure(ctx, s, madeUp(db.sibling(db.GetName()+"-mysql-init"), "init.sql")); err != nil {
			return err
		}
		if err := s.Update(ctx, applied); err != nil {
			return err
		}
	}
	return nil
}

func (s *standIn) completeXtraDBSecret(ctx context.Context, secret *corev1.Secret, keys ...string) error {
	secret.StringData = map[string]string{}
	for _, key := range keys {
		if len(secret.Data[key]) == 0 {
			secret.StringData[key] = rand.Text()
		}
	}
	if len(secret.StringData) == 0 {
		return nil
	}
	return s.Update(ctx, secret)
}

// xtraDBCustomUsers goes on to the next user if it cannot get a Secret.
func (s *standIn) xtraDBCustomUsers(ctx context.Context, db xtraDB) {
	common := db.GetName() + "-custom-user-secret"
	for _, user := range db.spec.Users {
		name, key := common, user.Name
		if ref := user.PasswordSecretRef; ref != nil {
			name, key = ref.Name, cmp.Or(ref.Key, "password")
		}
		if name == "" || slices.Contains(xtraDBUsers, user.Name) {
			continue
		}
		secret, err := getSecret(ctx, s, db.GetNamespace(), name)
		if name == common && apierrors.IsNotFound(err) {
			secret = madeUp(db.sibling(name), key)
			err = s.Create(ctx, secret)
		} else if name == common && err == nil {
			err = s.completeXtraDBSecret(ctx, secret, key)
		}
		if err == nil {
			hash := fmt.Sprintf("%x", sha256.Sum256(secret.Data[key]))
			_ = amend(ctx, s, secret, nil, map[string]string{fmt.Sprintf("percona.com/%s-%s-hash", db.GetName(), user.Name): hash})
		}
	}
}

// xtraDBCertificates makes both, each with a CA of its own, unless the first is there. It deletes
// them, whoever made them, when TLS is switched off.
func (s *standIn) xtraDBCertificates(ctx context.Context, db xtraDB, ssl, internal string) error {
	if err := s.xtraDBToggleTLS(ctx, db, ssl, internal); err != nil || !db.spec.usesTLS() {
		return err
	}
	if _, err := getSecret(ctx, s, db.GetNamespace(), ssl); !apierrors.IsNotFound(err) {
		return err
	}
	nodes, proxy, namespace := db.GetName()+"-pxc", db.GetName()+"-proxysql", "."+db.GetNamespace()
	names := map[string][]string{internal: {nodes, "*." + nodes}}
	for _, service := range []string{db.GetName() + "-haproxy", db.GetName() + "-haproxy-replicas"} {
		names[internal] = append(names[internal], service, service+namespace, service+namespace+".svc.cluster.local")
	}
	names[ssl] = []string{nodes, "*." + nodes, proxy, "*." + proxy}
	for _, name := range []string{ssl, internal} {
		ca := testpki.Root("Root CA")
		leaf := ca.Leaf(name, testpki.Organization("PXC"), testpki.Names(append(names[name], db.spec.TLS.SANs...)...))
		secret := &corev1.Secret{ObjectMeta: db.sibling(name), Type: corev1.SecretTypeTLS, Data: leaf.Data(ca)}
		secret.Labels = xtraDBLabels(db, "")
		if err := s.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// xtraDBToggleTLS leaves out the pause in which the real operator does this.
func (s *standIn) xtraDBToggleTLS(ctx context.Context, db xtraDB, secrets ...string) error {
	var status struct {
		Conditions []struct{ Type, Status string }
	}
	if err := convert(db.Object["status"], &status); err != nil {
		return err
	}
	before, now := "", "disabled"
	for _, condition := range status.Conditions {
		if condition.Type == "tls" {
			before = condition.Status
		}
	}
	if db.spec.usesTLS() {
		now = "enabled"
	}
	if before == now {
		return nil
	}
	if before == "enabled" {
		for _, name := range secrets {
			if err := s.Delete(ctx, &corev1.Secret{ObjectMeta: db.sibling(name)}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return setStatus(ctx, s, db.Unstructured, fields{"conditions": []fields{{"type": "tls", "status": now}}})
}
