// Package vault runs a real Vault server on loopback, in memory and over TLS.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hashicorp/vault/api"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Server is a running Vault, with Kubernetes auth for the cluster at its usual mount.
type Server struct {
	// Client has the root token.
	*api.Client
	// CA is the PEM of the CA that issued the server's own certificate.
	CA []byte
	// Env lets the vault command reach the server with the root token.
	Env []string

	process *cluster.Process
}

// Start runs the vault on the PATH until the cluster stops.
func Start(ctx context.Context, c *cluster.Cluster) (*Server, error) {
	port, portErr := cluster.FreePort(ctx)
	dir, dirErr := os.MkdirTemp(c.Dir, "vault-")
	if err := errors.Join(portErr, dirErr); err != nil {
		return nil, err
	}
	address, token, caFile := "127.0.0.1:"+port, rand.Text(), filepath.Join(dir, "vault-ca.pem")
	// One of Vault's libraries starts a D-Bus daemon unless it is told of one.
	s := &Server{Env: []string{"HOME=" + dir, "DBUS_SESSION_BUS_ADDRESS=/dev/null", "VAULT_ADDR=https://" + address, "VAULT_CACERT=" + caFile, "VAULT_TOKEN=" + token}}
	var err error
	if s.process, err = c.Run(ctx, "vault", s.Env[:2], "vault", "server", "-dev-tls", "-dev-tls-cert-dir="+dir,
		"-dev-listen-address="+address, "-dev-root-token-id="+token, "-dev-no-store-token"); err != nil {
		return nil, err
	}
	if err := cluster.Until(ctx, func(context.Context) error { _, err := s.unsealKey(); return err }); err != nil {
		return nil, err
	}

	if s.CA, err = os.ReadFile(caFile); err != nil {
		return nil, err
	}
	config := api.DefaultConfig()
	config.Address = "https://" + address
	if err := config.ConfigureTLS(&api.TLSConfig{CACertBytes: s.CA}); err != nil {
		return nil, err
	}
	if s.Client, err = api.NewClient(config); err != nil {
		return nil, err
	}
	s.SetToken(token)
	return s, s.trust(ctx, c)
}

// trust has Vault review tokens with an account of its own, as it does in a pod.
func (s *Server) trust(ctx context.Context, c *cluster.Cluster) error {
	kubeconfig, err := c.AddAdmin(ctx, "vault")
	if err != nil {
		return err
	}
	reviewer, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	if err := s.Sys().EnableAuthWithOptionsWithContext(ctx, "kubernetes", &api.EnableAuthOptions{Type: "kubernetes"}); err != nil {
		return err
	}
	_, err = s.Logical().WriteWithContext(ctx, "auth/kubernetes/config", map[string]any{
		"kubernetes_host": reviewer.Host, "kubernetes_ca_cert": string(reviewer.CAData), "token_reviewer_jwt": reviewer.BearerToken, "disable_local_ca_jwt": true,
	})
	return err
}

// Unseal undoes Sys().Seal.
func (s *Server) Unseal(ctx context.Context) error {
	key, err := s.unsealKey()
	if err == nil {
		_, err = s.Sys().UnsealWithContext(ctx, key)
	}
	return err
}

var unsealKeyLine = regexp.MustCompile(`Unseal Key: (\S+)\n`)

func (s *Server) unsealKey() (string, error) {
	log := s.process.Log()
	if match := unsealKeyLine.FindStringSubmatch(log); match != nil {
		return match[1], nil
	}
	return "", fmt.Errorf("vault has not started: %s", log)
}
