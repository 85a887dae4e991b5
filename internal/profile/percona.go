package profile

import (
	"cmp"
	"crypto/x509"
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
		state, _, _ := unstructured.NestedString(resource.Object, "status", "state")
		return Progress{Bootstrapped: state == "ready"}
	},
	read:   readPercona,
	volume: perconaVolume,
	claims: []string{"replsets.volumeSpec.persistentVolumeClaim"},
	RestoreKind: &Kind{
		schema.GroupVersionKind{Group: "psmdb.percona.com", Version: "v1", Kind: "PerconaServerMongoDBRestore"}, "perconaservermongodbrestores",
	},
	Rollout: Rollout{
		hashes: map[v1alpha1.Role]string{"ssl": "percona.com/ssl-hash", "sslInternal": "percona.com/ssl-internal-hash"},
	}.applying("users", v1alpha1.RolePassword),
	elsewhere: func(db *Database) string {
		unmanaged, _, _ := unstructured.NestedBool(db.Resource.Object, "spec", "unmanaged")
		if unmanaged || len(objectsAt(db.Resource.Object, "spec", "replsets", "externalNodes")) > 0 {
			return "has members in another cluster"
		}
		return ""
	},
}

type perconaResource struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     perconaSpec       `json:"spec"`
}

type perconaSpec struct {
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
	cr := perconaResource{Metadata: metav1.ObjectMeta{Namespace: db.Resource.GetNamespace(), Name: db.Resource.GetName()}}
	err := db.decode(&cr.Spec)
	if len(cr.Spec.Replsets) == 0 {
		cr.Spec.Replsets = []perconaReplset{{Name: "rs0"}}
	}
	for _, need := range cr.roles() {
		// With spec.vault the operator fills the users Secret from Vault.
		unused := (need.TLS != nil && !cr.Spec.tlsEnabled()) || (need.Role == "users" && cr.Spec.Vault.EndpointURL != "")
		db.offer(need, !unused)
	}
	db.Needs = slices.Concat(db.Needs, cr.customUsers(), cr.Spec.integrations())
	db.Pods = cr.Spec.pods()
	db.PodLabels = map[string]string{ManagedByLabel: perconaManager, InstanceLabel: cr.Metadata.Name}
	return err
}

// roles returns the Secrets that the operator makes up when it does not find them.
func (cr *perconaResource) roles() []Need {
	name, given, tls := cr.Metadata.Name, cr.Spec.Secrets, cr.tls()
	needs := []Need{
		{Role: "ssl", Secret: cmp.Or(given.SSL, name+"-ssl"), TLS: tls},
		// The operator starts without this one, and restarts the pods when it turns up.
		{Role: "sslInternal", Secret: cmp.Or(given.SSLInternal, name+"-ssl-internal"), TLS: tls},
		// An unmanaged cluster joins members elsewhere, and must use their passwords.
		{Role: "users", Secret: cmp.Or(given.Users, "percona-server-mongodb-users"), Keys: perconaUserKeys(), External: cr.Spec.Unmanaged},
		{
			Role: "keyFile", Secret: cmp.Or(given.KeyFile, name+"-mongodb-keyfile"),
			Keys: []credentials.Key{{Name: "mongodb-key", Format: credentials.KeyFile}},
		},
		{
			Role: "encryptionKey", Secret: cmp.Or(given.EncryptionKey, name+"-mongodb-encryption-key"),
			Keys: []credentials.Key{{Name: perconaEncryptionKey, Format: credentials.EncryptionKey}},
		},
	}
	for i := range needs {
		needs[i].Field = "spec.secrets." + string(needs[i].Role)
	}
	return needs
}

