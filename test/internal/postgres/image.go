package postgres

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/node"
)

// entryPoint takes the variables that the usual image does, and the server's flags.
const entryPoint = `set -e
if [ ! -s "$PGDATA/PG_VERSION" ]; then
	echo "$POSTGRES_PASSWORD" > /tmp/password
	initdb --username=postgres --pwfile=/tmp/password --no-sync --no-locale --encoding=UTF8
	echo "${POSTGRES_HBA:-host all all all scram-sha-256}" >> "$PGDATA/pg_hba.conf"
fi
exec postgres -c 'listen_addresses=*' "$@"`

// Image has the PostgreSQL of the PATH, which it runs as the user 26.
func Image(ctx context.Context) *node.Image {
	config := func(flag string) string {
		return strings.TrimSpace(string(must.Get(exec.CommandContext(ctx, "pg_config", flag).Output())))
	}
	image := node.Shell().Install("postgres", "initdb", "pg_ctl", "pg_controldata", "pg_basebackup", "pg_rewind", "pg_isready", "psql")
	for _, module := range []string{"plpgsql.so", "dict_snowball.so", "libpqwalreceiver.so"} {
		path := filepath.Join(config("--pkglibdir"), module)
		image.Copy(path, path)
	}
	return image.Copy(config("--sharedir"), config("--sharedir")).Write("/etc/passwd", "postgres:x:26:26::/tmp:/bin/sh\n").
		As("26").Running("sh", "-c", entryPoint, "postgres")
}
