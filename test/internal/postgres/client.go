package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Client is what a client knows and has.
type Client struct {
	// Host is the name that the server's certificate must have.
	Host string
	// CA holds the roots that the client trusts.
	CA []byte
	// TLS, if set, holds the client's tls.crt and tls.key.
	TLS map[string][]byte
	// User and Database default to postgres.
	User, Password, Database string
}

// Query runs a statement on a new connection, and returns what psql prints. env has further settings of libpq.
func (c Client) Query(ctx context.Context, statement string, env ...string) (_ string, err error) {
	home, err := os.MkdirTemp("", "psql-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	files := map[string][]byte{"ca.crt": c.CA, "tls.crt": c.TLS["tls.crt"], "tls.key": c.TLS["tls.key"]}
	maps.DeleteFunc(files, func(_ string, content []byte) bool { return content == nil })
	if err := cluster.WriteFiles(home, files); err != nil {
		return "", err
	}
	psql := exec.CommandContext(ctx, "psql", "--no-psqlrc", "--no-password", "--no-align", "--tuples-only", "--command="+statement, "sslpassword=none")
	psql.Dir, psql.Env = home, []string{
		"PGHOST=" + c.Host, "PGDATABASE=" + cmp.Or(c.Database, "postgres"),
		"PGUSER=" + cmp.Or(c.User, "postgres"), "PGPASSWORD=" + c.Password, "HOME=" + home, "PATH=" + os.Getenv("PATH"),
		"PGSSLMODE=verify-full", "PGSSLROOTCERT=ca.crt", "PGSSLCERT=tls.crt", "PGSSLKEY=tls.key", "PGGSSENCMODE=disable",
	}
	psql.Env = append(psql.Env, env...)
	output, err := psql.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("psql: %w: %s", err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
