package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/install"
	profileformat "github.com/certlatch/certlatch/internal/profile/format"
	"github.com/certlatch/certlatch/pkg/finding"
)

func manifestsCommand() *cobra.Command {
	var (
		options  install.Options
		accounts []string
		output   string
	)
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Print a whole installation, with any profiles of your own",
		Long: `Print all that installs certlatch: its CRD, RBAC, Deployment and admission policies. Profiles that
you give with --profile go into each of those. Keep the output in git, and print it again with each release.`,
		Example: `  certlatch manifests --image registry.example.com/certlatch:v0.1.0 > certlatch.yaml
  certlatch manifests --profile profiles/ --output values > profiles.values.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			for _, flag := range []string{"namespace", "image", "operator-account", "without-gate"} {
				if output != "yaml" && cmd.Flags().Changed(flag) {
					return fmt.Errorf("--%s: it has no effect on --output %s; leave it out", flag, output)
				}
			}
			switch output {
			case "values":
				return install.WriteValues(cmd.OutOrStdout())
			case "schema":
				_, err := cmd.OutOrStdout().Write(profileformat.Schema)
				return err
			}
			options.Accounts, err = parseAccounts(accounts)
			if err := errors.Join(err, checkInstallation(options)); err != nil {
				return err
			}
			objects, err := options.Manifests()
			if err != nil {
				return err
			}
			return install.Write(cmd.OutOrStdout(), objects...)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.Namespace, "namespace", "n", install.DefaultNamespace, "The controller's namespace.")
	flags.StringVar(&options.Image, "image", "", "The controller's image. The default is a placeholder.")
	flags.StringArrayVar(&accounts, "operator-account", nil,
		"PROFILE=NAME, for an operator's ServiceAccount. It replaces the usual names. May be repeated.")
	flags.BoolVar(&options.WithoutGate, "without-gate", false,
		"Leave out the admission policies, for Kubernetes before 1.30.")
	addChoice(cmd, &output, "output", "o",
		"What to print: yaml, values for the chart, or the JSON schema of a profile.", "yaml", "values", "schema")
	return cmd
}

func checkInstallation(options install.Options) error {
	if len(validation.IsDNS1123Label(options.Namespace)) > 0 {
		return fmt.Errorf("--namespace: %q is not the name of a namespace", options.Namespace)
	}
	if _, err := reference.Parse(options.Image); options.Image != "" && err != nil {
		return fmt.Errorf("--image: %q is not the name of an image: %w", options.Image, err)
	}
	return nil
}

func parseAccounts(flags []string) (map[string][]string, error) {
	accounts, usual := map[string][]string{}, install.UsualAccounts()
	for _, flag := range flags {
		name, account, _ := strings.Cut(flag, "=")
		switch {
		case usual[name] == nil:
			return nil, fmt.Errorf("--operator-account: %q is not the profile of an operator; use one of %s",
				name, finding.List(slices.Sorted(maps.Keys(usual))))
		case len(validation.IsDNS1123Subdomain(account)) > 0:
			return nil, fmt.Errorf("--operator-account: %q is not the name of a ServiceAccount; write %s=NAME",
				account, name)
		}
		accounts[name] = append(accounts[name], account)
	}
	return accounts, nil
}
