package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// completionTimeout keeps a cluster that is away from hanging the shell.
const completionTimeout = 3 * time.Second

// clusterFlags choose a cluster and a namespace, as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	// timeout limits each request. Zero is no limit.
	timeout time.Duration
}

func (c *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "The kubeconfig file to use.")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "The kubeconfig context to use.")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "The namespace to show. The default is that of the context.")
	complete(cmd, "namespace", func(cmd *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		return matching(c.names(cmd, corev1.SchemeGroupVersion.WithKind("NamespaceList")), begun)
	})
	complete(cmd, "context", func(_ *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.config().RawConfig()
		return matching(slices.Sorted(maps.Keys(config.Contexts)), begun)
	})
}

func (c *clusterFlags) config() clientcmd.ClientConfig {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &c.overrides)
}

func (c *clusterFlags) connect() (cluster client.Client, namespace string, err error) {
	log.SetLogger(logr.Discard())
	kubeconfig := c.config()
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, "", fmt.Errorf("finding the cluster: %w", err)
	}
	config.QPS, config.Timeout, config.WarningHandler = -1, c.timeout, rest.NoWarnings{}
	if namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, "", err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, "", err
	}
	cluster, err = client.New(config, client.Options{Scheme: scheme})
	return cluster, namespace, err
}

// completeNames offers the SecretSets of the namespace for a command's one argument.
func (c *clusterFlags) completeNames(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return matching(nil, begun)
	}
	return matching(c.names(cmd, v1alpha1.GroupVersion.WithKind("SecretSetList")), begun)
}

// names returns nothing on an error, which a shell has no place to show.
func (c *clusterFlags) names(cmd *cobra.Command, kind schema.GroupVersionKind) []string {
	c.timeout = completionTimeout
	cluster, namespace, err := c.connect()
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind)
	if err != nil || cluster.List(cmd.Context(), list, client.InNamespace(namespace)) != nil {
		return nil
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func matching(names []string, begun string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, begun) || name != report.Printable(name)
	}), cobra.ShellCompDirectiveNoFileComp
}
