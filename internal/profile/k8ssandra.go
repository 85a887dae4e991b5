package profile

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile/expr"
	"github.com/certlatch/certlatch/pkg/ownership"
)

const (
	k8ssandraNameLabel      = "k8ssandra.io/cluster-name"
	k8ssandraNamespaceLabel = "k8ssandra.io/cluster-namespace"

	maxDatacenters = 64
)

// k8ssandraStrategy lays each datacenter's options over the cluster's, and follows its ClientConfigs.
func k8ssandraStrategy() strategy {
	return strategy{
		read:     readK8ssandra,
		consults: &clientConfig,
		consult: func(db *Database, clientConfigs []resource) []Need {
			needs, _ := db.Kubeconfigs(clientConfigs)
			return needs
		},
		references: referencesAt(
			"spec.{cassandra.superuser,medusa.cassandraUser,reaper.cassandraUser,reaper.uiUser}SecretRef.name",
			"spec.cassandra.{client,server}EncryptionStores.{key,trust}store{,Password}SecretRef.name",
			"spec.cassandra{,.datacenters[]}.managementApiAuth.manual.{client,server}SecretName"),
	}
}

type k8ssandraSpec struct {
	Auth            *bool  `json:"auth"`
	SecretsProvider string `json:"secretsProvider"`
	Cassandra       struct {
		datacenterOptions `json:",inline"`

		ClusterName  string                      `json:"clusterName"`
		Superuser    corev1.LocalObjectReference `json:"superuserSecretRef"`
		ServerStores *encryptionStores           `json:"serverEncryptionStores"`
		ClientStores *encryptionStores           `json:"clientEncryptionStores"`
		Datacenters  []k8ssandraDatacenter       `json:"datacenters"`
	} `json:"cassandra"`
	Reaper *k8ssandraReaper `json:"reaper"`
	Medusa *struct {
		User    corev1.LocalObjectReference `json:"cassandraUserSecretRef"`
		Storage struct {
			Secret corev1.LocalObjectReference `json:"storageSecretRef"`
		} `json:"storageProperties"`
	} `json:"medusa"`
}

type k8ssandraReaper struct {
	Existing   corev1.LocalObjectReference  `json:"reaperRef"`
	User       corev1.LocalObjectReference  `json:"cassandraUserSecretRef"`
	UIUser     *corev1.LocalObjectReference `json:"uiUserSecretRef"`
	Encryption struct {
		Server string `json:"serverCertName"`
		Client string `json:"clientCertName"`
	} `json:"encryption"`
}

// datacenterOptions may be given for the cluster, and overridden for a datacenter.
type datacenterOptions struct {
	ServerImage    string        `json:"serverImage"`
	ServiceAccount string        `json:"serviceAccount"`
	ManagementAPI  managementAPI `json:"managementApiAuth"`
	Config         struct {
		// This has no schema, so its values may be of any type.
		Cassandra struct {
			Server map[string]any `json:"server_encryption_options"`
			Client map[string]any `json:"client_encryption_options"`
		} `json:"cassandraYaml"`
	} `json:"config"`
	ExtraVolumes struct {
		Volumes []corev1.Volume `json:"volumes"`
	} `json:"extraVolumes"`
}

type k8ssandraDatacenter struct {
	datacenterOptions `json:",inline"`

	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Context        string `json:"k8sContext"`
	DatacenterName string `json:"datacenterName"`
}

// k8ssandraReader works out the needs of one K8ssandraCluster.
type k8ssandraReader struct {
	k8ssandraSpec
	db *Database
	// cluster begins the names of Secrets and Services.
	cluster string
	// hosts are the names of every datacenter, since all of them get the same certificates.
	hosts []string
	// spread is whether any datacenter is outside this namespace.
	spread bool
}

func readK8ssandra(db *Database) error {
	r := k8ssandraReader{db: db}
	if err := db.decode(&r.k8ssandraSpec); err != nil {
		return err
	}
	if count := len(r.Cassandra.Datacenters); count > maxDatacenters {
		return fmt.Errorf("it has %d datacenters, and the limit is %d", count, maxDatacenters)
	}
	r.cluster = cassandraName(cmp.Or(r.Cassandra.ClusterName, db.Resource.GetName()))

	r.locate()
	r.users()
	r.certificates()
	err := r.keystores()
	r.labelForCopying()
	r.localDatacenters()
	return err
}

// managesSecrets reports whether the operator reads, generates and copies Secrets at all.
func (r *k8ssandraReader) managesSecrets() bool { return r.SecretsProvider != "external" }

func (r *k8ssandraReader) namespaceOf(dc k8ssandraDatacenter) string {
	return cmp.Or(dc.Metadata.Namespace, r.db.Resource.GetNamespace())
}

func (r *k8ssandraReader) isLocal(dc k8ssandraDatacenter) bool {
	return dc.Context == "" && r.namespaceOf(dc) == r.db.Resource.GetNamespace()
}

func (r *k8ssandraReader) locate() {
	hosts := sets.New("localhost")
	contexts := sets.New[string]()
	for _, dc := range r.Cassandra.Datacenters {
		hosts.Insert(cassandraHosts(r.cluster, r.namespaceOf(dc), dc.Metadata.Name, dc.DatacenterName)...)
		contexts.Insert(dc.Context)
		r.spread = r.spread || !r.isLocal(dc)
	}
	r.hosts = sets.List(hosts)
	r.db.Contexts = sets.List(contexts.Delete(""))
}

