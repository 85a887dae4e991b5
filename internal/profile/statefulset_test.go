package profile_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
)

// passwordFiles lists them as Secret/key. A peer's has ^, and ? marks a Secret that has other files too.
func passwordFiles(db *profile.Database) (files []string) {
	for _, need := range db.Needs {
		for _, file := range need.Files {
			text := need.Secret + "/" + file.Key.Name
			if file.Key.Format == credentials.KeyFile {
				text += " as key file"
			}
			if file.Key.Count > 0 {
				text += fmt.Sprint(" x", file.Key.Count)
			}
			if file.OfPeer {
				text += "^"
			}
			if !need.OnlyFiles {
				text += "?"
			}
			files = append(files, text)
		}
	}
	return slices.Compact(files)
}

func TestPasswordFiles(t *testing.T) {
	const (
		whole  = "{name: v, secret: {secretName: s}}"
		mount  = "volumeMounts: [{name: v, mountPath: /run/s/}]"
		admin  = "{name: POSTGRES_PASSWORD_FILE, value: /run/s/admin}"
		server = "{name: db, image: 'registry.test:5000/a/postgres:18@sha256:0', " + mount + ", env: [" + admin
	)
	named := func(name, env string) string { return "{name: " + name + ", " + mount + ", env: [" + env + "]}" }
	withItems := func(items string) string { return "{name: v, secret: {secretName: s, items: [" + items + "]}}" }
	for name, tc := range map[string]struct {
		volumes, containers, inits string
		want                       []string
	}{
		"known by its image": {whole, server + "]}", "", []string{"s/admin"}},
		"known by its name, with an exporter": {whole, named("postgresql", `{name: POSTGRES_PASSWORD_FILE, value: /run/s/app}, {name: POSTGRES_POSTGRES_PASSWORD_FILE, value: /run/s/admin},
      {name: POSTGRESQL_REPLICATION_PASSWORD_FILE, value: /run/s//copy}`) + ", " + named("metrics", "{name: DATA_SOURCE_PASS_FILE, value: /run/s/admin}"), "", []string{"s/app", "s/admin", "s/copy"}},
		"an item that no variable names": {withItems("{key: a, path: mysql-root-password}, {key: b, path: mysql-password}"),
			named("mysql", "{name: MYSQL_ROOT_PASSWORD_FILE, value: /run/s/mysql-root-password}"), "", []string{"s/a", "s/b"}},
		"an item in a folder": {withItems("{key: k, path: a/b}"), named("valkey", "{name: VALKEY_PASSWORD_FILE, value: /run/s/a/b}"), "", []string{"s/k"}},
		"a subPath":           {whole, "{name: redis, volumeMounts: [{name: v, mountPath: /pw, subPath: k}], env: [{name: REDIS_PASSWORD_FILE, value: /pw}]}", "", []string{"s/k"}},
		"a list and a key file": {whole, named("mongodb", `{name: MONGODB_EXTRA_USERNAMES, value: 'a,b,c'}, {name: MONGODB_EXTRA_PASSWORDS_FILE, value: /run/s/users},
      {name: MONGODB_REPLICA_SET_KEY_FILE, value: /run/s/key}, {name: MONGODB_INITIAL_PRIMARY_HOST, value: db-0.db}`), "", []string{"s/users x3", "s/key as key file"}},
		"one Secret projected twice": {"{name: v, projected: {sources: [{secret: {name: s}}, {secret: {name: s}}]}}",
			named("rabbitmq", "{name: RABBITMQ_ERL_COOKIE_FILE, value: /run/s/cookie}"), "", []string{"s/cookie"}},
		"projected by items": {"{name: v, projected: {sources: [{secret: {name: s, items: [{key: k, path: admin}]}}, {secret: {name: t, items: [{key: ca.crt, path: ca}]}}]}}",
			server + "]}", "", []string{"s/k"}},

		"a replica":            {whole, server + ", {name: POSTGRES_MASTER_HOST, value: db-primary}]}", "", []string{"s/admin^"}},
		"a client":             {whole, server + ", {name: POSTGRES_HOST, valueFrom: {configMapKeyRef: {name: c, key: k}}}]}", "", []string{"s/admin^"}},
		"a primary's password": {whole, named("redis", "{name: REDIS_MASTER_PASSWORD_FILE, value: /run/s/k}"), "", []string{"s/k^"}},

		"beside a certificate":           {whole, server + ", {name: POSTGRES_TLS_KEY_FILE, value: /run/s/tls.key}]}", "", []string{"s/admin?"}},
		"beside a file in an argument":   {whole, server + "], args: [-c, ssl_cert_file=/run/s/tls.crt]}", "", []string{"s/admin?"}},
		"in a folder that is copied":     {whole, server + "]}", "{name: copy, " + mount + ", command: [sh, -c, 'cp /run/s/* /tmp']}", []string{"s/admin?"}},
		"beside a subPath":               {whole, server + "]}, {name: b, volumeMounts: [{name: v, mountPath: /etc/ca, subPath: ca.crt}]}", "", []string{"s/admin?"}},
		"beside a sidecar's password":    {whole, server + "]}, " + named("metrics", "{name: DATA_SOURCE_PASS_FILE, value: /run/s/other}"), "", []string{"s/admin?"}},
		"beside an item of another kind": {withItems("{key: k, path: admin}, {key: l, path: ldap-password}"), server + "]}", "", []string{"s/k?"}},

		"logins to other systems": {whole, named("postgresql", `{name: SMTP_PASSWORD_FILE, value: /run/s/a}, {name: POSTGRESQL_LDAP_BIND_PASSWORD_FILE, value: /run/s/b},
      {name: DB_PASSWORD_FILE, value: /run/s/c}, {name: REDIS_PASSWORD_FILE, value: /run/s/d}`), "", nil},
		"passwords of keys":           {whole, named("kafka", "{name: KAFKA_KEYSTORE_PASSWORD_FILE, value: /run/s/a}, {name: KAFKA_TLS_KEY_PASSWORD_FILE, value: /run/s/b}"), "", nil},
		"a tool of the database":      {whole, named("redis-exporter", "{name: REDIS_PASSWORD_FILE, value: /run/s/a}"), "", nil},
		"only an init container's":    {whole, "{name: app}", server + "]}", nil},
		"an item that says no whose":  {withItems("{key: password, path: password}"), named("mysql", ""), "", nil},
		"an item put to another use":  {withItems("{key: k, path: mysql-password}"), named("mysql", "{name: BACKUP_PASSWORD_FILE, value: /run/s/mysql-password}"), "", nil},
		"a list of unknown length":    {whole, named("mongodb", "{name: MONGODB_EXTRA_PASSWORDS_FILE, value: /run/s/users}"), "", nil},
		"two Secrets in one folder":   {"{name: v, projected: {sources: [{secret: {name: s}}, {secret: {name: t}}]}}", server + "]}", "", nil},
		"an optional volume":          {"{name: v, secret: {secretName: s, optional: true}}", server + "]}", "", nil},
		"paths that are no key":       {whole, named("redis", "{name: REDIS_PASSWORD_FILE, value: '/run/s/$(POD)'}, {name: PASSWORD_FILE, value: /run/s}, {name: PASS_FILE, value: /run/secrets/a}"), "", nil},
		"hidden by a mount inside it": {whole, "{name: redis, volumeMounts: [{name: v, mountPath: /s}, {name: w, mountPath: /s/k}], env: [{name: REDIS_PASSWORD_FILE, value: /s/k}]}", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			db := read("StatefulSet", fmt.Sprintf("spec: {template: {spec: {volumes: [%s], containers: [%s], initContainers: [%s]}}}", tc.volumes, tc.containers, tc.inits))
			g.Expect(db.Fault).NotTo(HaveOccurred())
			g.Expect(passwordFiles(db)).To(Equal(tc.want))
		})
	}
}
