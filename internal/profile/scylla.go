package profile

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

const scyllaClusterLabel = "scylla/cluster"

// scylla covers the Scylla Operator, 1.11 to 1.21.
var scylla = &Profile{
	GroupVersionKind: schema.GroupVersionKind{Group: "scylla.scylladb.com", Version: "v1", Kind: "ScyllaCluster"},
	Resource:         "scyllaclusters",
	Name:             "scylla",
	Operator: &Operator{
		ManagedBy:       "scylla-operator",
		NameLabel:       scyllaClusterLabel,
		Intermediate:    "ScyllaDBDatacenter",
		ServiceAccounts: []string{"scylla-operator"},
		// Refusing a Secret would hold nothing: the operator goes on to its next step.
		Children: []schema.GroupVersionResource{
			{Group: "scylla.scylladb.com", Version: "v1alpha1", Resource: "scylladbdatacenters"},
			{Group: "apps", Version: "v1", Resource: "statefulsets"},
		},
		CopiesAnnotations: true,
		// The serving certificates list addresses and host IDs that exist only after the start.
		OwnSecrets: []string{
			NamePlaceholder + "-auth-token",
			NamePlaceholder + "-local-serving-ca",
			NamePlaceholder + "-local-serving-certs",
			NamePlaceholder + "-local-client-ca",
			NamePlaceholder + "-local-user-admin",
			NamePlaceholder + "-local-cql-connection-configs-admin",
			NamePlaceholder + "-alternator-local-serving-ca",
		},
	},
	References: []string{
		each(ObjectPlaceholder, "spec.datacenter.racks", text("x", "scyllaAgentConfig")),
		optional(ObjectPlaceholder, "spec.datacenter.racks") + ".orValue([]).map(rack, " +
			each("rack", "volumes", text("x", "secret.secretName")) + ").filter(names, size(names) > 0)",
	},
	Progress: func(resource *unstructured.Unstructured) Progress {
		hasPods := valueAt[int64](resource, "status.readyMembers") > 0
		return Progress{hasPods: hasPods, Bootstrapped: hasCondition(resource, "Available")}
	},
	read:   readScylla,
	volume: volumeByLabel,
	Rollout: Rollout{
		Field:         []string{"spec", "forceRedeploymentReason"},
		PodAnnotation: "scylla-operator.scylladb.com/force-redeployment-reason",
	},
}

type scyllaSpec struct {
	Repository      string                        `json:"repository"`
	Version         string                        `json:"version"`
	AgentRepository string                        `json:"agentRepository"`
	AgentVersion    string                        `json:"agentVersion"`
	PullSecrets     []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Alternator      *struct {
		Certificate struct {
			Type string `json:"type"`
		} `json:"servingCertificate"`
	} `json:"alternator"`
	Datacenter struct {
		Racks []struct {
			AgentConfig string          `json:"scyllaAgentConfig"`
			Volumes     []corev1.Volume `json:"volumes"`
		} `json:"racks"`
	} `json:"datacenter"`
}

func readScylla(db *Database) error {
	var spec scyllaSpec
	err := db.decode(&spec)
	name := db.Resource.GetName()

	// A rack that names no agent config mounts a default one, but starts without it.
	db.addRole(scyllaAgentConfig(0, "scylla-agent-config-secret"), false)
	for i, rack := range spec.Datacenter.Racks {
		db.addRole(scyllaAgentConfig(i, rack.AgentConfig), rack.AgentConfig != "")
		db.Needs = append(db.Needs, volumeNeeds(rack.Volumes)...)
	}

	// Pods mount the Secret of this name, whichever one userManagedOptions names.
	alternator := name + "-alternator-local-serving-certs"
	supplied := spec.Alternator != nil && spec.Alternator.Certificate.Type == "UserManaged"
	if !supplied {
		db.own = []string{alternator}
	}
	tls := newTLS("", serverAuth)
	tls.IssueNames = serviceNames(name+"-client", db.Resource.GetNamespace())
	tls.NoTrust = true
	const field = "spec.alternator.servingCertificate"
	db.addRole(Need{Role: "servingCertificate", Secret: alternator, Field: field, TLS: tls}, supplied)

	db.idle = len(spec.Datacenter.Racks) == 0
	image := func(repository, standard, version string) string {
		return cmp.Or(repository, "docker.io/scylladb/"+standard) + ":" + cmp.Or(version, "latest")
	}
	db.Pods = []Pod{{ServiceAccount: name + "-member", PullSecrets: namesOf(spec.PullSecrets), Images: []Image{
		{image(spec.Repository, "scylla", spec.Version), "spec.repository"},
		{image(spec.AgentRepository, "scylla-manager-agent", spec.AgentVersion), "spec.agentRepository"},
	}}}
	db.PodLabels = map[string]string{scyllaClusterLabel: name, "app.kubernetes.io/name": "scylla"}
	return err
}

func scyllaAgentConfig(rack int, secret string) Need {
	key := credentials.Key{
		Name: "scylla-manager-agent.yaml", Length: 128, Wrapper: "auth_token: %q\n", Syntax: agentConfig{},
	}
	field := fmt.Sprintf("spec.datacenter.racks[%d].scyllaAgentConfig", rack)
	return Need{Role: "scyllaAgentConfig", Secret: secret, Field: field, Keys: []credentials.Key{key}}
}

// agentConfig is the file of the ScyllaDB Manager agent. If it has no token, the operator generates one.
type agentConfig struct{}

func (agentConfig) Check(key string, value []byte) *finding.Finding {
	var config struct {
		Token string `yaml:"auth_token"`
	}
	// The parser's message may quote the token.
	if yaml.Unmarshal(value, &config) != nil {
		return finding.New(key+" is not a YAML mapping in which auth_token, if present, is text",
			"write it in the form auth_token: TOKEN")
	}
	if config.Token == "" {
		return nil
	}
	return cmp.Or(mistake.InText("auth_token in "+key, []byte(config.Token))...)
}
