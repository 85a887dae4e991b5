package main

import (
	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile"
)

// outlastsProfilesKey marks a command that logs a broken profile, and goes on with the others.
const outlastsProfilesKey = "outlasts-profiles"

// addProfileFlag gives every command the flag --profile. A broken profile ends any but the controller,
// though one that only reports findings does its work with the others first.
func addProfileFlag(root *cobra.Command) {
	var paths []string
	root.PersistentFlags().StringArrayVar(&paths, "profile", nil,
		"A file or a folder with profiles of your own, for further kinds of database. May be repeated.")
	complete(root, "profile", cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt))
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		profile.Load(paths).Use()
		if cmd.Annotations[outlastsProfilesKey] != "" || cmd.Annotations[reportsFindingsKey] != "" {
			return nil
		}
		return profile.Refused()
	}
}
