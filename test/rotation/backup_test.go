package rotation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
)

// It runs alone, because other tests count the pods in certlatch's namespace.
func TestTheBackupJobRunsFromTheImage(t *testing.T) {
	ns, key := gatedAlone(t), must.Get(age.GenerateX25519Identity())
	system := NamespaceNamed(t, kube.Cluster, node.System)
	kubectl := func(stdin string, args ...string) string {
		return must.Get(kube.Kubectl(ctx, stdin, append(args, "--namespace", node.System)...))
	}
	ns.ApplySet("orders", secrets(generated))
	ns.Eventually(ns.set).Should(BeReady())

	manifests := kubectl("", "kustomize", cluster.Path("config", "backup"))
	kubectl(strings.Replace(manifests, "certlatch:unset", "certlatch:"+node.Current().Tag, 1), "apply", "--filename=-")
	kubectl("", "create", "configmap", "certlatch-backup", "--from-literal=recipients.txt="+key.Recipient().String())
	kubectl("", "create", "job", "now", "--from=cronjob/certlatch-backup")
	t.Cleanup(func() { kubectl("", "delete", "cronjob/certlatch-backup", "--cascade=foreground") })
	kubectl("", "wait", "job/now", "--for=condition=Complete", "--timeout=5m")
	ns.Expect(ns.set().Status.Export).NotTo(BeNil())

	claim := get(&corev1.PersistentVolumeClaim{ObjectMeta: system.Meta("certlatch-backup")})
	exports, dir := must.Get(filepath.Glob(filepath.Join(node.Folder(claim), "stores_*.age"))), t.TempDir()
	ns.Expect(exports).NotTo(BeEmpty())
	ns.OK(os.WriteFile(filepath.Join(dir, "key.txt"), []byte(key.String()), 0o600))
	ns.Expect(ns.RunShell(dir, `certlatch import orders -n shop -i key.txt --to-namespace default --dry-run -f "$EXPORT"`, "EXPORT="+exports[0])).
		To(ContainSubstring("orders-tls"))
}
