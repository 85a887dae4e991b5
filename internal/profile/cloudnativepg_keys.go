package profile

import (
	"net/url"
	"strings"

	"github.com/certlatch/certlatch/internal/keytemplate"
)

// postgresKeys returns what CloudNativePG writes beside a user name and a password. The bytes are
// the operator's, except that it does not escape pgpass.
func postgresKeys(cluster, namespace, database string) []DerivedKey {
	const port = "5432"
	host, literal := cluster+"-rw", keytemplate.Literal
	location := func(domain string) string {
		address := url.URL{Host: host + "." + namespace + domain + ":" + port, Path: database}
		return literal(strings.TrimPrefix(address.String(), "//"))
	}
	uri := func(domain string) string {
		return "postgresql://{{ .username | userinfo }}:{{ .password | userinfo }}@" + location(domain)
	}
	jdbc := func(domain string) string {
		return "jdbc:postgresql://" + location(domain) +
			"?password={{ .password | urlquery }}&user={{ .username | urlquery }}"
	}
	const usualDomain = ".svc.cluster.local"
	return []DerivedKey{
		{Name: "user", Template: "{{ .username }}"},
		{Name: "host", Template: literal(host)},
		{Name: "port", Template: port},
		{Name: "dbname", Template: literal(database)},
		{Name: "pgpass", Template: literal(host) + ":" + port +
			":{{ .dbname | pgpass }}:{{ .username | pgpass }}:{{ .password | pgpass }}\n"},
		{Name: "uri", Template: uri("")},
		{Name: "jdbc-uri", Template: jdbc("")},
		{Name: "fqdn-uri", Template: uri(usualDomain), IsGuess: true},
		{Name: "fqdn-jdbc-uri", Template: jdbc(usualDomain), IsGuess: true},
	}
}

// withoutTemplates is for keys that depend on a resource which has yet to arrive.
func withoutTemplates(keys []DerivedKey) (named []DerivedKey) {
	for _, key := range keys {
		named = append(named, DerivedKey{Name: key.Name})
	}
	return named
}
