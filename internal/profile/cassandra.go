package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	cassandraOperator        = "cass-operator"
	cassandraClusterLabel    = "cassandra.datastax.com/cluster"
	cassandraDatacenterLabel = "cassandra.datastax.com/datacenter"
)

// cassandra covers cass-operator, 1.16 to 1.32.
var cassandra = &Profile{
	GroupVersionKind: schema.GroupVersionKind{
		Group: "cassandra.datastax.com", Version: "v1beta1", Kind: "CassandraDatacenter",
	},
	Resource: "cassandradatacenters",
	Name:     "cassandra",
	Operator: &Operator{
		ManagedBy: cassandraOperator,
		NameLabel: cassandraDatacenterLabel,
		ServiceAccounts: []string{
			"cass-operator-controller-manager", cassandraOperator, "k8ssandra-operator-cass-operator",
		},
		// The operator makes its superuser only after the StatefulSets.
		Children:    []schema.GroupVersionResource{{Group: "apps", Version: "v1", Resource: "statefulsets"}},
		Regenerates: true,
		// Before 1.20 only a change of its spec wakes the operator for a datacenter.
		SecretTrigger: cassandraDatacenterLabel,
	},
	References: append(
		texts("superuserSecretName", "configSecret",
			"managementApiAuth.manual.clientSecretName", "managementApiAuth.manual.serverSecretName"),
		each(ObjectPlaceholder, "spec.users", text("x", "secretName")),
		each(ObjectPlaceholder, "spec.podTemplateSpec.spec.volumes", text("x", "secret.secretName"))),
	Progress: func(resource *unstructured.Unstructured) Progress {
		return Progress{Bootstrapped: hasCondition(resource, "Initialized")}
	},
	read:   readCassandra,
	volume: cassandraVolume,
	claims: []string{"storageConfig.cassandraDataVolumeClaimSpec"},
	Rollout: Rollout{
		Field:         []string{"spec", "podTemplateSpec", "metadata", "annotations", RevisionAnnotation},
		PodAnnotation: RevisionAnnotation,
		PodSpec:       []string{"spec", "podTemplateSpec", "spec"},
		applies:       []v1alpha1.Role{"superuser", v1alpha1.RolePassword},
		hasApplied:    cassandraHasApplied,
	},
	elsewhere: func(db *Database) string {
		if db.Parent.Name != "" {
			return "is one datacenter of K8ssandraCluster " + db.Parent.Name
		}
		return ""
	},
}

type cassandraSpec struct {
	ClusterName    string `json:"clusterName"`
	DatacenterName string `json:"datacenterName"`
	Superuser      string `json:"superuserSecretName"`
	Users          []struct {
		Secret string `json:"secretName"`
	} `json:"users"`
	ManagementAPI managementAPI          `json:"managementApiAuth"`
	ConfigSecret  string                 `json:"configSecret"`
	PodTemplate   corev1.PodTemplateSpec `json:"podTemplateSpec"`
	Storage       struct {
		Volumes []struct {
			Name   string              `json:"name"`
			Source corev1.VolumeSource `json:"volumeSource"`
		} `json:"additionalVolumes"`
	} `json:"storageConfig"`

	ServerImage        string `json:"serverImage"`
	ConfigBuilderImage string `json:"configBuilderImage"`
	SystemLoggerImage  string `json:"systemLoggerImage"`
	ServiceAccountName string `json:"serviceAccountName"`
	ServiceAccount     string `json:"serviceAccount"`
}

