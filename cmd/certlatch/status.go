package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/cli/status"
	"github.com/certlatch/certlatch/internal/report"
)

func statusCommand() *cobra.Command {
	var (
		cluster clusterFlags
		output  format
		all     bool
		wait    bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what each database waits for",
		Long: `Show what each database in a namespace waits for. NAME is that of a SecretSet or a database.
It also shows the workloads that read each Secret, and what each has loaded.

The exit code is 0 if the status could be read. With --wait it is 0 only once everything shown
is ready and released.`,
		Example: `  certlatch status -n shop
  certlatch status -A
  certlatch status orders -n shop --wait --timeout 10m`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			reader, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			if all {
				namespace = metav1.NamespaceAll
			}
			query := status.NewQuery(reader, namespace, optionalName(args))
			ctx, cancel := withTimeout(cmd, timeout)
			defer cancel()

			var result *status.Report
			if wait {
				result, err = query.Follow(ctx, report.Progress(cmd.ErrOrStderr()))
			} else {
				result, err = query.Read(ctx)
			}
			// What could be read is printed, even if the rest could not.
			if result != nil {
				query.AddReaders(ctx, result)
				err = errors.Join(err, output.write(cmd, result))
			}
			return err
		},
	}

	cluster.addTo(cmd, "The namespace to show. The default is that of the context.")
	output.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&all, "all-namespaces", "A", false, "Show every namespace, whatever --namespace says.")
	flags.BoolVar(&wait, "wait", false, "Show progress on standard error until everything is ready and released.")
	flags.DurationVar(&timeout, "timeout", 0, "Give up after this long. The default is never.")
	return cmd
}
