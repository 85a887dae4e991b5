package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/finding"
)

var clientConfig = Kind{schema.GroupVersionKind{Group: "config.k8ssandra.io", Version: "v1beta1", Kind: "ClientConfig"}, "clientconfigs"}

// Consult adds the needs that come from resources of the kind that the profile Consults. They
// must be in the database's namespace.
func (d *Database) Consult(resources []unstructured.Unstructured) {
	if d.Fault != nil {
		return
	}
	needs, _ := d.Kubeconfigs(resources)
	d.Needs = append(d.Needs, needs...)
	if d.Fault = validate(d.Needs); d.Fault != nil {
		d.Needs = nil
	}
}

// Kubeconfigs returns the Secrets that some ClientConfigs, all of one namespace, name for the
// database's Contexts, and the contexts that those ClientConfigs provide. The Secrets are in that
// namespace.
func (d *Database) Kubeconfigs(clientConfigs []unstructured.Unstructured) (needs []Need, provided []string) {
	contexts, readers := map[string][]string{}, map[string]string{}
	for _, config := range clientConfigs {
		context, _, _ := unstructured.NestedString(config.Object, "spec", "contextName")
		secret, _, _ := unstructured.NestedString(config.Object, "spec", "kubeConfigSecret", "name")
		if context = cmp.Or(context, config.GetName()); slices.Contains(d.Contexts, context) {
			contexts[secret], readers[secret] = append(contexts[secret], context), first(readers[secret], config.GetName())
			provided = append(provided, context)
		}
	}
	for _, secret := range slices.Sorted(maps.Keys(contexts)) {
		slices.Sort(contexts[secret])
		needs = append(needs, Need{
			Secret: secret, Field: "spec.kubeConfigSecret of ClientConfig " + readers[secret], Role: v1alpha1.RoleOpaque, External: true,
			Keys: []credentials.Key{{Name: "kubeconfig", Syntax: kubeconfig{contexts: contexts[secret]}}},
		})
	}
	return needs, provided
}

// kubeconfig is a file that must have some contexts. It is only parsed, and never used.
type kubeconfig struct {
	bare
	contexts []string
}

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
		return finding.New(key+" is not a kubeconfig file", "store the output of kubectl config view --raw --flatten, encoded only once")
	}
	find := func(entries []entry, name string) int {
		return slices.IndexFunc(entries, func(e entry) bool { return e.Name == name })
	}
	for _, name := range k.contexts {
		at := find(file.Contexts, name)
		if at < 0 {
			return finding.New(fmt.Sprintf("%s has no context named %.100q", key, name),
				"rename its context, or make the ClientConfig's contextName and the datacenter's k8sContext agree with it")
		}
		if context := file.Contexts[at].Context; find(file.Clusters, context.Cluster) < 0 || (context.User != "" && find(file.Users, context.User) < 0) {
			return finding.New(fmt.Sprintf("%s lacks the cluster or the user of its context %.100q", key, name), "store the whole kubeconfig")
		}
	}
	return nil
}
