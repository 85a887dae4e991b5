package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/rotate"
	"github.com/certlatch/certlatch/internal/report"
)

func rotateCommand() *cobra.Command {
	var (
		cluster            clusterFlags
		passwords          []string
		certificates, wait bool
		timeout            time.Duration
	)
	cmd := &cobra.Command{
		Use:   "rotate NAME",
		Short: "Ask for a new CA, new certificates or new passwords",
		Long: `Ask the SecretSet NAME for a new built-in CA and new certificates. Under any other issuer it
gets new certificates alone. Encryption keys never change.

The request is an annotation on the set, which the controller carries out. Each run makes a new one.`,
		Example: `  certlatch rotate orders -n shop --wait
  certlatch rotate orders -n shop --passwords orders-users`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cluster.completeSets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			writer, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			set := client.ObjectKey{Namespace: namespace, Name: args[0]}
			request := rotate.Request{Set: set, Annotation: v1alpha1.RotateAnnotation, Time: time.Now()}
			switch {
			case certificates:
				request.Annotation = v1alpha1.RenewAnnotation
			case len(passwords) > 0:
				request.Annotation = v1alpha1.RotatePasswordsAnnotation
				request.Secrets = passwords
			}
			ctx, cancel := withTimeout(cmd, timeout)
			defer cancel()
			if err := request.Send(ctx, writer); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "SecretSet %s: asked for %s\n", set, request)
			if err != nil || !wait {
				return err
			}

			unconfirmed, err := request.Follow(ctx, writer, report.Progress(cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			outcome := "done"
			if unconfirmed != "" {
				outcome = "delivered, but not known to be in use: " + report.Printable(unconfirmed)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "SecretSet %s: %s\n", set, outcome)
			return err
		},
	}

	cluster.addTo(cmd, "The namespace of the set. The default is that of the context.")
	flags := cmd.Flags()
	flags.BoolVar(&certificates, "certificates", false, "Ask only for new certificates, from the present CA.")
	// Not a list with commas, where an empty variable in a script would ask for a new CA instead.
	flags.StringArrayVar(&passwords, "passwords", nil,
		"Ask only for new passwords in this generated Secret. May be repeated.")
	flags.BoolVar(&wait, "wait", false,
		"Show progress on standard error until the request is met and the pods have restarted.")
	flags.DurationVar(&timeout, "timeout", 0, "Stop waiting after this long. The default is never.")
	cmd.MarkFlagsMutuallyExclusive("certificates", "passwords")
	return cmd
}
