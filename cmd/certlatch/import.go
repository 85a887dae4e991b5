package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/backup"
)

func importCommand() *cobra.Command {
	var (
		cluster              clusterFlags
		identityFiles        []string
		file, passphraseFile string
		toNamespace          string
		dryRun               bool
	)
	cmd := &cobra.Command{
		Use:   "import [NAME] -f FILE",
		Short: "Restore stores from an export",
		Long: `Restore the stores of an export, each into the namespace that it came from or into --to-namespace,
which must exist. --namespace and NAME choose among them. The controller then delivers their Secrets.

It adds what the cluster lacks, and replaces only what no database has used. It writes nothing
unless every store passes its checks, and is safe to run again.`,
		Example: `  certlatch import -f stores.age -i key.txt
  certlatch import orders -n shop -f stores.age -i key.txt --dry-run
  certlatch import -n shop --to-namespace staging -f stores.age -i key.txt`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An import may stop anywhere, and a read from the terminal would not notice a cancelled context.
			signal.Reset(os.Interrupt, syscall.SIGTERM)
			switch {
			case file == "":
				return errors.New("give an export with -f, or -f - for standard input")
			case len(identityFiles) == 0 && passphraseFile == "":
				return errors.New("an export is always encrypted; give --identity or --passphrase-file")
			}
			identities, err := backup.Identities(identityFiles, passphraseFile)
			if err != nil {
				return err
			}
			export, err := readExport(cmd, file, identities)
			if err != nil {
				return fmt.Errorf("%s cannot be imported: %w", file, err)
			}
			writer, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			scope := backup.Scope{Namespace: cluster.overrides.Context.Namespace}
			if len(args) > 0 {
				scope = backup.Scope{Namespace: namespace, Set: args[0]}
			}
			// An empty variable in a script must not send the stores back to where they came from.
			if cmd.Flags().Changed("to-namespace") {
				if export, err = export.Relocate(scope, toNamespace); err != nil {
					return err
				}
				scope = backup.Scope{}
			}
			importer := backup.Importer{Cluster: writer, Out: cmd.OutOrStdout(), DryRun: dryRun}
			return importer.Import(cmd.Context(), export, scope)
		},
	}

	cluster.addTo(cmd,
		"Import only the stores of this namespace. The default is all, or with NAME that of the context.")
	flags := cmd.Flags()
	flags.StringVarP(&file, "filename", "f", "", "The export, or - for standard input.")
	flags.StringArrayVarP(&identityFiles, "identity", "i", nil,
		"A file of age identities, as age-keygen writes. May be repeated.")
	flags.StringVar(&passphraseFile, "passphrase-file", "", "A file whose one line is the export's passphrase.")
	flags.StringVar(&toNamespace, "to-namespace", "",
		"Put the stores of one namespace into this one, less the certificates that name the old one.")
	flags.BoolVar(&dryRun, "dry-run", false, "Check everything and say what would be done, but write nothing.")
	cmd.MarkFlagsMutuallyExclusive("passphrase-file", "identity")
	return cmd
}

func readExport(cmd *cobra.Command, name string, identities []age.Identity) (*backup.Export, error) {
	if name == "-" {
		return backup.Read(cmd.InOrStdin(), identities...)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return backup.Read(file, identities...)
}
