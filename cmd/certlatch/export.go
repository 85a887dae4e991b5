package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/backup"
	"github.com/certlatch/certlatch/internal/report"
)

func exportCommand() *cobra.Command {
	var (
		cluster              clusterFlags
		everywhere           bool
		keys, keyFiles       []string
		file, passphraseFile string
	)
	cmd := &cobra.Command{
		Use:   "export [NAME]",
		Short: "Back up stores to a file that age encrypts",
		Long: `Back up the store of the SecretSet NAME, or all stores of a namespace or of the cluster.

A store has the built-in CA and every Secret that certlatch writes. It has neither the Secrets
that others write, nor the SecretSet itself.`,
		Example: `  certlatch export -A -R recipients.txt -f stores.age
  certlatch export orders -n shop --passphrase-file passphrase.txt > orders.age`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(keys)+len(keyFiles) == 0 && passphraseFile == "" {
				return errors.New("an export is always encrypted; " +
					"give --recipient, --recipients-file or --passphrase-file")
			}
			recipients, err := backup.Recipients(keys, keyFiles, passphraseFile)
			if err != nil {
				return err
			}
			reader, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			scope := backup.Scope{Namespace: namespace, Set: optionalName(args)}
			if everywhere && len(args) > 0 {
				return errors.New("give either NAME or --all-namespaces")
			}
			if everywhere {
				scope.Namespace = ""
			}
			export, err := backup.Gather(cmd.Context(), reader, scope, time.Now())
			if err != nil {
				return err
			}

			write := func(out io.Writer) error { return export.Write(out, recipients...) }
			if file == "-" {
				err = write(cmd.OutOrStdout())
			} else {
				err = createAtomically(file, write)
			}
			if err != nil {
				return err
			}
			for _, entry := range export.Stores {
				cmd.PrintErrln(report.Printable(entry.Describe()))
			}
			return nil
		},
	}

	cluster.addTo(cmd, "The namespace to export. The default is that of the context.")
	flags := cmd.Flags()
	flags.BoolVarP(&everywhere, "all-namespaces", "A", false, "Export every namespace.")
	flags.StringArrayVarP(&keys, "recipient", "r", nil, "An age public key to encrypt to. May be repeated.")
	flags.StringArrayVarP(&keyFiles, "recipients-file",
		"R", nil, "A file of age public keys, one a line. May be repeated.")
	flags.StringVar(&passphraseFile, "passphrase-file", "", "A file whose one line is a passphrase to encrypt with.")
	flags.StringVarP(&file, "filename", "f", "-", "The file to create, or - for standard output.")
	cmd.MarkFlagsMutuallyExclusive("all-namespaces", "namespace")
	cmd.MarkFlagsMutuallyExclusive("passphrase-file", "recipient")
	cmd.MarkFlagsMutuallyExclusive("passphrase-file", "recipients-file")
	return cmd
}

// createAtomically makes a new file that only its owner can read, whole or not at all.
func createAtomically(name string, write func(io.Writer) error) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s exists, and may be the only backup; give another name, or delete it first", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".certlatch-export-*")
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
		err = errors.Join(write(file), file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", name, err)
	}
	return nil
}
