package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/cli/check"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

// addChoice adds a flag whose default is the first of the words.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	c := choice[T]{value: value}
	for _, word := range allowed {
		c.allowed = append(c.allowed, string(word))
	}
	*value = allowed[0]
	cmd.Flags().VarP(c, name, shorthand, usage)
	complete(cmd, name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return errors.New("use " + strings.Join(c.allowed, " or "))
	}
	*c.value = T(word)
	return nil
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	// This fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, with))
}

type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) addTo(cmd *cobra.Command) {
	addChoice(cmd, f, "output", "o", "The format: text or json.", formatText, formatJSON)
}

// textWriter is a command's result, whose JSON form has the same content.
type textWriter interface{ WriteText(out io.Writer) error }

func (f format) write(cmd *cobra.Command, result textWriter) error {
	if f == formatJSON {
		return report.WriteJSON(cmd.OutOrStdout(), result)
	}
	return result.WriteText(cmd.OutOrStdout())
}

// optionalName returns the argument NAME, or "" if it was left out.
func optionalName(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// withTimeout sets no limit for a timeout of zero.
func withTimeout(cmd *cobra.Command, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(cmd.Context())
	}
	return context.WithTimeout(cmd.Context(), timeout)
}

// fileFlags choose manifests.
type fileFlags struct{ repository.Source }

func (f *fileFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.Paths, "filename", "f", nil,
		"A file, a folder with all below it, or - for standard input. May be repeated.")
	cmd.Flags().StringArrayVar(&f.Exclude, "exclude", nil,
		"A file or a folder to pass over, such as archive, docs/** or *.sample.yaml. May be repeated.")
	cmd.Flags().StringVarP(&f.Namespace, "namespace", "n", metav1.NamespaceDefault,
		"The namespace of objects that get none from the files.")
	complete(cmd, "filename", cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt))
	complete(cmd, "namespace", cobra.NoFileCompletions)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return fmt.Errorf("%q is not a flag; put -f before each file, or give their folder", args[0])
		case len(f.Paths) == 0:
			return errors.New("give a file or a folder with -f, or -f - for standard input")
		case len(validation.IsDNS1123Label(f.Namespace)) > 0:
			return fmt.Errorf("--namespace: %q is not the name of a namespace", f.Namespace)
		}
		return nil
	}
}

func (f *fileFlags) read(cmd *cobra.Command) (*check.Files, error) {
	// There is nothing to clean up, and a read from the terminal would not notice a cancelled context.
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	f.Listed = holdMemoryDown()
	f.Stdin = cmd.InOrStdin()
	return check.Read(f.Source)
}
