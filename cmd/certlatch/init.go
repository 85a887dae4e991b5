package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/report"
)

func initCommand() *cobra.Command {
	var files fileFlags
	cmd := &cobra.Command{
		Use:   "init -f PATH",
		Short: "Print a SecretSet for a database manifest",
		Long: `Print a SecretSet for each database among the manifests that has none. It waits for the Secrets
that the files provide, by themselves or through a Certificate, an ExternalSecret or a SealedSecret,
and generates the others where it can. So give those files too.

The exit code is 0 if a set was printed, and 2 if not.`,
		Example:     "  certlatch init -f database.yaml -f certificate.yaml > secretset.yaml",
		Annotations: reportsFindings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			input, err := files.read(cmd)
			if err != nil {
				return err
			}
			sets, hints, err := input.Init(time.Now())
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(sets)
			for _, hint := range hints {
				cmd.PrintErrln("hint:", report.Printable(hint))
			}
			return err
		},
	}
	files.addTo(cmd)
	return cmd
}