func (r *k8ssandraReader) users() {
	user := func(role v1alpha1.Role, field, secret, suffix string, used bool) {
		r.db.addRole(cassandraUser(role, cmp.Or(secret, r.cluster+suffix), field), used && r.managesSecrets())
	}
	user("superuser", "spec.cassandra.superuserSecretRef", r.Cassandra.Superuser.Name, "-superuser", true)

	reaper := ptr.Deref(r.Reaper, k8ssandraReaper{})
	logsIn := r.Reaper != nil && reaper.Existing.Name == "" && ptr.Deref(r.Auth, true)
	ui := ptr.Deref(reaper.UIUser, corev1.LocalObjectReference{}).Name
	user("reaperUser", "spec.reaper.cassandraUserSecretRef", reaper.User.Name, "-reaper", logsIn)
	// A reference with no name turns the login off.
	user("reaperUiUser", "spec.reaper.uiUserSecretRef", ui, "-reaper-ui", logsIn && (reaper.UIUser == nil || ui != ""))

	var medusa string
	if r.Medusa != nil {
		medusa = r.Medusa.User.Name
	}
	user("medusaUser", "spec.medusa.cassandraUserSecretRef", medusa, "-medusa", r.Medusa != nil)
}

func (r *k8ssandraReader) certificates() {
	r.Cassandra.ManagementAPI.addTo(r.db, "spec.cassandra", r.hosts)
	for i, dc := range r.Cassandra.Datacenters {
		dc.ManagementAPI.addTo(r.db, fmt.Sprintf("spec.cassandra.datacenters[%d]", i), r.hosts)
	}

	secrets := ptr.Deref(r.Reaper, k8ssandraReaper{}).Encryption
	server, client := newTLS("", serverAuth), newTLS("", clientAuth)
	client.Unmarked = true
	server.IssueNames = []string{"localhost"}
	for _, dc := range r.Cassandra.Datacenters {
		service := r.cluster + "-" + cassandraName(dc.Metadata.Name) + "-reaper-service"
		server.IssueNames = append(server.IssueNames, expr.ServiceNames(service, r.namespaceOf(dc))...)
	}
	if secrets.Server != "" && secrets.Client != "" {
		server.VerifiedBy, client.VerifiedBy = []string{secrets.Client}, []string{secrets.Server}
	}
	builtIn := keystore.Password{Fixed: "changeit"}
	r.db.addRole(Need{
		Role: "reaperServerCert", Secret: secrets.Server, Field: "spec.reaper.encryption.serverCertName",
		ForReaders: true, TLS: server, Trust: &Trust{}, Keystores: []keystore.File{
			{Key: "keystore.jks", Format: keystore.JKS, Password: builtIn},
			{Key: "truststore.jks", Format: keystore.JKS, Password: builtIn, Trust: true},
		},
	}, secrets.Server != "")
	r.db.addRole(Need{
		Role: "reaperClientCert", Secret: secrets.Client, Field: "spec.reaper.encryption.clientCertName",
		ForReaders: true, TLS: client, Trust: &Trust{},
	}, secrets.Client != "")
}

// labelForCopying labels the needs found so far, so that K8ssandra copies them to the datacenters.
// K8ssandra labels the Secrets of users by itself, but no others.
func (r *k8ssandraReader) labelForCopying() {
	labels := map[string]string{
		ownership.ReplicatedByLabel: "k8ssandracluster-controller",
		k8ssandraNameLabel:          r.db.Resource.GetName(),
		k8ssandraNamespaceLabel:     r.db.Resource.GetNamespace(),
	}
	label := func(need Need) Need {
		need.Labels = labels
		isUser := len(need.Keys) > 0 && need.Keys[0].Name == corev1.BasicAuthUsernameKey
		if r.spread && r.managesSecrets() && !isUser {
			need.Unlabelled = "K8ssandra does not copy it to the datacenters in other namespaces and clusters"
		}
		return need
	}
	for i, need := range r.db.Needs {
		r.db.Needs[i] = label(need)
	}
	for role, need := range r.db.roles {
		r.db.roles[role] = label(need)
	}
}

// localDatacenters adds what only the pods in this namespace need.
func (r *k8ssandraReader) localDatacenters() {
	for i, dc := range r.Cassandra.Datacenters {
		if !r.isLocal(dc) {
			continue
		}
		image := Image{r.Cassandra.ServerImage, "spec.cassandra.serverImage"}
		if dc.ServerImage != "" {
			image = Image{dc.ServerImage, fmt.Sprintf("spec.cassandra.datacenters[%d].serverImage", i)}
		}
		account := cmp.Or(dc.ServiceAccount, r.Cassandra.ServiceAccount, defaultAccount)
		r.db.Pods = append(r.db.Pods, Pod{Images: named(image), ServiceAccount: account})
		r.db.Needs = append(r.db.Needs, volumeNeeds(dc.ExtraVolumes.Volumes)...)
	}
	if len(r.db.Pods) == 0 {
		return
	}
	r.db.Needs = append(r.db.Needs, volumeNeeds(r.Cassandra.ExtraVolumes.Volumes)...)
	if r.Medusa != nil {
		r.db.addExternal("spec.medusa.storageProperties.storageSecretRef", r.Medusa.Storage.Secret.Name)
	}
}
