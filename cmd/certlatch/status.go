package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/status"
	"github.com/certlatch/certlatch/internal/report"
)

func statusCommand() *cobra.Command {
	var (
		cluster clusterFlags
		output  format
		wait    bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what each database waits for",
		Long: `Show what each database in a namespace waits for. NAME is that of a SecretSet or a database.

The exit code is 0 if the status could be read. With --wait it is 0 only once everything shown
is ready and released.`,
		Example:           "  certlatch status -n shop\n  certlatch status orders -n shop --wait --timeout 10m",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cluster.completeNames,
		RunE: func(cmd *cobra.Command, args []string) error {
			reader, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			query := status.NewQuery(reader, namespace)
			if len(args) > 0 {
				query.Name = args[0]
			}
			ctx := cmd.Context()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}

			var result *status.Report
			if wait {
				result, err = query.Follow(ctx, cmd.ErrOrStderr())
			} else {
				result, err = query.Read(ctx)
			}
			// What could be read is printed, even if the rest could not.
			switch {
			case result == nil:
			case output == formatJSON:
				err = errors.Join(err, report.WriteJSON(cmd.OutOrStdout(), result))
			default:
				err = errors.Join(err, result.WriteText(cmd.OutOrStdout(), time.Now()))
			}
			return err
		},
	}

	cluster.addTo(cmd)
	output.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&wait, "wait", false, "Show progress on standard error until everything is ready and released.")
	flags.DurationVar(&timeout, "timeout", 0, "Give up after this long. The default is never.")
	return cmd
}
