package profile

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile/expr"
)

// Reaper has pods of its own, so no change to its Secrets is a cause to restart Cassandra.

type k8ssandraReaper struct {
	Existing   corev1.ObjectReference       `json:"reaperRef"`
	User       corev1.LocalObjectReference  `json:"cassandraUserSecretRef"`
	UIUser     *corev1.LocalObjectReference `json:"uiUserSecretRef"`
	Encryption struct {
		Server string `json:"serverCertName"`
		Client string `json:"clientCertName"`
	} `json:"encryption"`
}

func (r *k8ssandraReader) reaperUsers() {
	reaper := ptr.Deref(r.Reaper, k8ssandraReaper{})
	logsIn := r.Reaper != nil && reaper.Existing.Name == "" && ptr.Deref(r.Auth, true)
	uiSecret := ptr.Deref(reaper.UIUser, corev1.LocalObjectReference{}).Name

	user := r.user("reaperUser", "spec.reaper.cassandraUserSecretRef", reaper.User.Name, "-reaper")
	ui := r.user("reaperUiUser", "spec.reaper.uiUserSecretRef", uiSecret, "-reaper-ui")
	user.ForReaders, ui.ForReaders = true, true
	r.addUser(user, logsIn)
	// A reference with no name turns the login off.
	r.addUser(ui, logsIn && (reaper.UIUser == nil || uiSecret != ""))
}

func (r *k8ssandraReader) reaperCertificates() {
	reaper, here := ptr.Deref(r.Reaper, k8ssandraReaper{}), r.db.Resource.GetNamespace()
	secrets := reaper.Encryption
	// The certificates of a shared Reaper are read in its own namespace.
	areHere := reaper.Existing.Name == "" || cmp.Or(reaper.Existing.Namespace, here) == here

	server, client := newTLS("", serverAuth), newTLS("", clientAuth)
	client.Unmarked = true
	server.IssueNames = r.reaperHosts(reaper)
	if secrets.Server != "" && secrets.Client != "" {
		server.VerifiedBy, client.VerifiedBy = []string{secrets.Client}, []string{secrets.Server}
	}
	builtIn := keystore.Password{Fixed: "changeit"}
	r.db.addRole(Need{
		Role: "reaperServerCert", Secret: secrets.Server, Field: "spec.reaper.encryption.serverCertName",
		Named: true, ForReaders: true, TLS: server, Trust: &Trust{}, Keystores: []keystore.File{
			{Key: "keystore.jks", Format: keystore.JKS, Password: builtIn},
			{Key: "truststore.jks", Format: keystore.JKS, Password: builtIn, Trust: true},
		},
	}, areHere && secrets.Server != "")
	r.db.addRole(Need{
		Role: "reaperClientCert", Secret: secrets.Client, Field: "spec.reaper.encryption.clientCertName",
		Named: true, ForReaders: true, TLS: client, Trust: &Trust{},
	}, areHere && secrets.Client != "")
}

// reaperHosts returns the names of Reaper's Services.
func (r *k8ssandraReader) reaperHosts(reaper k8ssandraReaper) []string {
	hosts := []string{"localhost"}
	if shared := reaper.Existing.Name; shared != "" {
		return append(hosts, expr.ServiceNames(shared+"-service", r.db.Resource.GetNamespace())...)
	}
	cluster := cmp.Or(r.Cassandra.ClusterName, r.db.Resource.GetName())
	for _, dc := range r.Cassandra.Datacenters {
		// Unlike cass-operator, K8ssandra sanitises the name as a whole.
		name := cassandraName(cluster + "-" + cmp.Or(dc.DatacenterName, dc.Metadata.Name) + "-reaper")
		hosts = append(hosts, expr.ServiceNames(name+"-service", r.namespaceOf(dc))...)
	}
	return hosts
}
