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
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
)

const postgresClusterLabel = "cnpg.io/cluster"

// cloudNativePG covers CloudNativePG, 1.30.
var cloudNativePG = &Profile{
	GroupVersionKind: schema.GroupVersionKind{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster"},
	Resource:         "clusters",
	Name:             "cloudnative-pg",
	Operator: &Operator{
		ManagedBy:       "cloudnative-pg",
		NameLabel:       postgresClusterLabel,
		ServiceAccounts: []string{"cnpg-manager", "cloudnative-pg", "cnpg-cloudnative-pg"},
		// Never the volume or the Job: before 1.30, one refusal leaves the Cluster unrecoverable.
		Children: []schema.GroupVersionResource{
			{Version: "v1", Resource: "secrets"}, {Version: "v1", Resource: "services"},
		},
		// The operator creates this Service before either, and it cannot be turned off.
		Only:       map[string]string{"services": NamePlaceholder + "-rw"},
		OwnSecrets: []string{NamePlaceholder + "-pull"},
	},
	References: append(
		texts("certificates.serverCASecret", "certificates.serverTLSSecret", "certificates.clientCASecret",
			"certificates.replicationTLSSecret", "superuserSecret.name",
			"bootstrap.initdb.secret.name", "bootstrap.recovery.secret.name", "bootstrap.pg_basebackup.secret.name"),
		each(ObjectPlaceholder, "spec.managed.roles", text("x", "passwordSecret.name"))),
	Progress: func(resource *unstructured.Unstructured) Progress {
		// The condition Initialized is no use: it is true before initdb has run.
		ready := hasCondition(resource, "Ready")
		// Volumes alone are not workloads. After a restore they come first, and the Secrets may not have.
		hasPods := ready || valueAt[int64](resource, "status.jobCount") > 0 ||
			valueAt[string](resource, "status.currentPrimary") != "" ||
			len(valueAt[map[string]any](resource, "status.instancesStatus")) > 0
		return Progress{hasPods: hasPods, Bootstrapped: ready, Signing: len(poolerSecrets(resource)) > 0}
	},
	read:   readPostgres,
	volume: volumeByLabel,
	Rollout: Rollout{
		PoolerKind: &Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Pooler"},
			Resource:         "poolers",
		},
		poolerLabel: "cnpg.io/poolerName",
		// Never a restart: that of the primary cuts off every client.
		noticed: map[v1alpha1.Role]string{
			"serverTLS":      "status.secretsResourceVersion.serverSecretVersion",
			"serverCA":       "status.secretsResourceVersion.serverCaSecretVersion",
			"replicationTLS": "status.secretsResourceVersion.replicationSecretVersion",
			"clientCA":       "status.secretsResourceVersion.clientCaSecretVersion",
		},
		applies:    []v1alpha1.Role{"app", "superuser", v1alpha1.RolePassword},
		hasApplied: postgresHasApplied,
	},
}

type postgresSpec struct {
	Image          string                        `json:"imageName"`
	ServiceAccount string                        `json:"serviceAccountName"`
	PullSecrets    []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Certificates   struct {
		ServerCA    string `json:"serverCASecret"`
		Server      string `json:"serverTLSSecret"`
		ClientCA    string `json:"clientCASecret"`
		Replication string `json:"replicationTLSSecret"`
	} `json:"certificates"`
	SuperuserAccess bool                        `json:"enableSuperuserAccess"`
	Superuser       corev1.LocalObjectReference `json:"superuserSecret"`
	Bootstrap       struct {
		InitDB     postgresBootstrap  `json:"initdb"`
		Recovery   *postgresBootstrap `json:"recovery"`
		BaseBackup *postgresBootstrap `json:"pg_basebackup"`
	} `json:"bootstrap"`
	Replica *struct {
		Enabled *bool  `json:"enabled"`
		Self    string `json:"self"`
		Primary string `json:"primary"`
	} `json:"replica"`
	PostgreSQL struct {
		Ident []string `json:"pg_ident"`
	} `json:"postgresql"`
	Managed struct {
		Roles []struct {
			Name   string                      `json:"name"`
			Ensure string                      `json:"ensure"`
			Secret corev1.LocalObjectReference `json:"passwordSecret"`
		} `json:"roles"`
		Services struct {
			Disabled   []string `json:"disabledDefaultServices"`
			Additional []struct {
				Template struct {
					Metadata metav1.ObjectMeta `json:"metadata"`
				} `json:"serviceTemplate"`
			} `json:"additional"`
		} `json:"services"`
	} `json:"managed"`
	Backup struct {
		Store map[string]any `json:"barmanObjectStore"`
	} `json:"backup"`
	ExternalClusters []map[string]any `json:"externalClusters"`
}

