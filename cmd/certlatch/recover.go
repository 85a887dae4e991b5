package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/cli/recovery"
)

func recoverCommand() *cobra.Command {
	var (
		cluster     clusterFlags
		output      format
		secret, key string
		number      int
		show        bool
	)
	cmd := &cobra.Command{
		Use:   "recover NAME",
		Short: "List the values that a store keeps, or print one",
		Long: `List the present and former values in the store of the SecretSet NAME, which may be deleted.
The list shows no secret value.

With --secret and --value, print one as a Secret manifest, or with --key the bytes of one key.
It changes nothing in the cluster.`,
		Example: `  certlatch recover orders -n shop
  certlatch recover orders -n shop --secret orders-app --value 1 --key password > password.txt`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			chosen, oneKey := cmd.Flags().Changed("value"), cmd.Flags().Changed("key")
			switch {
			case (chosen || oneKey) && (!chosen || secret == ""):
				return errors.New("to print a value, give both --secret and --value; " +
					"run the command with neither for the list")
			case chosen && !show && isTerminal(out):
				return errors.New("this would print a secret value to the terminal; " +
					"send it to a file or a pipe, or add --show")
			}
			reader, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			set := client.ObjectKey{Namespace: namespace, Name: args[0]}
			kept, err := recovery.Read(cmd.Context(), reader, set, secret)
			if err != nil {
				return err
			}
			if !chosen {
				return output.write(cmd, kept)
			}

			value, err := kept.Find(number)
			if err != nil {
				return err
			}
			content, err := value.Manifest()
			if oneKey {
				content, err = value.Key(key)
			}
			if err != nil {
				return err
			}
			_, err = out.Write(content)
			return err
		},
	}

	cluster.addTo(cmd, "The namespace of the set. The default is that of the context.")
	output.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&secret, "secret", "", "The Secret whose values to list or print.")
	flags.IntVar(&number, "value", 0, "Print the value with this number in the list. 0 is the present one.")
	flags.StringVar(&key, "key", "", "Print only the bytes of this key, with no newline added.")
	flags.BoolVar(&show, "show", false, "Print the value even to a terminal.")
	cmd.MarkFlagsMutuallyExclusive("value", "output")
	return cmd
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
