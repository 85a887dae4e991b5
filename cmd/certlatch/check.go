package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/report/sarif"
)

// formatSARIF is only for check, since no other command's findings have a place in a file.
const formatSARIF format = "sarif"

func checkCommand() *cobra.Command {
	var (
		files  fileFlags
		output format
		failOn report.Severity
	)
	cmd := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Check manifests as the controller would, with no cluster",
		Long: `Check manifests as the controller would once they are applied, with no cluster. Give a database
together with its SecretSet, its Secrets and whatever writes them. Render overlays and charts first.

The exit code is 0 if the files are clean, 1 if there are findings, and 2 if they cannot be read.`,
		Example: `  certlatch check -f deploy/orders
  kubectl kustomize deploy/prod | certlatch check -f - -o json`,
		Annotations: reportsFindings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			input, err := files.read(cmd)
			if err != nil {
				return err
			}
			result := input.Check(time.Now())
			if output == formatSARIF {
				version, _ := build()
				err = sarif.Write(cmd.OutOrStdout(), result.Findings, version)
			} else {
				err = output.write(cmd, result)
			}
			if err == nil && report.Any(result.Findings, failOn) {
				return errFindings
			}
			return err
		},
	}
	files.addTo(cmd)
	addChoice(cmd, &output, "output", "o", "The format: text, json or sarif.", formatText, formatJSON, formatSARIF)
	addChoice(cmd, &failOn, "fail-on", "", "The mildest finding that gives the exit code 1: error, warning or note.",
		report.Warning, report.Error, report.Note)
	return cmd
}
