// Package vault runs a real Vault server on loopback, in memory and over TLS.
package vault

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hashicorp/vault/api"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Server is a Vault, with Kubernetes auth for the cluster at its usual mount.
type Server struct {
	// Client has the root token.
	*api.Client
	// CA is the PEM of the CA that issued the server's own certificate.
	CA []byte
	// Env lets the vault command reach the server with the root token.
	Env []string

	process *cluster.Process
}

// Start is the step that runs the vault on the PATH.
func (s *Server) Start(ctx context.Context, c *cluster.Cluster) {
	dir := must.Get(os.MkdirTemp(c.Dir, "vault-"))
	address, token, caFile := "127.0.0.1:"+must.Get(cluster.FreePort(ctx)), rand.Text(), filepath.Join(dir, "vault-ca.pem")
	// One of Vault's libraries starts a D-Bus daemon unless it is told of one.
	s.Env = []string{"HOME=" + dir, "DBUS_SESSION_BUS_ADDRESS=/dev/null", "VAULT_ADDR=https://" + address, "VAULT_CACERT=" + caFile, "VAULT_TOKEN=" + token}
	s.process = must.Get(c.Run(ctx, "vault", s.Env[:2], "vault", "server", "-dev-tls", "-dev-tls-cert-dir="+dir,
		"-dev-listen-address="+address, "-dev-root-token-id="+token, "-dev-no-store-token"))
	must.Do(cluster.Until(ctx, func(context.Context) error { _, err := s.unsealKey(); return err }))

	s.CA = must.Get(os.ReadFile(caFile))
	config := api.DefaultConfig()
	config.Address = "https://" + address
	must.Do(config.ConfigureTLS(&api.TLSConfig{CACertBytes: s.CA}))
	s.Client = must.Get(api.NewClient(config))
	s.SetToken(token)

	// Vault reviews tokens with an account of its own, as it does in a pod.
	reviewer := must.Get(clientcmd.BuildConfigFromFlags("", must.Get(c.AddAdmin(ctx, "vault"))))
	must.Do(s.Sys().EnableAuthWithOptionsWithContext(ctx, "kubernetes", &api.EnableAuthOptions{Type: "kubernetes"}))
	must.Get(s.Logical().WriteWithContext(ctx, "auth/kubernetes/config", map[string]any{
		"kubernetes_host": reviewer.Host, "kubernetes_ca_cert": string(reviewer.CAData), "token_reviewer_jwt": reviewer.BearerToken, "disable_local_ca_jwt": true,
	}))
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
