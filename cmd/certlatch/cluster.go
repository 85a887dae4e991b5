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

// completionTimeout keeps an unreachable cluster from hanging the shell.
const completionTimeout = 3 * time.Second

// clusterFlags choose a cluster and a namespace, as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	// timeout limits each request. Zero is no limit.
	timeout time.Duration
}

func (c *clusterFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "The kubeconfig file to use.")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "The kubeconfig context to use.")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", namespaceUsage)
	complete(cmd, "namespace", offer(func(cmd *cobra.Command) []string {
		return c.names(cmd, corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	}))
	complete(cmd, "context", offer(func(*cobra.Command) []string {
		config, _ := c.config().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts))
	}))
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
	config.QPS = -1
	config.Timeout = c.timeout
	config.WarningHandler = rest.NoWarnings{}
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

// completeSets offers the SecretSets of the namespace for a command's one argument.
func (c *clusterFlags) completeSets() cobra.CompletionFunc {
	return offer(func(cmd *cobra.Command) []string {
		if cmd.Flags().NArg() > 0 {
			return nil
		}
		return c.names(cmd, v1alpha1.GroupVersion.WithKind("SecretSetList"))
	})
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

// offer completes a word with those of the names that begin with it and are safe to print.
func offer(names func(*cobra.Command) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(names(cmd), func(name string) bool {
			return !strings.HasPrefix(name, prefix) || name != report.Printable(name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}
