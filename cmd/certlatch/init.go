package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/check"
	"github.com/certlatch/certlatch/internal/report"
)

func initCommand() *cobra.Command {
	var files fileFlags
	var asked check.Generation
	cmd := &cobra.Command{
		Use:   "init -f PATH",
		Short: "Print a SecretSet for a database manifest",
		Long: `Print a SecretSet for each database among the manifests that has none. It generates only the
Secrets that the database's operator would make up under a default name, and that nothing among
the files provides. It waits for the others, with a commented line where it could generate one.
So give the manifests of your Secrets and their writers too.

The exit code is 0 if a set was printed, and 2 if not.`,
		Example: `  certlatch init -f deploy/orders > secretset.yaml
  certlatch init -f database.yaml --generate orders-users`,
		Annotations: reportsFindings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			input, err := files.read(cmd)
			if err != nil {
				return err
			}
			sets, hints, err := input.Init(time.Now(), &asked)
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
	cmd.Flags().StringSliceVar(&asked.Names, "generate", nil,
		"A Secret to generate although the manifests name it. May be repeated.")
	cmd.Flags().BoolVar(&asked.All, "generate-all", false,
		"Generate every Secret that is the database's own, and that nothing among the files may provide.")
	complete(cmd, "generate", cobra.NoFileCompletions)
	return cmd
}
