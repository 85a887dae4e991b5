// Package postgres runs a real PostgreSQL server, on loopback from the data of Secrets or from an
// image, and connects with libpq and sslmode=verify-full. It needs PostgreSQL's programs on the PATH.
package postgres

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Config says how a server proves who it is, and what it asks of clients.
type Config struct {
	// TLS holds tls.crt and tls.key.
	TLS map[string][]byte
	// ClientCA, if set, must have issued a certificate to each client, with its user as the CN.
	ClientCA []byte
	// User is the one user. The default is postgres.
	User string
	// Password, if set, is asked of each client.
	Password string
}

// Server is one database.
type Server struct {
	account
	user, port string
	halt       func()
}

// Start makes a database, and returns when it takes connections. If the server refuses to start,
// the error has its log.
func Start(ctx context.Context, config Config) (*Server, error) {
	account, err := newAccount(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{account: account, user: cmp.Or(config.User, "postgres"), halt: func() {}}
	if err = s.initialize(ctx, config.Password); err == nil {
		err = s.Restart(ctx, config)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) initialize(ctx context.Context, password string) error {
	if err := s.write(map[string][]byte{"password": []byte(cmp.Or(password, "unused"))}); err != nil {
		return err
	}
	initdb := s.command(ctx, "initdb", "--pgdata=data", "--no-sync", "--no-locale", "--encoding=UTF8", "--username="+s.user, "--pwfile=password")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, output)
	}
	return nil
}

// Restart runs the same database, with the user and password that it has, on other certificates.
// It may be called again after it fails.
func (s *Server) Restart(ctx context.Context, config Config) (err error) {
	s.halt()
	if s.port, err = cluster.FreePort(ctx); err != nil {
		return err
	}
	method, ca := "trust", ""
	if config.Password != "" {
		method = "scram-sha-256"
	}
	if config.ClientCA != nil {
		method, ca = method+" clientcert=verify-full", "../ca.crt"
	}
	if err := s.write(map[string][]byte{
		"tls.crt": config.TLS["tls.crt"], "tls.key": config.TLS["tls.key"], "ca.crt": config.ClientCA,
		"data/pg_hba.conf": []byte("hostssl all all 127.0.0.1/32 " + method + "\n"),
		"data/postgresql.conf": fmt.Appendf(nil, `listen_addresses = '127.0.0.1'
port = %s
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
shared_buffers = 1MB
fsync = off
ssl = on
ssl_cert_file = '../tls.crt'
ssl_key_file = '../tls.key'
ssl_ca_file = '%s'
ssl_passphrase_command = 'false'
`, s.port, ca),
	}); err != nil {
		return err
	}
	return s.run(ctx)
}

func (s *Server) run(ctx context.Context) error {
	var log bytes.Buffer
	server := s.command(context.WithoutCancel(ctx), "postgres", "-D", "data")
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		return err
	}
	running, exited := context.WithCancel(context.Background())
	go func() {
		_ = server.Wait()
		exited()
	}()
	s.halt = func() {
		// Unlike a kill, this takes the server's children and its shared memory with it.
		_ = server.Process.Signal(syscall.SIGINT)
		<-running.Done()
	}
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
		return bytes.Contains(status, []byte("\nready")), running.Err()
	})
	if err != nil {
		s.halt()
		return fmt.Errorf("postgres did not start: %s", &log)
	}
	return nil
}

// Stop ends the server and removes its files.
func (s *Server) Stop() {
	s.halt()
	_ = os.RemoveAll(s.dir)
}

// Query runs a statement on a new connection, and returns what psql prints.
func (s *Server) Query(ctx context.Context, client Client, statement string) (string, error) {
	client.User = cmp.Or(client.User, s.user)
	return client.Query(ctx, statement, "PGHOSTADDR=127.0.0.1", "PGPORT="+s.port)
}
