// Package cli runs the commands of bin/certlatch as a user would.
package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// TestScripts needs no cluster. Each script starts with the files of testdata/shared.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "scripts"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", cluster.Path("bin")+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("BIN", cluster.Path("bin"))
			return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "shared")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is exec with an exit code: exits CODE PROGRAM ARGS... It also looks for leaks, since every
// secret value in the scripts has the word hunter2.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
	if leak := forbidden.FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr")); leak != "" {
		ts.Fatalf("the output has %q", leak)
	}
}
