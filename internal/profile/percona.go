package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	perconaManager       = "percona-server-mongodb-operator"
	perconaEncryptionKey = "encryption-key"
)

// percona covers the Percona Operator for MongoDB, 1.14 to 1.22.
var percona = &Profile{
	GroupVersionKind: schema.GroupVersionKind{Group: "psmdb.percona.com", Version: "v1", Kind: "PerconaServerMongoDB"},
	Resource:         "perconaservermongodbs",
	Name:             "percona-mongodb",
	Operator: &Operator{
		Manager:         perconaManager,
		ManagedBy:       perconaManager,
		NameLabel:       InstanceLabel,
		ServiceAccounts: []string{perconaManager, "psmdb-operator"},
		Children: []schema.GroupVersionResource{
			{Version: "v1", Resource: "secrets"},
			{Group: "apps", Version: "v1", Resource: "statefulsets"},
			// Given these, cert-manager would write the operator's Secrets under its own identity.
			{Group: "cert-manager.io", Version: "v1", Resource: "issuers"},
			{Group: "cert-manager.io", Version: "v1", Resource: "certificates"},
		},
		// Before 1.16 a physical restore writes pbm-config, whatever the database's name.
		OwnSecrets:     []string{"internal-" + NamePlaceholder + "-users", "pbm-config"},
		Prefixes:       []string{NamePlaceholder + "-", "internal-" + NamePlaceholder + "-"},
		CredentialKeys: []string{"MONGODB_USER_ADMIN_PASSWORD", perconaEncryptionKey},
	},
	References: []string{ObjectPlaceholder + ".?spec.?secrets.orValue({})"},
	Progress: func(resource *unstructured.Unstructured) Progress {
		return Progress{Bootstrapped: valueAt[string](resource, "status.state") == "ready"}
	},
	read:   readPercona,
	volume: perconaVolume,
	claims: []string{"replsets.volumeSpec.persistentVolumeClaim"},
	RestoreKind: &Kind{
		schema.GroupVersionKind{Group: "psmdb.percona.com", Version: "v1", Kind: "PerconaServerMongoDBRestore"},
		"perconaservermongodbrestores",
	},
	Rollout: Rollout{
		hashes: map[v1alpha1.Role]string{
			"ssl": "percona.com/ssl-hash", "sslInternal": "percona.com/ssl-internal-hash",
		},
		applies:    []v1alpha1.Role{"users", v1alpha1.RolePassword},
		hasApplied: perconaHasApplied,
	},
	elsewhere: func(db *Database) string {
		unmanaged := valueAt[bool](db.Resource, "spec.unmanaged")
		if unmanaged || len(objectsAt(db.Resource.Object, "spec", "replsets", "externalNodes")) > 0 {
			return "has members in another cluster"
		}
		return ""
	},
}

type perconaSpec struct {
	// name and namespace are those of the resource.
	name, namespace string

	CRVersion   string                        `json:"crVersion"`
	Image       string                        `json:"image"`
	PullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Unmanaged   bool                          `json:"unmanaged"`
	Unsafe      bool                          `json:"allowUnsafeConfigurations"`
	DNSSuffix   string                        `json:"clusterServiceDNSSuffix"`
	Secrets     struct {
		Users         string `json:"users"`
		SSL           string `json:"ssl"`
		SSLInternal   string `json:"sslInternal"`
		KeyFile       string `json:"keyFile"`
		EncryptionKey string `json:"encryptionKey"`
		Vault         string `json:"vault"`
		SSE           string `json:"sse"`
		LDAP          string `json:"ldapSecret"`
	} `json:"secrets"`
	TLS struct {
		Mode string `json:"mode"`
	} `json:"tls"`
	MultiCluster struct {
		DNSSuffix string `json:"DNSSuffix"`
	} `json:"multiCluster"`
	Replsets []perconaReplset `json:"replsets"`
	Sharding struct {
		Enabled bool           `json:"enabled"`
		Config  perconaReplset `json:"configsvrReplSet"`
		Mongos  perconaPods    `json:"mongos"`
	} `json:"sharding"`
	Users []struct {
		Name      string                    `json:"name"`
		DB        string                    `json:"db"`
		SecretRef *corev1.SecretKeySelector `json:"passwordSecretRef"`
	} `json:"users"`
	Vault struct {
		EndpointURL string `json:"endpointURL"`
	} `json:"vault"`
	PMM struct {
		Enabled bool   `json:"enabled"`
		Image   string `json:"image"`
	} `json:"pmm"`
	Backup struct {
		Image    string `json:"image"`
		Enabled  bool   `json:"enabled"`
		Storages map[string]struct {
			S3    perconaStorage `json:"s3"`
			Minio perconaStorage `json:"minio"`
			GCS   perconaStorage `json:"gcs"`
			Azure perconaStorage `json:"azure"`
		} `json:"storages"`
	} `json:"backup"`
}

