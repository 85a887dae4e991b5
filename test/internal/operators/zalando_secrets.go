package operators

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func spiloSecret(db spilo, user string) string {
	return strings.ReplaceAll(user, "_", "-") + "." + db.GetName() + ".credentials.postgresql.acid.zalan.do"
}

// spiloUsers lists those who get a Secret. A user of spec.users gets one even with the flag nologin.
func spiloUsers(spec spiloSpec) []string {
	users := slices.DeleteFunc(slices.Collect(maps.Keys(spec.Users)), func(user string) bool { return user == "admin" || user == "cron_admin" })
	users = append(users, "postgres", "standby")
	if spec.hasPooler() {
		users = append(users, "pooler")
	}
	if len(spec.Streams) > 0 {
		users = append(users, "fes_user")
	}
	addDefaults := func(prefix string) {
		users = append(users, prefix+"_owner_user", prefix+"_reader_user", prefix+"_writer_user")
	}
	for name, database := range spec.PreparedDatabases {
		if database.DefaultUsers {
			addDefaults(name)
		}
		for schemaName, schema := range database.Schemas {
			if schema.DefaultUsers && (schema.DefaultRoles == nil || *schema.DefaultRoles) {
				addDefaults(name + "_" + schemaName)
			}
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// syncSecrets tries to create each Secret, and reads one only when it is told that it exists.
func (z *zalando) syncSecrets(ctx context.Context, db spilo) (failures error) {
	for _, user := range spiloUsers(db.spec) {
		secret := madeUpLogin(spiloChild(db, spiloSecret(db, user)), user)
		err := z.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			secret, err = z.reviseSecret(ctx, db, user)
		}
		if err == nil {
			z.memory[db.GetUID()].secrets[secret.Name] = secret.Annotations
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// reviseSecret rotates a password when that is due, replaces one that is another user's, and takes off every owner.
func (z *zalando) reviseSecret(ctx context.Context, db spilo, user string) (*corev1.Secret, error) {
	before, err := getSecret(ctx, z, db.GetNamespace(), spiloSecret(db, user))
	if err != nil {
		return nil, err
	}
	secret := before.DeepCopy()
	secret.OwnerReferences = nil
	inPlace := slices.Contains(db.spec.UsersWithInPlaceSecretRotation, user)
	rotates := inPlace || slices.Contains(db.spec.UsersWithSecretRotation, user)
	due, unscheduled := time.Parse(time.RFC3339, string(secret.Data["nextRotation"]))
	next := []byte(time.Now().AddDate(0, 0, 90).Format(time.RFC3339))
	switch {
	case rotates && unscheduled != nil:
		secret.Data["nextRotation"] = next
	case rotates && due.Before(time.Now()):
		secret.Data["password"], secret.Data["nextRotation"] = []byte(rand.Text()), next
		if !inPlace {
			secret.Data["username"] = []byte(user + time.Now().Format("060102"))
		}
	case !rotates && string(secret.Data["username"]) != user:
		secret.Data["username"], secret.Data["password"], secret.Data["nextRotation"] = []byte(user), []byte(rand.Text()), nil
	}
	if equality.Semantic.DeepEqual(before, secret) {
		return secret, nil
	}
	return secret, z.Update(ctx, secret)
}
