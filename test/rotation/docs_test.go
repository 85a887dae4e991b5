package rotation

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// blocks returns the runbook's blocks in a language, which a list may have indented.
func blocks(language string) (found []string) {
	for _, match := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```").FindAllStringSubmatch(readFile("docs", "guides/rotate.md"), -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheRunbookWorks(t *testing.T) {
	ns, dir, manifests, commands := gated(t), t.TempDir(), blocks("yaml"), blocks("sh")
	ns.Expect(manifests).To(HaveLen(2))
	ns.Expect(commands).To(HaveLen(6))
	renew, start, export, approve, finish, explain := commands[0], commands[1], commands[2], commands[3], commands[4], commands[5]
	run := func(commands string) string {
		t.Helper()
		shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", strings.NewReplacer("shop", ns.name, "=2h", "=5m").Replace(commands))
		shell.Dir, shell.Env = dir, append(os.Environ(), "KUBECONFIG="+kube.Kubeconfig, "KUBECACHEDIR="+kube.Dir,
			fmt.Sprintf("PATH=%s:%s:%s", cluster.Path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")))
		output, err := shell.CombinedOutput()
		ns.Expect(err).NotTo(HaveOccurred(), string(output))
		return string(output)
	}

	m := ns.runMembers("orders-tls")
	ns.apply(manifests[0], statefulSet(3, "orders-tls"))
	ns.awaitSettled(3)
	ns.ok(kube.Client.Create(ctx, ns.parse(manifests[1]), client.DryRunAll, client.FieldValidation("Strict")))
	old := ns.roots("orders-tls")

	run(renew)
	ns.expectRolls(1)

	run(start)
	run(export)
	ns.Expect(rootsIn(must.Get(os.ReadFile(filepath.Join(dir, "ca.crt"))))).To(And(HaveLen(2), ConsistOf(ns.roots("orders-tls"))))
	ns.Expect(run(explain)).To(ContainSubstring("to spec.overrides"))
	run(approve)
	ns.Expect(run(finish)).To(ContainSubstring("orders-tls"))
	ns.Expect(ns.Restarts()).To(HaveEach(1 + 3))
	ns.expectOneNewRoot(old, "orders-tls")
	ns.expectAllToHave(m, "orders-tls")
}