type perconaReplset struct {
	Name     string                       `json:"name"`
	Size     int                          `json:"size"`
	Horizons map[string]map[string]string `json:"splitHorizons"`

	ServiceAccount string      `json:"serviceAccountName"`
	Arbiter        perconaPods `json:"arbiter"`
	NonVoting      perconaPods `json:"nonvoting"`
	Hidden         perconaPods `json:"hidden"`
}

type perconaPods struct {
	Enabled        bool   `json:"enabled"`
	ServiceAccount string `json:"serviceAccountName"`
}

type perconaStorage struct {
	CredentialsSecret string `json:"credentialsSecret"`
}

func readPercona(db *Database) error {
	spec := perconaSpec{name: db.Resource.GetName(), namespace: db.Resource.GetNamespace()}
	err := db.decode(&spec)
	if len(spec.Replsets) == 0 {
		spec.Replsets = []perconaReplset{{Name: "rs0"}}
	}
	spec.roles(db)
	spec.customUsers(db)
	spec.integrations(db)
	db.Receipt = "internal-" + spec.name + "-users"
	db.Pods = spec.pods()
	db.PodLabels = map[string]string{ManagedByLabel: perconaManager, InstanceLabel: spec.name}
	return err
}

// roles adds the Secrets that the operator generates when it does not find them.
func (s *perconaSpec) roles(db *Database) {
	add := func(role v1alpha1.Role, secret string, need Need, used bool) {
		need.Role = role
		need.Secret = secret
		need.Field = "spec.secrets." + string(role)
		db.addRole(need, used)
	}
	given := s.Secrets
	certificate := Need{TLS: s.tls()}
	add("ssl", cmp.Or(given.SSL, s.name+"-ssl"), certificate, s.tlsEnabled())
	// The operator starts without this one, and restarts the pods when it turns up.
	add("sslInternal", cmp.Or(given.SSLInternal, s.name+"-ssl-internal"), certificate, s.tlsEnabled())
	// An unmanaged cluster joins members elsewhere, and must use their passwords. With spec.vault the
	// operator fills the Secret from Vault.
	add("users", cmp.Or(given.Users, "percona-server-mongodb-users"),
		Need{Keys: perconaUserKeys(), External: s.Unmanaged}, s.Vault.EndpointURL == "")
	add("keyFile", cmp.Or(given.KeyFile, s.name+"-mongodb-keyfile"),
		Need{Keys: []credentials.Key{{Name: "mongodb-key", Format: credentials.KeyFile}}}, true)
	add("encryptionKey", cmp.Or(given.EncryptionKey, s.name+"-mongodb-encryption-key"),
		Need{Keys: []credentials.Key{{Name: perconaEncryptionKey, Format: credentials.EncryptionKey}}}, true)
}