func perconaUserKeys() []credentials.Key {
	var keys []credentials.Key
	for _, user := range []struct{ role, name, forbidden string }{
		{"BACKUP", "backup", ""},
		{"CLUSTER_ADMIN", "clusterAdmin", ""},
		{"CLUSTER_MONITOR", "clusterMonitor", ""},
		{"DATABASE_ADMIN", "databaseAdmin", ""},
		// The operator pastes this user into a JavaScript string.
		{"USER_ADMIN", "userAdmin", `"\`},
	} {
		keys = append(keys,
			credentials.Key{Name: "MONGODB_" + user.role + "_USER", Format: credentials.Text, Forbidden: user.forbidden, Value: user.name},
			credentials.Key{Name: "MONGODB_" + user.role + "_PASSWORD", Format: credentials.Text, Forbidden: user.forbidden})
	}
	return keys
}

func (cr *perconaResource) customUsers() []Need {
	var needs []Need
	for i, user := range cr.Spec.Users {
		if user.DB == "$external" {
			continue
		}
		secret, key := cr.Metadata.Name+"-custom-user-secret", user.Name
		if ref := user.SecretRef; ref != nil {
			secret, key = ref.Name, cmp.Or(ref.Key, "password")
		}
		needs = append(needs, Need{
			Secret: secret, Field: fmt.Sprintf("spec.users[%d].passwordSecretRef", i), Role: v1alpha1.RolePassword,
			Keys: []credentials.Key{{Name: key, Format: credentials.Text}},
		})
	}
	return needs
}

// integrations returns the Secrets that give access to other systems.
func (s *perconaSpec) integrations() []Need {
	var needs []Need
	add := func(field, secret string, keys ...credentials.Key) {
		if secret != "" {
			needs = append(needs, Need{Secret: secret, Field: field, Role: v1alpha1.RoleOpaque, Keys: keys, External: true})
		}
	}
	add("spec.secrets.vault", s.Secrets.Vault)
	add("spec.secrets.sse", s.Secrets.SSE)
	add("spec.secrets.ldapSecret", s.Secrets.LDAP, credentials.Key{Name: pki.TrustKey})
	if !s.Backup.Enabled {
		return needs
	}
	for _, name := range slices.Sorted(maps.Keys(s.Backup.Storages)) {
		storage := s.Backup.Storages[name]
		for _, backend := range []perconaStorage{storage.S3, storage.Minio, storage.GCS, storage.Azure} {
			add(fmt.Sprintf("credentialsSecret in spec.backup.storages[%.63q]", name), backend.CredentialsSecret)
		}
	}
	return needs
}

func (s *perconaSpec) pods() []Pod {
	images := named(Image{s.Image, "spec.image"})
	if s.Backup.Enabled {
		images = append(images, named(Image{s.Backup.Image, "spec.backup.image"})...)
	}
	if s.PMM.Enabled {
		images = append(images, named(Image{s.PMM.Image, "spec.pmm.image"})...)
	}
	replsets, accounts := s.Replsets, sets.New[string]()
	if s.Sharding.Enabled {
		replsets = append(slices.Clip(replsets), s.Sharding.Config)
		accounts.Insert(cmp.Or(s.Sharding.Mongos.ServiceAccount, defaultAccount))
	}
	for _, replset := range replsets {
		for _, pods := range []perconaPods{{true, replset.ServiceAccount}, replset.Arbiter, replset.NonVoting, replset.Hidden} {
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

func (cr *perconaResource) tls() *TLS {
	return &TLS{
		Requirement: pki.Requirement{
			Hosts:  append(cr.hosts(), cr.horizons()...),
			Usages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
			// Either of these fields switches the members from X.509 to the key file.
			Member:   cr.Spec.Secrets.KeyFile == "" && cr.Spec.TLS.Mode != "allowTLS",
			Joined:   true,
			Unmarked: true,
		},
		IssueNames:   append(cr.serviceNames(), cr.horizons()...),
		IssueSubject: pki.Subject{Organizations: []string{"PSMDB"}},
	}
}

func (cr *perconaResource) domain() string {
	return cr.Metadata.Namespace + "." + cmp.Or(cr.Spec.DNSSuffix, "svc.cluster.local")
}

// hosts returns the names that members and routers are dialled by.
func (cr *perconaResource) hosts() []string {
	const maxMembers = 50 // of a MongoDB replica set
	var hosts []string
	members := func(replset string, size int) {
		service := cr.Metadata.Name + "-" + replset
		for i := range min(size, maxMembers) {
			hosts = append(hosts, fmt.Sprintf("%s-%d.%[1]s.%[3]s", service, i, cr.domain()))
		}
	}
	for _, replset := range cr.Spec.Replsets {
		members(replset.Name, replset.Size)
	}
	if cr.Spec.Sharding.Enabled {
		members("cfg", cr.Spec.Sharding.Config.Size)
		hosts = append(hosts, cr.Metadata.Name+"-mongos."+cr.domain())
	}
	return hosts
}

// serviceNames returns the names that the operator would put in a certificate of its own.
func (cr *perconaResource) serviceNames() []string {
	clusterSet := cr.Metadata.Namespace + "." + cmp.Or(cr.Spec.MultiCluster.DNSSuffix, "svc.clusterset.local")
	names := []string{"localhost", "*." + clusterSet}
	for _, component := range append([]perconaReplset{{Name: "mongos"}, {Name: "cfg"}}, cr.Spec.Replsets...) {
		for _, suffix := range []string{"", "." + cr.Metadata.Namespace, "." + cr.domain(), "." + clusterSet} {
			name := cr.Metadata.Name + "-" + component.Name + suffix
			names = append(names, name, "*."+name)
		}
	}
	return names
}

func (cr *perconaResource) horizons() []string {
	var hosts []string
	for _, replset := range cr.Spec.Replsets {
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
	name, labelled := db.Resource.GetName(), instanceOf(volume)
	if labelled == (instance{perconaManager, name}) ||
		(labelled.manager != perconaManager && strings.HasPrefix(volume.GetName(), "mongod-data-"+name+"-")) {
		return written
	}
	return unrelated
}
