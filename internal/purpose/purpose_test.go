package purpose

import (
	"strings"
	"testing"
)

func expect(t *testing.T, of func(string) Purpose, all map[Purpose]string) {
	t.Helper()
	for want, names := range all {
		for name := range strings.FieldsSeq(names) {
			if got := of(name); got != want {
				t.Errorf("%s has the purpose %d, not %d", name, got, want)
			}
		}
	}
}

func TestValues(t *testing.T) {
	expect(t, OfValue, map[Purpose]string{
		Password:           "POSTGRES_PASSWORD PGPASSWORD RABBITMQ_DEFAULT_PASS MYSQL_PWD --requirepass rootPassword REDISCLI_AUTH RABBITMQ_ERLANG_COOKIE",
		User:               "POSTGRES_USER MONGO_INITDB_ROOT_USERNAME username",
		KeystorePassword:   "KAFKA_SSL_KEYSTORE_PASSWORD -Djavax.net.ssl.keyStorePassword",
		TruststorePassword: "truststore.password",
		StorePassword:      "jks-password --storepass",
		Unknown:            "ALLOW_EMPTY_PASSWORD PASSWORD_ENCRYPTION POSTGRES_PASSWORD_FILE pgpass BYPASS DATABASE_URL token",
	})
}

func TestFiles(t *testing.T) {
	expect(t, OfFile, map[Purpose]string{
		Password:         "password /run/secrets/db_password root-password.txt",
		Certificate:      "tls.crt server.cert mongodb.pem fullchain.pem replica.crt",
		PrivateKey:       "tls.key server-key.pem privkey.pem",
		CAs:              "ca.crt root.crt ca-bundle.pem client-ca.crt cacert.pem",
		Keystore:         "keystore kafka.keystore.jks server.p12",
		Truststore:       "truststore.jks server-trust.p12 cacerts",
		KeystorePassword: "keystore-password",
		Unknown:          "passwd htpasswd .pgpass passwords.conf keyfile my.cnf",
	})
}

func TestSettings(t *testing.T) {
	expect(t, OfSetting, map[Purpose]string{
		Password:         "SMTP_PASSWORD_FILE --password-file",
		Certificate:      "ssl_cert_file --tls-cert-file --ssl-cert --tlsCertificateKeyFile --sslPEMKeyFile",
		PrivateKey:       "ssl_key_file --ssl-key REDIS_TLS_KEY_FILE",
		CAs:              "--tlsCAFile --tls-ca-cert-file --ssl-ca PGSSLROOTCERT --cacert",
		Keystore:         "KAFKA_SSL_KEYSTORE_LOCATION -Djavax.net.ssl.keyStore",
		Truststore:       "ssl.truststore.path",
		KeystorePassword: "KEYSTORE_PASSWORD_FILE",
		Unknown:          "--keyFile --config --replica",
	})
}