func perconaUserKeys() []credentials.Key {
	var keys []credentials.Key
	for _, user := range []struct{ role, name, unsafe string }{
		{"BACKUP", "backup", ""},
		{"CLUSTER_ADMIN", "clusterAdmin", ""},
		{"CLUSTER_MONITOR", "clusterMonitor", ""},
		{"DATABASE_ADMIN", "databaseAdmin", ""},
		// The operator pastes this user into a JavaScript string.
		{"USER_ADMIN", "userAdmin", `"\`},
	} {
		prefix := "MONGODB_" + user.role
		keys = append(keys,
			credentials.Key{Name: prefix + "_USER", Format: credentials.Text, Forbidden: user.unsafe, Value: user.name},
			credentials.Key{Name: prefix + "_PASSWORD", Format: credentials.Text, Forbidden: user.unsafe})
	}
	return keys
}

func (s *perconaSpec) customUsers(db *Database) {
	for i, user := range s.Users {
		field := fmt.Sprintf("spec.users[%d].passwordSecretRef", i)
		need := passwordNeed(field, s.name+"-custom-user-secret", user.Name)
		if ref := user.SecretRef; ref != nil {
			need = passwordNeed(field, ref.Name, cmp.Or(ref.Key, "password"))
		}
		need.User = user.Name
		if user.DB != "$external" {
			db.Needs = append(db.Needs, need)
		}
	}
}

// integrations adds the Secrets that give access to other systems.
func (s *perconaSpec) integrations(db *Database) {
	db.addExternal("spec.secrets.vault", s.Secrets.Vault)
	db.addExternal("spec.secrets.sse", s.Secrets.SSE)
	db.addExternal("spec.secrets.ldapSecret", s.Secrets.LDAP, pki.TrustKey)
	if !s.Backup.Enabled {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.Backup.Storages)) {
		storage := s.Backup.Storages[name]
		field := fmt.Sprintf("credentialsSecret in spec.backup.storages[%.63q]", name)
		for _, backend := range []perconaStorage{storage.S3, storage.Minio, storage.GCS, storage.Azure} {
			db.addExternal(field, backend.CredentialsSecret)
		}
	}
}

func (s *perconaSpec) pods() []Pod {
	images := named(Image{s.Image, "spec.image"})
	if s.Backup.Enabled {
		images = append(images, named(Image{s.Backup.Image, "spec.backup.image"})...)
	}
	if s.PMM.Enabled {
		images = append(images, named(Image{s.PMM.Image, "spec.pmm.image"})...)
	}
	replsets := s.Replsets
	accounts := sets.New[string]()
	if s.Sharding.Enabled {
		replsets = append(slices.Clip(replsets), s.Sharding.Config)
		accounts.Insert(cmp.Or(s.Sharding.Mongos.ServiceAccount, defaultAccount))
	}
	for _, replset := range replsets {
		accounts.Insert(cmp.Or(replset.ServiceAccount, defaultAccount))
		for _, pods := range []perconaPods{replset.Arbiter, replset.NonVoting, replset.Hidden} {
			if pods.Enabled {
				accounts.Insert(cmp.Or(pods.ServiceAccount, defaultAccount))
			}
		}
	}
	var pods []Pod
	for _, account := range sets.List(accounts) {
		pods = append(pods, Pod{Images: images, ServiceAccount: account, PullSecrets: namesOf(s.PullSecrets)})
	}
	return pods
}

func (s *perconaSpec) tlsEnabled() bool {
	if v, err := version.ParseGeneric(s.CRVersion); err == nil && v.LessThan(version.MajorMinor(1, 16)) {
		return !s.Unsafe
	}
	return s.TLS.Mode != "disabled"
}

func (s *perconaSpec) tls() *TLS {
	tls := newTLS("", serverAuth, clientAuth)
	tls.Hosts = append(s.hosts(), s.horizons()...)
	// Either of these fields switches the members from X.509 to the key file.
	tls.Member = s.Secrets.KeyFile == "" && s.TLS.Mode != "allowTLS"
	tls.Joined, tls.Unmarked = true, true
	tls.IssueNames = append(s.serviceNames(), s.horizons()...)
	tls.IssueSubject.Organizations = []string{"PSMDB"}
	return tls
}

func (s *perconaSpec) domain() string {
	return s.namespace + "." + cmp.Or(s.DNSSuffix, "svc.cluster.local")
}

// hosts returns the names that members and routers are dialled by.
func (s *perconaSpec) hosts() []string {
	const maxMembers = 50 // of a MongoDB replica set
	var hosts []string
	members := func(replset string, size int) {
		service := s.name + "-" + replset
		for i := range min(size, maxMembers) {
			hosts = append(hosts, fmt.Sprintf("%s-%d.%[1]s.%[3]s", service, i, s.domain()))
		}
	}
	for _, replset := range s.Replsets {
		members(replset.Name, replset.Size)
	}
	if s.Sharding.Enabled {
		members("cfg", s.Sharding.Config.Size)
		hosts = append(hosts, s.name+"-mongos."+s.domain())
	}
	return hosts
}

// serviceNames returns the names that the operator would put in a certificate of its own.
func (s *perconaSpec) serviceNames() []string {
	clusterSet := s.namespace + "." + cmp.Or(s.MultiCluster.DNSSuffix, "svc.clusterset.local")
	names := []string{"localhost", "*." + clusterSet}
	for _, component := range append([]perconaReplset{{Name: "mongos"}, {Name: "cfg"}}, s.Replsets...) {
		for _, suffix := range []string{"", "." + s.namespace, "." + s.domain(), "." + clusterSet} {
			name := s.name + "-" + component.Name + suffix
			names = append(names, name, "*."+name)
		}
	}
	return names
}

func (s *perconaSpec) horizons() []string {
	var hosts []string
	for _, replset := range s.Replsets {
		for _, member := range replset.Horizons {
			for _, address := range member {
				if host, _, _ := strings.Cut(address, ":"); host != "" {
					hosts = append(hosts, host)
				}
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func perconaVolume(db *Database, volume metav1.Object) volumeUse {
	name := db.Resource.GetName()
	if labels := volume.GetLabels(); labels[ManagedByLabel] == perconaManager {
		return writtenIf(labels[InstanceLabel] == name)
	}
	return writtenIf(strings.HasPrefix(volume.GetName(), "mongod-data-"+name+"-"))
}
