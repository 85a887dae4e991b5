package main

import (
	"errors"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/cli/backup"
	"github.com/certlatch/certlatch/internal/report"
)

func exportCommand() *cobra.Command {
	var (
		cluster            clusterFlags
		everywhere, record bool
		keys, keyFiles     []string
		passphraseFile     string
		to                 destination
	)
	cmd := &cobra.Command{
		Use:   "export [NAME]",
		Short: "Back up stores to a file that age encrypts",
		Long: `Back up the store of the SecretSet NAME, or all stores of a namespace or of the cluster.

A store has the built-in CA and every Secret that certlatch writes. It has neither the Secrets
that others write, nor the SecretSet itself.

An export to a file or a directory is recorded in the status of each set, for the alert on stores
that have changed since.`,
		Example: `  certlatch export -A -R recipients.txt -f stores.age
  certlatch export -A -R recipients.txt --directory backups --keep 30
  certlatch export orders -n shop --passphrase-file passphrase.txt > orders.age`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(keys)+len(keyFiles) == 0 && passphraseFile == "" {
				return errors.New("an export is always encrypted; " +
					"give --recipient, --recipients-file or --passphrase-file")
			}
			if to.keep < 0 || (to.keep > 0 && to.directory == "") {
				return errors.New("--keep takes a number of exports, and needs --directory")
			}
			recipients, err := backup.Recipients(keys, keyFiles, passphraseFile)
			if err != nil {
				return err
			}
			api, namespace, err := cluster.connect()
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
			export, err := backup.Gather(cmd.Context(), api, scope, time.Now())
			if err != nil {
				return err
			}

			if err := to.write(cmd, export, scope, recipients); err != nil {
				return err
			}
			for _, entry := range export.Stores {
				cmd.PrintErrln(report.Printable(entry.Describe()))
			}
			if !cmd.Flags().Changed("record") {
				// What reads from a pipe may yet fail.
				record = to.directory != "" || to.file != "-"
			}
			if !record {
				return nil
			}
			// The right to read the stores is enough for an export.
			if err = export.Record(cmd.Context(), api); err != nil && !cmd.Flags().Changed("record") {
				cmd.PrintErrln(report.Printable("warning: " + err.Error()))
				return nil
			}
			return err
		},
	}

	cluster.addTo(cmd, "The namespace to export. The default is that of the context.")
	flags := cmd.Flags()
	flags.BoolVarP(&everywhere, "all-namespaces", "A", false, "Export every namespace.")
	flags.StringArrayVarP(&keys, "recipient", "r", nil, "An age public key to encrypt to. May be repeated.")
	flags.StringArrayVarP(&keyFiles, "recipients-file",
		"R", nil, "A file of age public keys, one a line. May be repeated.")
	flags.StringVar(&passphraseFile, "passphrase-file", "", "A file whose one line is a passphrase to encrypt with.")
	flags.StringVarP(&to.file, "filename", "f", "-", "The file to create, or - for standard output.")
	flags.StringVar(&to.directory, "directory", "", "A directory in which to create a file, named by the time.")
	flags.IntVar(&to.keep, "keep", 0,
		"Keep only this many of the newest there, and the last of this many days. The default is to keep all.")
	flags.BoolVar(&record, "record", false,
		"Record the export in each set's status, or fail. The default is to try, unless it goes to standard output.")
	cmd.MarkFlagsMutuallyExclusive("filename", "directory")
	cmd.MarkFlagsMutuallyExclusive("all-namespaces", "namespace")
	cmd.MarkFlagsMutuallyExclusive("passphrase-file", "recipient")
	cmd.MarkFlagsMutuallyExclusive("passphrase-file", "recipients-file")
	return cmd
}

// destination is where an export goes.
type destination struct {
	file, directory string
	keep            int
}

func (d destination) write(cmd *cobra.Command, export *backup.Export, scope backup.Scope, to []age.Recipient) error {
	damage := export.Damage("nothing is exported")
	switch {
	case damage != nil && (d.directory == "" || len(export.Stores) == 0):
		return damage
	case d.directory == "" && d.file == "-":
		return export.Write(cmd.OutOrStdout(), to...)
	case d.directory == "":
		return export.Create(d.file, to...)
	}

	// Nobody is watching, and one damaged store must not leave all the others without a backup.
	series := backup.Series{Directory: d.directory, Scope: scope, Incomplete: damage != nil}
	file := series.File(export.Time)
	if err := export.Create(file, to...); err != nil {
		return errors.Join(err, damage)
	}
	cmd.PrintErrln(report.Printable("wrote " + file))
	var err error
	if d.keep > 0 {
		err = series.Prune(export.Time, d.keep)
	}
	return errors.Join(err, export.Damage("the export is incomplete and does not count"))
}
