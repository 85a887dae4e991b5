// Command certlatch is the controller and the command line. Installed as kubectl-certlatch, it is
// also a kubectl plugin.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
)

// errFindings ends a command that has done its work, and has printed what it found wrong.
var errFindings = errors.New("findings")

// reportsFindings marks a command whose exit code 1 means findings. Its failures exit with 2.
var reportsFindings = map[string]string{reportsFindingsKey: "true"}

const reportsFindingsKey = "reports-findings"

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "certlatch",
		Short:         "Hold a database until its Secrets are right, and keep them right",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(checkCommand(), controllerCommand(), doctorCommand(), exportCommand(), importCommand(),
		initCommand(), manifestsCommand(), recoverCommand(), rotateCommand(), statusCommand(), versionCommand())
	addProfileFlag(root)
	return root
}

func main() {
	root := rootCommand()
	switch program := filepath.Base(os.Args[0]); {
	case strings.HasPrefix(program, "kubectl-"):
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl certlatch"}
	case strings.HasPrefix(program, "kubectl_complete-"):
		// kubectl asks a program of this name to complete the arguments of its plugin.
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}

	cmd, err := root.ExecuteContextC(signals.SetupSignalHandler())
	if refused := profile.Refused(); refused != nil && cmd.Annotations[reportsFindingsKey] != "" {
		if errors.Is(err, errFindings) {
			err = nil
		}
		err = errors.Join(refused, err)
	}
	if err == nil {
		return
	}
	if errors.Is(err, errFindings) {
		os.Exit(1)
	}
	for line := range strings.SplitSeq("certlatch: "+err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, report.Printable(strings.ReplaceAll(line, "\t", "  ")))
	}
	if cmd.Annotations[reportsFindingsKey] != "" {
		os.Exit(2)
	}
	os.Exit(1)
}
