package profile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile/format"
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
		references: referencesAt(slices.Concat([]format.Path{
			"spec.{cassandra.superuser,medusa.cassandraUser,reaper.cassandraUser,reaper.uiUser}SecretRef.name",
			"spec.cassandra.{client,server}EncryptionStores.{key,trust}store{,Password}SecretRef.name",
			"spec.cassandra{,.datacenters[]}.managementApiAuth.manual.{client,server}SecretName",
			"spec.reaper.encryption.{client,server}CertName",
			"spec.medusa.medusaConfigurationRef.name",
		}, podOptionFields())...),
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
		User corev1.LocalObjectReference `json:"cassandraUserSecretRef"`
	} `json:"medusa"`
}

// datacenterOptions may be given for the cluster, and overridden for a datacenter.
type datacenterOptions struct {
	podOptions `json:",inline"`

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
	r.managementCertificates()
	r.reaperCertificates()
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
	r.addUser(r.user("superuser", "spec.cassandra.superuserSecretRef", r.Cassandra.Superuser.Name, "-superuser"), true)
	r.reaperUsers()

	var medusa string
	if r.Medusa != nil {
		medusa = r.Medusa.User.Name
	}
	r.addUser(r.user("medusaUser", "spec.medusa.cassandraUserSecretRef", medusa, "-medusa"), r.Medusa != nil)
}

// user names a Secret by the cluster and a suffix, unless the field names one. The operator makes it either way.
func (r *k8ssandraReader) user(role v1alpha1.Role, field, secret, suffix string) Need {
	need := cassandraUser(role, cmp.Or(secret, r.cluster+suffix), field)
	need.Named, need.Invented = secret != "", true
	return need
}

func (r *k8ssandraReader) addUser(need Need, used bool) {
	r.db.addRole(need, used && r.managesSecrets())
}

func (r *k8ssandraReader) managementCertificates() {
	datacenters := r.Cassandra.Datacenters
	inherits := func(dc k8ssandraDatacenter) bool { return dc.ManagementAPI.Manual == nil }
	if len(datacenters) == 0 || slices.ContainsFunc(datacenters, inherits) {
		r.Cassandra.ManagementAPI.addTo(r.db, "spec.cassandra", r.hosts)
	}
	for i, dc := range datacenters {
		dc.ManagementAPI.addTo(r.db, fmt.Sprintf("spec.cassandra.datacenters[%d]", i), r.hosts)
	}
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
		for _, need := range asExternal(podNeeds(dc.over(r.Cassandra.podOptions))) {
			// Datacenters mostly have the same, and the number of needs is limited.
			isKnown := func(other Need) bool { return reflect.DeepEqual(other, need) }
			if len(r.db.Needs) <= maxNeeds && !slices.ContainsFunc(r.db.Needs, isKnown) {
				r.db.Needs = append(r.db.Needs, need)
			}
		}
	}
}
