package main

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release.mk sets these through the linker. Other builds rely on what Go records.
var releaseVersion, releaseCommit string

// pseudoVersion captures the commit in a version that Go made up for an untagged one.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version of this program and the commit it was built from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, commit := build()
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "certlatch %s (commit %s, %s, %s/%s)\n",
				version, commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

// build returns the version of this program, and the commit that it was built from.
func build() (version, commit string) {
	version, commit = recordedBuild()
	return cmp.Or(releaseVersion, version, "devel"), cmp.Or(releaseCommit, commit, "unknown")
}

// recordedBuild returns what Go recorded in the binary. Either result is empty if it is not known.
func recordedBuild() (version, commit string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", ""
	}
	if info.Main.Version != "(devel)" {
		version = info.Main.Version
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	commit = settings["vcs.revision"]
	if settings["vcs.modified"] == "true" {
		commit += "-dirty"
	}
	// A module that go install downloads comes without its repository.
	if match := pseudoVersion.FindStringSubmatch(version); commit == "" && match != nil {
		commit = match[1]
	}
	return version, commit
}