type postgresBootstrap struct {
	Database string                      `json:"database"`
	Owner    string                      `json:"owner"`
	Secret   corev1.LocalObjectReference `json:"secret"`
	Source   string                      `json:"source"`
	Import   struct {
		Type string `json:"type"`
	} `json:"import"`
}

func readPostgres(db *Database) error {
	var spec postgresSpec
	err := db.decode(&spec)
	name := db.Resource.GetName()
	spec.certificates(db)
	spec.users(db)
	spec.integrations(db)

	pod := Pod{Images: named(Image{spec.Image, "spec.imageName"}), ServiceAccount: cmp.Or(spec.ServiceAccount, name)}
	if spec.ServiceAccount == "" {
		// They reach the pods through the account, and the operator does not touch one that is named.
		pod.PullSecrets = namesOf(spec.PullSecrets)
	}
	db.Pods, db.PodLabels = []Pod{pod}, map[string]string{postgresClusterLabel: name}
	return err
}

// reloaded labels a Secret so that the operator notices when it changes.
func reloaded(need Need) Need {
	need.Labels = map[string]string{"cnpg.io/reload": ""}
	need.Unlabelled = "CloudNativePG does not notice when it changes"
	return need
}

// certificates adds those that the resource names. The others are the operator's own: it reissues
// a certificate that merely has the default name.
func (s *postgresSpec) certificates(db *Database) {
	name := db.Resource.GetName()
	given := s.Certificates
	add := func(role v1alpha1.Role, secret, ownSuffix string, need Need) {
		need.Role = role
		need.Secret = secret
		need.Field = "spec.certificates." + string(role) + "Secret"
		db.addRole(reloaded(need), secret != "")
		if secret == "" && ownSuffix != "" {
			db.own = append(db.own, name+ownSuffix)
		}
	}

	server, replication := newTLS(given.ServerCA, serverAuth), newTLS(given.ClientCA, clientAuth)
	server.Unmarked, replication.Unmarked = true, true
	server.NoTrust, replication.NoTrust = true, true
	server.Hosts = []string{name + "-rw"}
	server.IssueNames = s.serviceNames(name, db.Resource.GetNamespace())
	if common := name + "-rw"; len(common) <= 64 {
		server.IssueSubject.CommonName = common
	}
	replication.IssueSubject.CommonName = "streaming_replica"
	// A line in pg_ident may map another name to that user.
	if !strings.Contains(strings.Join(s.PostgreSQL.Ident, "\n"), "cnpg_streaming_replica") {
		replication.Subject = replication.IssueSubject
	}
	add("serverTLS", given.Server, "-server", Need{TLS: server})
	add("replicationTLS", given.Replication, "-replication", Need{TLS: replication})
	signsServer := given.ServerCA != "" && given.Server == ""
	add("serverCA", given.ServerCA, "", Need{Trust: &Trust{Signs: signsServer, SignsServer: signsServer}})
	add("clientCA", given.ClientCA, "", Need{Trust: s.clientTrust(db.Resource)})
	if (given.ServerCA == "" || given.ClientCA == "") && given.ServerCA != name+"-ca" {
		db.own = append(db.own, name+"-ca")
	}
}

// clientTrust allows for Poolers and DatabaseRoles, whose certificates the operator signs with the
// client CA.
func (s *postgresSpec) clientTrust(resource *unstructured.Unstructured) *Trust {
	if s.Certificates.ClientCA == "" {
		return &Trust{}
	}
	trust := &Trust{Signs: s.Certificates.Replication == "", MaySign: true}
	if secrets := poolerSecrets(resource); len(secrets) > 0 {
		trust.Requested = fmt.Sprintf("a Pooler's certificate in Secret %.253q, "+
			"and manages the Cluster no further while it cannot", secrets[0])
	}
	return trust
}

// poolerSecrets names the certificates that the operator is to sign for Poolers.
func poolerSecrets(resource *unstructured.Unstructured) []string {
	secrets, _, _ := unstructured.NestedStringSlice(resource.Object,
		"status", "poolerIntegrations", "pgBouncerIntegration", "secrets")
	return secrets
}

