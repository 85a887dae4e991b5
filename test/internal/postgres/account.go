package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const nobody = 65534

// account is the user who runs a server: this one or, as PostgreSQL refuses to run as root, nobody.
type account struct {
	dir, bin string
	// other is nil unless the tests run as root.
	other *syscall.Credential
}

func newAccount(ctx context.Context) (a account, err error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return a, err
	}
	if initdb, err = filepath.EvalSymlinks(initdb); err != nil {
		return a, err
	}
	a.bin = filepath.Dir(initdb)
	if os.Geteuid() != 0 {
		a.dir, err = os.MkdirTemp("", "postgres-")
		return a, err
	}

	// Root's TMPDIR may be closed to others.
	a.other = &syscall.Credential{Uid: nobody, Gid: nobody}
	if a.dir, err = os.MkdirTemp("/tmp", "postgres-"); err != nil {
		return a, err
	}
	if err = os.Chown(a.dir, nobody, nobody); err != nil {
		return a, err
	}
	if err = a.command(ctx, "initdb", "--version").Run(); err != nil {
		return a, errors.Join(fmt.Errorf("PostgreSQL must be where the user nobody can run it: %w", err), os.Remove(a.dir))
	}
	return a, nil
}

func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(a.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = a.dir, []string{"PATH=/usr/bin:/bin", "TZ=UTC0"}, &syscall.SysProcAttr{Credential: a.other}
	return cmd
}

func (a account) write(files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(a.dir, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
		if a.other != nil {
			if err := os.Chown(path, nobody, nobody); err != nil {
				return err
			}
		}
	}
	return nil
}
