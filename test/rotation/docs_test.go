package rotation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestTheRunbookWorks(t *testing.T) {
	ns, dir, manifests, commands := gated(t), t.TempDir(), CodeBlocks("yaml", "docs/guides/rotate.md"), CodeBlocks("sh", "docs/guides/rotate.md")
	ns.Expect(manifests).To(HaveLen(2))
	ns.Expect(commands).To(HaveLen(6))
	renew, start, export, approve, finish, explain := commands[0], commands[1], commands[2], commands[3], commands[4], commands[5]
	run := func(commands string) string { return ns.RunShell(dir, strings.ReplaceAll(commands, "=2h", "=5m")) }

	m := ns.runMembers("orders-tls")
	ns.Apply(manifests[0], statefulSet(3, "orders-tls"))
	ns.awaitSettled(3)
	ns.OK(ns.DryRun(ns.Parse(manifests[1])[0], client.FieldValidation("Strict")))
	old := ns.roots("orders-tls")

	run(renew)
	ns.expectRolls(1)

	run(start)
	run(export)
	ns.Expect(rootsIn(must.Get(os.ReadFile(filepath.Join(dir, "ca.crt"))))).To(And(HaveLen(2), ConsistOf(ns.roots("orders-tls"))))
	ns.Expect(run(explain)).To(ContainSubstring("to spec.overrides"))
	run(approve)
	ns.Expect(run(finish)).To(ContainSubstring("orders-tls"))
	ns.Expect(ns.restarts()).To(HaveEach(1 + 3))
	ns.expectOneNewRoot(old, "orders-tls")
	ns.expectAllToHave(m, "orders-tls")
}