func (s *postgresSpec) serviceNames(name, namespace string) []string {
	var names []string
	for _, service := range []string{"rw", "r", "ro"} {
		if !slices.Contains(s.Managed.Services.Disabled, service) {
			names = append(names, serviceNames(name+"-"+service, namespace)...)
		}
	}
	for _, service := range s.Managed.Services.Additional {
		names = append(names, serviceNames(service.Template.Metadata.Name, namespace)...)
	}
	return names
}

// bootstrap returns the method in use, by its field.
func (s *postgresSpec) bootstrap() (string, postgresBootstrap) {
	switch b := s.Bootstrap; {
	case b.Recovery != nil:
		return "recovery", *b.Recovery
	case b.BaseBackup != nil:
		return "pg_basebackup", *b.BaseBackup
	default:
		return "initdb", b.InitDB
	}
}

func (s *postgresSpec) isReplica(name string) bool {
	return s.Replica != nil && ptr.Deref(s.Replica.Enabled, cmp.Or(s.Replica.Self, name) != s.Replica.Primary)
}

func (s *postgresSpec) users(db *Database) {
	name := db.Resource.GetName()
	user := func(role v1alpha1.Role, secret, field, user, why string) Need {
		var fixed credentials.Syntax
		// Until the resource arrives, the owner is a guess.
		if role != "app" || db.Resource.Object["spec"] != nil {
			fixed = exactly{name: user, why: why}
		}
		keys := login(user, fixed, nil)
		return reloaded(Need{
			Role: role, Secret: secret, Field: field, Keys: keys, User: user, Type: corev1.SecretTypeBasicAuth,
		})
	}

	method, bootstrap := s.bootstrap()
	// A replica has its source's users, and an import of a whole server makes none unless asked.
	hasOwner := !s.isReplica(name) && (bootstrap.Import.Type != "monolith" || bootstrap.Database != "")
	app := user("app", cmp.Or(bootstrap.Secret.Name, name+"-app"), "spec.bootstrap."+method+".secret",
		cmp.Or(bootstrap.Owner, bootstrap.Database, "app"), "the owner of the database")
	app.Derived = postgresKeys(name, db.Resource.GetNamespace(), cmp.Or(bootstrap.Database, "app"))
	if db.Resource.Object["spec"] == nil {
		app.Derived = withoutTemplates(app.Derived)
	}
	db.addRole(app, hasOwner)

	superuser := user("superuser", cmp.Or(s.Superuser.Name, name+"-superuser"), "spec.superuserSecret",
		"postgres", "the only superuser that the operator manages")
	superuser.Derived = postgresKeys(name, db.Resource.GetNamespace(), "*")
	db.addRole(superuser, s.SuperuserAccess)

	for i, role := range s.Managed.Roles {
		if role.Secret.Name != "" && role.Ensure != "absent" {
			field := fmt.Sprintf("spec.managed.roles[%d].passwordSecret", i)
			need := user(v1alpha1.RolePassword, role.Secret.Name, field, role.Name, "the name of the role")
			db.Needs = append(db.Needs, need)
		}
	}
}

// integrations adds the Secrets for backups, and for the cluster that this one starts from. Other
// external clusters may not exist yet.
func (s *postgresSpec) integrations(db *Database) {
	addSelectors(db, "spec.backup.barmanObjectStore", s.Backup.Store, 2)
	_, bootstrap := s.bootstrap()
	for i, cluster := range s.ExternalClusters {
		if cluster["name"] == bootstrap.Source {
			addSelectors(db, fmt.Sprintf("spec.externalClusters[%d]", i), cluster, 3)
		}
	}
}

// addSelectors adds an external Secret for every object with a name and a key that is at most depth fields down.
func addSelectors(db *Database, field string, object map[string]any, depth int) {
	secret, _ := object["name"].(string)
	if key, _ := object["key"].(string); key != "" {
		db.addExternal(field, secret, key)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		// These are free-form, so a name and a key in them refer to nothing.
		freeForm := name == "connectionParameters" || name == "plugin" || name == "tags" || name == "historyTags"
		if inner, ok := object[name].(map[string]any); ok && depth > 0 && !freeForm {
			addSelectors(db, field+"."+name, inner, depth-1)
		}
	}
}
