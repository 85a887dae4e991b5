package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"

	"github.com/certlatch/certlatch/controllers"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

func controllerCommand() *cobra.Command {
	var logging zap.Options
	var namespaces []string
	var settings controllers.Settings
	options := manager.Options{LeaderElectionID: "certlatch", LeaderElectionReleaseOnCancel: true}
	cmd := &cobra.Command{
		Use:         "controller",
		Short:       "Run the controller",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{outlastsProfilesKey: "true"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := newLogger(logging)
			log.SetLogger(logger)
			klog.SetLogger(logger)
			if err := profile.Refused(); err != nil {
				logger.Error(err, "A profile is refused, and the gate stays as it is for its databases")
			}

			if settings.ReloadTime <= 0 {
				return errors.New("--reload-time: it must be positive, such as 2m")
			}
			cluster, err := config.GetConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster: %w", err)
			}
			if options.Metrics.SecureServing {
				options.Metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
			}
			if options.Cache.DefaultNamespaces, err = limitTo(namespaces); err != nil {
				return err
			}
			if settings.Build, err = ownChecksum(); err != nil {
				return fmt.Errorf("reading the program's own file: %w", err)
			}
			mgr, err := controllers.NewManager(cmd.Context(), cluster, options, settings)
			if err != nil {
				return err
			}
			ready := synced(mgr.GetCache())
			err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", ready))
			if err != nil {
				return err
			}
			return mgr.Start(cmd.Context())
		},
	}

	flags := cmd.Flags()
	flags.BoolVar(&options.LeaderElection, "leader-elect", false,
		"Act only while holding the lease, so that several replicas can run.")
	flags.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "certlatch-system",
		"The namespace of the lease.")
	flags.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0",
		"Where to serve metrics, or 0 for nowhere.")
	flags.BoolVar(&options.Metrics.SecureServing, "metrics-secure", true,
		"Serve metrics over HTTPS, and only to those whom RBAC lets get /metrics.")
	flags.StringSliceVar(&namespaces, "namespaces", nil, "The only namespaces to look after. The default is all.")
	flags.StringSliceVar(&settings.Issuers.URLs, "allowed-issuer-urls", nil,
		"The step-ca and Vault servers that sets may use: https://HOST, https://HOST:PORT, or * for any. "+
			"The default is none.")
	flags.StringSliceVar(&settings.Issuers.Issuers, "allowed-cluster-issuers", []string{"*"},
		"What sets may use through cert-manager besides an Issuer of their own: "+
			"the name of a ClusterIssuer, KIND.GROUP/NAME or KIND.GROUP/*. An empty value allows none.")
	flags.BoolVar(&settings.ShareWithoutPolicy, "share-without-policy", false,
		"Act on shareWith and metadata although the policy certlatch-sharing is not installed. "+
			"Whoever may write a SecretSet can then get at every Secret of its namespace.")
	flags.DurationVar(&settings.ReloadTime, "reload-time", state.DefaultReloadTime,
		"How long a pod that reloads may take over a change. "+
			"Keep it above one and a half times the kubelet's syncFrequency.")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081",
		"Where to serve /healthz and /readyz, or 0 for nowhere.")
	flags.StringVar(&options.PprofBindAddress, "pprof-bind-address", "0",
		"Where to serve Go's profiles to anyone who asks, or 0 for nowhere.")
	shared := flag.NewFlagSet("", flag.ContinueOnError)
	config.RegisterFlags(shared)
	logging.BindFlags(shared)
	flags.AddGoFlagSet(shared)
	return cmd
}

// newLogger stays below the level at which client-go prints the bodies of requests, Secrets included.
func newLogger(options zap.Options) logr.Logger {
	const mostVerbose = zapcore.Level(-7)
	if options.Level != nil && options.Level.Enabled(mostVerbose) {
		options.Level = mostVerbose
	}
	return zap.New(zap.UseFlagOptions(&options))
}

// ownChecksum tells builds apart even if they have no version.
func ownChecksum() (uint32, error) {
	name, err := os.Executable()
	if err != nil {
		return 0, err
	}
	program, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, program)
	return sum.Sum32(), errors.Join(err, program.Close())
}

// limitTo returns nil, which is all namespaces, for none.
func limitTo(namespaces []string) (map[string]cache.Config, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	limited := map[string]cache.Config{}
	for _, name := range namespaces {
		// The cache would take an empty name for all namespaces.
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("--namespaces: %q is not the name of a namespace", name)
		}
		limited[name] = cache.Config{}
	}
	return limited, nil
}

func synced(informers cache.Informers) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the cache is still filling")
		}
		return nil
	}
}
