package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/doctor"
)

func doctorCommand() *cobra.Command {
	var (
		cluster clusterFlags
		output  format
	)
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Find why a database is not starting, Secrets or not",
		Long: `Find why the databases in a namespace are not starting, Secrets or not. NAME is that of a
SecretSet or a database. It changes nothing: it reads, and tries webhooks with dry runs.

The exit code is 1 if it found an error, 2 if it found none but could not examine everything,
and 0 otherwise.`,
		Example: `  certlatch doctor -n shop
  certlatch doctor orders -n shop -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		Annotations:       reportsFindings,
		RunE: func(cmd *cobra.Command, args []string) error {
			reader, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			result, err := doctor.Examine(cmd.Context(), reader, namespace, optionalName(args), time.Now())
			if err == nil {
				err = output.write(cmd, result)
			}
			switch {
			case err != nil:
				return err
			case result.Verdict == doctor.Faulty:
				return errFindings
			case result.Verdict == doctor.Incomplete:
				return errors.New("not everything could be examined")
			}
			return nil
		},
	}
	cluster.addTo(cmd, "The namespace to show. The default is that of the context.")
	output.addTo(cmd)
	cmd.Flags().DurationVar(&cluster.timeout, "request-timeout", 45*time.Second,
		"Give up on a request after this long. A webhook may take 30s to fail.")
	return cmd
}
