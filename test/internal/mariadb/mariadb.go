// Package mariadb has an image with the distribution's MariaDB, and a client for it.
package mariadb

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
)

// Port is where the server listens.
const Port = 3306

// packages is the folder that make unpacks them in.
func packages() string { return cluster.Path("bin", "debian-mariadb") }

// IsInstalled reports whether Image can be made.
func IsInstalled() bool {
	_, err := os.Stat(packages())
	return err == nil
}

// entryPoint sets the password of root at the first start only, as the usual image does. It takes the server's flags.
const entryPoint = `set -e
if [ ! -d /var/lib/mysql/mysql ]; then
	echo "FLUSH PRIVILEGES;
GRANT ALL ON *.* TO root@'%' IDENTIFIED BY '$MARIADB_ROOT_PASSWORD' WITH GRANT OPTION;
ALTER USER root@localhost IDENTIFIED BY '$MARIADB_ROOT_PASSWORD';" > /tmp/root.sql
	mariadb-install-db --force --skip-test-db --datadir=/var/lib/mysql --extra-file=/tmp/root.sql > /dev/null
fi
exec mariadbd "$@"`

// settings keep the server small. The operator mounts its own in conf.d.
const settings = `[client-server]
socket = /tmp/mariadb.sock
[mariadbd]
datadir = /var/lib/mysql
skip-name-resolve
innodb_buffer_pool_size = 16M
innodb_log_file_size = 8M
innodb_use_native_aio = 0
!includedir /etc/mysql/conf.d
`

// Image runs the server as the user 999.
func Image() *node.Image {
	image := node.Shell().WithBash().Unpacked(packages(),
		"usr/sbin/mariadbd", "usr/bin/mariadb", "usr/bin/mariadb-install-db", "usr/bin/my_print_defaults", "usr/bin/resolveip")
	// Releases differ in the name of this folder.
	for _, shared := range must.Get(filepath.Glob(packages() + "/usr/share/m*/english")) {
		image.Unpacked(packages(), must.Get(filepath.Rel(packages(), filepath.Dir(shared))))
	}
	return image.Link("/usr/bin/mariadbd", "../sbin/mariadbd").Write("/etc/mysql/my.cnf", settings).Write("/etc/mysql/conf.d/empty.cnf", "").
		Write("/etc/passwd", "mysql:x:999:999::/tmp:/bin/sh\n").As("999").Running("sh", "-c", entryPoint, "mariadbd")
}

// Client is what a client knows and has.
type Client struct {
	// Host is also the name that the server's certificate must have.
	Host, User, Password string
	// CA holds the roots that the client trusts. Without any, it uses no TLS.
	CA []byte
	// TLS, if set, holds the client's tls.crt and tls.key.
	TLS map[string][]byte
}

// Query runs statements on a new connection. It returns the one value that they select, if any.
func (c Client) Query(ctx context.Context, statements string) (value string, err error) {
	config := mysql.NewConfig()
	config.Addr, config.User, config.Passwd = net.JoinHostPort(c.Host, strconv.Itoa(Port)), c.User, c.Password
	config.MultiStatements, config.Timeout, config.Logger = true, 10*time.Second, &mysql.NopLogger{}
	if c.CA != nil {
		if config.TLS, err = testpki.ClientConfig(c.CA, c.TLS); err != nil {
			return "", err
		}
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return "", err
	}
	db := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.QueryRowContext(ctx, statements).Scan(&value); !errors.Is(err, sql.ErrNoRows) {
		return value, err
	}
	return "", nil
}
