// Package purpose tells what a value is for from the names that it goes by: those of its key, of a
// variable, of a file or of a setting.
package purpose

import (
	"path"
	"regexp"
	"strings"
)

// Purpose is what a value is for.
type Purpose int

// The values of Purpose.
const (
	Unknown Purpose = iota
	Password
	User
	Certificate
	PrivateKey
	CAs
	Keystore
	Truststore
	KeystorePassword
	TruststorePassword
	// StorePassword opens both a keystore and a truststore.
	StorePassword
)

// IsPassword reports whether it is any kind of password.
func (p Purpose) IsPassword() bool {
	return p == Password || p == KeystorePassword || p == TruststorePassword || p == StorePassword
}

// rule gives a purpose to the names that match. The first of a list that does counts.
type rule struct {
	purpose Purpose
	pattern *regexp.Regexp
}

func when(purpose Purpose, pattern string) rule { return rule{purpose, regexp.MustCompile(pattern)} }

const (
	password = `(password|requirepass|(^|_)(passwd|pass|pwd))$`
	pem      = `_(crt|cert|cer|pem)$`
	file     = `_?(file|path|location)?$`
)

var (
	separators = strings.NewReplacer("-", "_", ".", "_")

	storePasswords = []rule{
		when(TruststorePassword, `trust_?store_?(password|pass|pwd)$`),
		when(KeystorePassword, `key_?store_?(password|pass|pwd)$`),
		when(StorePassword, `(^|_)(store|jks|p12|pkcs12)_?(password|pass|pwd)$`),
	}
	ofVariables = []rule{
		when(Unknown, `(allow|use|require)_\w*password$`),
		when(Password, password),
		when(Password, `(erl(ang)?_cookie|^masterauth|cli_auth)$`),
		when(User, `(^|_)user_?(name)?$`),
	}
	// A file named passwd or pgpass is a table, and no password.
	ofFiles = []rule{
		when(Password, `password(_txt)?$`),
		when(User, `(^|_)user_?(name)?$`),
		when(Truststore, `(trust\w*_(jks|p12|pfx|pkcs12)|trust_?store|^cacerts)$`),
		when(Keystore, `(_(jks|p12|pfx|pkcs12)|key_?store)$`),
		when(PrivateKey, `(_key|(^|_)(priv)?key_pem)$`),
		when(CAs, `(^|_)(ca|cacerts?|root|rootca)(_[a-z]+)?`+pem),
		when(Certificate, pem),
	}
	ofSettings = []rule{
		when(Password, `password`+file),
		when(Truststore, `trust_?store`+file),
		when(Keystore, `key_?store`+file),
		when(CAs, `((^|_|tls|ssl)ca_?(certs?|certificate|bundle)?|root_?cert)`+file),
		// MongoDB has the key and the certificate in one file.
		when(Certificate, `(certificate|pem)_?key`+file),
		when(PrivateKey, `(tls|ssl)\w*key`+file),
		when(Certificate, `(cert|certificate|crt)`+file),
	}

	ofOtherSystem = regexp.MustCompile(`(^|_)(smtp|e?mail|ldap|aws|s3|azure|gcs|gcp|google|oauth2?|oidc|sso|proxy|` +
		`registry|slack|webhook|licen[sc]e|remote|upstream|source|(access|api)_?key|url|uri|dsn|host|endpoint)(_|$)`)
	ofCertificates = regexp.MustCompile(`(^|[_/])(tls|ssl|certs?|certificates?)(_certs?|_secret)?/?$`)
)

func normal(name string) string {
	return strings.TrimLeft(separators.Replace(strings.ToLower(name)), "_")
}

func first(name string, lists ...[]rule) Purpose {
	name = normal(name)
	for _, rules := range lists {
		for _, r := range rules {
			if r.pattern.MatchString(name) {
				return r.purpose
			}
		}
	}
	return Unknown
}

// OfValue goes by the name of a variable, a flag or a key that has the value itself.
func OfValue(name string) Purpose { return first(name, storePasswords, ofVariables) }

// OfFile goes by the name of a file.
func OfFile(name string) Purpose { return first(path.Base(name), storePasswords, ofFiles) }

// OfSetting goes by the name of a variable or a flag that has the path of a file.
func OfSetting(name string) Purpose {
	if opens := first(strings.TrimSuffix(normal(name), "_file"), storePasswords); opens != Unknown {
		return opens
	}
	return first(name, ofSettings)
}

// IsOfOtherSystem reports whether a name says that its value is an address, or a login somewhere else.
func IsOfOtherSystem(name string) bool { return ofOtherSystem.MatchString(normal(name)) }

// SuggestsCertificate reports whether a folder, a volume or a Secret is named as those of certificates are.
func SuggestsCertificate(name string) bool { return ofCertificates.MatchString(normal(name)) }
