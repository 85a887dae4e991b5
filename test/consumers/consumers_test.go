// Package consumers holds the checks to what real programs accept and reject.
package consumers

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

type data = map[string][]byte

// A consumer uses one Secret at both ends of a connection, and each end verifies the other.
type consumer struct {
	name string
	// want is what certlatch asks of a Secret for it.
	want pki.Requirement
	// try returns why it rejects the data.
	try func(context.Context, data) error
}

func requirement(want pki.Requirement) pki.Requirement {
	want.Hosts, want.Usages = []string{testpki.Host}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	return want
}

func startMongod(t *testing.T, good data) consumer {
	pair, err := mongo.StartPair(t.Context(), processes(t), good)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(pair.Stop)
	return consumer{"mongod", requirement(pki.Requirement{Member: true, Joined: true}), pair.Try}
}

// processes is a cluster with no API server, which only runs programs.
func processes(t *testing.T) *cluster.Cluster { return &cluster.Cluster{Dir: t.TempDir()} }

func startPostgres(t *testing.T, good data) consumer {
	server, err := postgres.Start(t.Context(), postgres.Config{TLS: good, User: testpki.Host})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Stop)
	return consumer{"PostgreSQL", requirement(pki.Requirement{}), func(ctx context.Context, secret data) error {
		if err := server.Restart(ctx, postgres.Config{TLS: secret, ClientCA: append([]byte{}, secret["ca.crt"]...)}); err != nil {
			return err
		}
		client := postgres.Client{Host: testpki.Host, CA: secret["ca.crt"], TLS: secret}
		answer, err := server.Query(ctx, client, "select client_dn from pg_stat_ssl where pid = pg_backend_pid()")
		if err == nil && !strings.Contains(answer, "CN="+testpki.Host) {
			return fmt.Errorf("the server knows the client as %q", answer)
		}
		return err
	}}
}

// openSSL runs at security level 2, the default since 3.2, and in Debian and Red Hat before that.
func openSSL(t *testing.T) consumer {
	dir := t.TempDir()
	command := func(ctx context.Context, arguments string) *exec.Cmd {
		const common = " -cert tls.crt -cert_chain tls.crt -key tls.key -pass pass:none -CAfile ca.crt -no-CApath -no-CAstore" +
			" -verify_return_error -auth_level 2 -cipher DEFAULT:@SECLEVEL=2"
		cmd := exec.CommandContext(ctx, "openssl", strings.Fields(arguments+common)...)
		cmd.Dir = dir
		return cmd
	}
	return consumer{"OpenSSL", requirement(pki.Requirement{}), func(ctx context.Context, secret data) error {
		if err := cluster.WriteFiles(dir, data{"tls.crt": secret["tls.crt"], "tls.key": secret["tls.key"], "ca.crt": secret["ca.crt"]}); err != nil {
			return err
		}
		var complaints bytes.Buffer
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		server := command(ctx, "s_server -accept 127.0.0.1:0 -www -Verify 9")
		server.Stderr = &complaints
		printed, err := server.StdoutPipe()
		if err = errors.Join(err, server.Start()); err != nil {
			return err
		}
		var page []byte
		for lines := bufio.NewScanner(printed); page == nil && lines.Scan(); {
			if address, listening := strings.CutPrefix(lines.Text(), "ACCEPT "); listening {
				client := command(ctx, "s_client -quiet -connect "+address+" -verify_hostname "+testpki.Host)
				client.Stdin = strings.NewReader("GET / HTTP/1.0\r\n\r\n")
				page, _ = client.CombinedOutput()
				break
			}
		}
		stop()
		_ = server.Wait()
		if !bytes.Contains(page, []byte("Client certificate")) {
			return fmt.Errorf("%s%s", page, &complaints)
		}
		return nil
	}}
}

// goTLS reads a Secret as operators do, which log in to their databases.
func goTLS() consumer {
	return consumer{"Go", requirement(pki.Requirement{Unmarked: true, PartialChain: true}), func(ctx context.Context, secret data) error {
		pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
		if err != nil {
			return err
		}
		trust := x509.NewCertPool()
		trust.AppendCertsFromPEM(secret["ca.crt"])
		config := &tls.Config{
			Certificates: []tls.Certificate{pair}, RootCAs: trust, ClientCAs: trust, ClientAuth: tls.RequireAndVerifyClientCert, ServerName: testpki.Host,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
		}
		listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		served := make(chan error, 1)
		go func() {
			connection, err := listener.Accept()
			if err == nil {
				err = errors.Join(tls.Server(connection, config).HandshakeContext(ctx), connection.Close())
			}
			served <- err
		}()
		connection, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", listener.Addr().String())
		if err != nil {
			return err
		}
		defer func() { _ = connection.Close() }()
		return <-served
	}}
}

func fault(secret data, want pki.Requirement) string {
	bundle, fault := pki.Parse(secret)
	if fault != nil {
		return fault.String()
	}
	if faults := bundle.Check(want, time.Now()); len(faults) > 0 {
		return faults[0].String()
	}
	return ""
}
