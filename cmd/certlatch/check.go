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
		Long: `Check manifests as the controller would once they are applied, with no cluster. Point it at the
root of a repository. It renders kustomizations, follows Flux and Argo CD to their local paths, and
says what it could not examine. It fetches nothing and runs no plugin.

The exit code is 0 if it found no fault, 1 if it did, and 2 if a file that matters cannot be read.`,
		Example: `  certlatch check -f . --exclude archive
  helm template orders charts/orders -n shop | certlatch check -f . -f - -n shop`,
		Annotations: reportsFindings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			input, err := files.read(cmd)
			if err != nil {
				return err
			}
			result, err := input.Check(time.Now())
			if err != nil {
				return err
			}
			if output == formatSARIF {
				version, _ := build()
				err = sarif.Write(cmd.OutOrStdout(), result.Findings, version)
			} else {
				err = output.write(cmd, result)
			}
			if err == nil && len(input.Unreadable) > 0 {
				return input.Unreadable[0]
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
