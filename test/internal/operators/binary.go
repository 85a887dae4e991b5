package operators

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// command is how to run a real operator.
type command struct {
	// dir is its working directory.
	dir                 string
	binary, kubeconfig  string
	account, version    string
	arguments, environs []string
	// remotes are the other clusters that it may use, by the name of their context.
	remotes map[string]*cluster.Cluster
}

// startBinary gives the operator a file with its namespace, as a pod would have. The file is in a
// mount namespace of its own, which takes Linux and root. There its resolver is loopback too, or
// the node's, so that it can look up no name outside.
func (o *Operator) startBinary(ctx context.Context, c *cluster.Cluster, remotes map[string]*cluster.Cluster) {
	resolver := "nameserver 127.0.0.1\n"
	if c.HasNode {
		resolver = string(must.Get(os.ReadFile("/etc/resolv.conf")))
	} else if o != Percona {
		// CloudNativePG's webhook listens on every interface and cannot be turned off. Percona's operator listens on none.
		must.Do(cluster.RequireIsolation())
	}
	kubeconfig := must.Get(c.AddAdmin(ctx, o.Account))
	cmd := &command{
		dir: filepath.Join(c.Dir, o.Account), binary: o.setting("OPERATOR"), kubeconfig: kubeconfig,
		account: o.Account, version: o.setting("VERSION"), remotes: remotes,
	}
	must.Do(cluster.WriteFiles(cmd.dir, map[string][]byte{"resolv.conf": []byte(resolver)}))
	must.Do(o.binary(ctx, c, cmd))
	cmd.arguments = append(cmd.arguments, strings.Fields(o.setting("FLAGS"))...)
	const script = `set -e
cd "$1"
mount --bind resolv.conf /etc/resolv.conf
mount -t tmpfs none /var/run
mkdir -p /var/run/secrets/kubernetes.io/serviceaccount
printf %s "$2" > /var/run/secrets/kubernetes.io/serviceaccount/namespace
shift 2
exec "$@"`
	o.process = must.Get(c.Run(ctx, o.Account, append(cmd.environs, "KUBECONFIG="+kubeconfig, "WATCH_NAMESPACE="),
		"unshare", append([]string{"--mount", "sh", "-c", script, "sh", cmd.dir, o.Account, cmd.binary}, cmd.arguments...)...))
}

// Stop ends the real operator that was started last.
func (o *Operator) Stop() { o.process.Stop() }
