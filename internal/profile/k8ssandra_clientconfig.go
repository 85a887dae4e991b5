package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/pkg/finding"
)

var clientConfig = Kind{
	schema.GroupVersionKind{Group: "config.k8ssandra.io", Version: "v1beta1", Kind: "ClientConfig"}, "clientconfigs",
}

// Kubeconfigs returns the Secrets that some ClientConfigs, all of one namespace, name for the
// database's Contexts, and the contexts that those ClientConfigs provide. The Secrets are in that
// namespace.
func (d *Database) Kubeconfigs(clientConfigs []unstructured.Unstructured) (needs []Need, provided []string) {
	// By Secret: the contexts that it must have, and a ClientConfig that names it.
	contexts := map[string][]string{}
	namedBy := map[string]string{}
	for _, config := range clientConfigs {
		context := cmp.Or(valueAt[string](&config, "spec.contextName"), config.GetName())
		if slices.Contains(d.Contexts, context) {
			secret := valueAt[string](&config, "spec.kubeConfigSecret.name")
			contexts[secret] = append(contexts[secret], context)
			namedBy[secret] = minName(namedBy[secret], config.GetName())
			provided = append(provided, context)
		}
	}
	for _, secret := range slices.Sorted(maps.Keys(contexts)) {
		slices.Sort(contexts[secret])
		need := external("spec.kubeConfigSecret of ClientConfig "+namedBy[secret], secret, "kubeconfig")
		need.Keys[0].Syntax = kubeconfig{contexts[secret]}
		needs = append(needs, need)
	}
	return needs, provided
}

// kubeconfig is a file that must have some contexts. It is only parsed, and never used.
type kubeconfig struct{ contexts []string }

func (k kubeconfig) Check(key string, value []byte) *finding.Finding {
	type entry struct {
		Name    string `json:"name"`
		Context struct {
			Cluster string `json:"cluster"`
			User    string `json:"user"`
		} `json:"context"`
	}
	var file struct {
		Clusters []entry `json:"clusters"`
		Users    []entry `json:"users"`
		Contexts []entry `json:"contexts"`
	}
	if yaml.Unmarshal(value, &file) != nil {
		return finding.New(key+" is not a kubeconfig file",
			"store the output of kubectl config view --raw --flatten, encoded only once")
	}
	find := func(entries []entry, name string) int {
		return slices.IndexFunc(entries, func(e entry) bool { return e.Name == name })
	}
	for _, name := range k.contexts {
		at := find(file.Contexts, name)
		if at < 0 {
			return finding.New(fmt.Sprintf("%s has no context named %.100q", key, name),
				"rename its context, "+
					"or make the ClientConfig's contextName and the datacenter's k8sContext agree with it")
		}
		context := file.Contexts[at].Context
		if find(file.Clusters, context.Cluster) < 0 || (context.User != "" && find(file.Users, context.User) < 0) {
			return finding.New(fmt.Sprintf("%s lacks the cluster or the user of its context %.100q", key, name),
				"store the whole kubeconfig")
		}
	}
	return nil
}