func readCassandra(db *Database) error {
	var spec cassandraSpec
	err := db.decode(&spec)
	name := db.Resource.GetName()
	cluster := cassandraName(cmp.Or(spec.ClusterName, name))
	if labels := db.Resource.GetLabels(); labels[k8ssandraNameLabel] != "" {
		db.Parent = types.NamespacedName{Namespace: labels[k8ssandraNamespaceLabel], Name: labels[k8ssandraNameLabel]}
	}

	superuser := cmp.Or(spec.Superuser, cluster+"-superuser")
	db.addRole(cassandraUser("superuser", superuser, "spec.superuserSecretName"), true)
	for i, user := range spec.Users {
		field := fmt.Sprintf("spec.users[%d].secretName", i)
		db.Needs = append(db.Needs, cassandraUser(v1alpha1.RolePassword, user.Secret, field))
	}
	spec.ManagementAPI.addTo(db, "spec", cassandraHosts(cluster, db.Resource.GetNamespace(), name, spec.DatacenterName))
	db.addRole(Need{
		Role: "configSecret", Secret: spec.ConfigSecret, Field: "spec.configSecret", External: true,
		Keys: []credentials.Key{{Name: "config", Syntax: jsonObject{}}},
	}, spec.ConfigSecret != "")

	pod := spec.PodTemplate.Spec
	for _, volume := range spec.Storage.Volumes {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: volume.Source})
	}
	db.Needs = append(db.Needs, asExternal(podNeeds(pod))...)
	db.own = spec.ownSecrets(cluster, db.Resource)
	if db.Parent.Name != "" {
		// K8ssandra supplies every Secret that it names, and cass-operator makes a superuser if it names none.
		db.Needs = asExternal(db.Needs)
		if spec.Superuser == "" {
			db.own = append(db.own, superuser)
		}
	}

	db.Pods = []Pod{spec.pod()}
	db.PodLabels = cassandraPodLabels(spec.ClusterName)
	if spec.DatacenterName == "" {
		// With that field, the label depends on the version that made the datacenter.
		db.PodLabels[cassandraDatacenterLabel] = name
	}
	return err
}

func (s *cassandraSpec) ownSecrets(cluster string, resource *unstructured.Unstructured) []string {
	name := resource.GetName()
	var own []string
	if s.ConfigSecret != "" {
		own = append(own, cluster+"-"+name+"-config")
	}
	for _, options := range []string{"server_encryption_options", "client_encryption_options"} {
		path := valueAt[string](resource, "spec.config.cassandra-yaml."+options+".keystore")
		if path == "/etc/encryption/node-keystore.jks" {
			return append(own, name+"-ca-keystore", name+"-keystore")
		}
	}
	return own
}

func (s *cassandraSpec) pod() Pod {
	pod := podOf(s.PodTemplate.Spec, "spec.podTemplateSpec.spec")
	pod.ServiceAccount = cmp.Or(s.ServiceAccountName, s.ServiceAccount, pod.ServiceAccount)
	pod.Images = append(named(
		Image{s.ServerImage, "spec.serverImage"},
		Image{s.ConfigBuilderImage, "spec.configBuilderImage"},
		Image{s.SystemLoggerImage, "spec.systemLoggerImage"},
	), pod.Images...)
	return pod
}

// cassandraUser names a generated user after its Secret, as the operators do.
func cassandraUser(role v1alpha1.Role, secret, field string) Need {
	return Need{Role: role, Secret: secret, Field: field, Keys: login(secret, nil, bcrypted{})}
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
			Role: role, Secret: secret, Field: field + ".managementApiAuth.manual." + name,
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
			hosts = append(hosts, serviceNames(prefix+"-service", namespace)...)
			hosts = append(hosts, serviceNames("*."+prefix+"-all-pods-service", namespace)...)
		}
	}
	return hosts
}

var (
	nameParts  = regexp.MustCompile(`[a-z]([-a-z0-9]*[a-z0-9])?`)
	labelParts = regexp.MustCompile(`[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?`)
)

// cassandraName sanitises a cluster's or datacenter's name for an object's name, as the operators do.
func cassandraName(name string) string {
	return strings.Join(nameParts.FindAllString(strings.ReplaceAll(strings.ToLower(name), "_", "-"), -1), "")
}

// cassandraPodLabels selects a cluster's pods. It sanitises the name for a label, as the operators do.
func cassandraPodLabels(cluster string) map[string]string {
	label := strings.Join(labelParts.FindAllString(strings.ReplaceAll(cluster, " ", ""), -1), "")
	return map[string]string{ManagedByLabel: cassandraOperator, cassandraClusterLabel: label}
}

func cassandraVolume(db *Database, volume metav1.Object) volumeUse {
	override := cassandraName(valueAt[string](db.Resource, "spec.datacenterName"))
	labels := volume.GetLabels()
	datacenter := labels[cassandraDatacenterLabel]
	return writtenIf(datacenter != "" && labels[cassandraClusterLabel] == db.PodLabels[cassandraClusterLabel] &&
		(datacenter == db.Resource.GetName() || datacenter == override))
}

type jsonObject struct{}

func (jsonObject) Check(key string, value []byte) *finding.Finding {
	if json.Unmarshal(value, &map[string]json.RawMessage{}) != nil {
		return finding.New(key+" is not a JSON object",
			"write it as JSON, without a byte order mark; the operator does not read YAML here")
	}
	return nil
}
