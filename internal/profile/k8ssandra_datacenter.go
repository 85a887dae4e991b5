package profile

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile/expr"
)

// This file has what a K8ssandraCluster passes on to its datacenters.

// cassandraUser names a generated user after its Secret, as the operators do.
func cassandraUser(role v1alpha1.Role, secret, field string) Need {
	return Need{Role: role, Secret: secret, Field: field, Keys: []credentials.Key{
		{Name: corev1.BasicAuthUsernameKey, Format: credentials.Text, Value: secret},
		{Name: corev1.BasicAuthPasswordKey, Format: credentials.Text, Syntax: bcrypted{}},
	}}
}

type managementAPI struct {
	Manual *struct {
		Client string `json:"clientSecretName"`
		Server string `json:"serverSecretName"`
	} `json:"manual"`
}

// addTo adds the two certificates by which the operator and the nodes know each other.
func (m managementAPI) addTo(db *Database, field string, hosts []string) {
	var client, server string
	if m.Manual != nil {
		client, server = m.Manual.Client, m.Manual.Server
	}
	side := func(role v1alpha1.Role, name, secret, peer string) {
		// The operator verifies the client's certificate as a server's, and the probes present the
		// server's as a client's.
		tls := newTLS(peer, serverAuth, clientAuth)
		tls.IssueNames = hosts
		tls.PKCS8, tls.Unmarked = true, true
		db.addRole(Need{
			Role: role, Secret: secret, Field: field + ".managementApiAuth.manual." + name, Named: true,
			TLS: tls, Trust: &Trust{}, Type: corev1.SecretTypeTLS, TypeRequired: true,
		}, m.Manual != nil)
	}
	side("managementApiClient", "clientSecretName", client, server)
	side("managementApiServer", "serverSecretName", server, client)
}

// cassandraHosts returns the names of a datacenter's Service and pods. Versions differ in which
// of its names they build those from.
func cassandraHosts(cluster, namespace string, names ...string) []string {
	hosts := []string{"localhost"}
	for _, name := range slices.Compact(names) {
		if name != "" {
			prefix := cluster + "-" + cassandraName(name)
			hosts = append(hosts, expr.ServiceNames(prefix+"-service", namespace)...)
			hosts = append(hosts, expr.ServiceNames("*."+prefix+"-all-pods-service", namespace)...)
		}
	}
	return hosts
}

var nameParts = regexp.MustCompile(`[a-z]([-a-z0-9]*[a-z0-9])?`)

// cassandraName sanitises a cluster's or datacenter's name for an object's name, as the operators do.
func cassandraName(name string) string {
	return strings.Join(nameParts.FindAllString(strings.ReplaceAll(strings.ToLower(name), "_", "-"), -1), "")
}
