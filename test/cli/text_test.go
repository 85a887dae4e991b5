package cli

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// steering has an escape sequence, its 8-bit form, a change of direction and a forged line. It is
// written for JSON and YAML.
const steering = `marker\u001b[2J\u009b2J\u202e\r\nforged`

// othersTextStaysText runs with no controller, so that status has what an older one wrote.
func othersTextStaysText(n namespace) {
	n.PatchStatus(n.Apply(SetManifest("app", "secrets: [{name: app, role: password}]")), fmt.Sprintf(`{observedGeneration: 1,
  conditions: [{type: Ready, status: "False", reason: OwnershipConflict, message: "%[1]s", lastTransitionTime: "2026-01-01T00:00:00Z"}],
  secrets: [{name: app, role: password, owner: external, state: Faulty, reason: "%[1]s", message: "%[1]s"}]}`, steering))
	var message string
	n.Expect(json.Unmarshal([]byte(`"`+steering+`"`), &message)).To(Succeed())
	n.warn(n.Apply(shared("scylla")), "Failed", "operator-"+message)
	n.pod("events-east-a-0", scyllaPods, "{"+anyContainer+"}", waiting("CreateContainerConfigError", "pod-"+message))

	manifests := SetManifest("app", `"`+steering+`": unknown`)
	database := fmt.Sprintf(`{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: orders}, spec: {secrets: {users: "%s"}}}`, steering)
	for name, result := range map[string]outcome{
		"status":         n.run("status"),
		"status -o json": n.run("status", "-o", "json"),
		"doctor":         n.doctor(),
		"doctor -o json": n.doctor("-o", "json"),
		"check":          certlatch(n.T, manifests, "check", "-f", "-"),
		"check -o json":  certlatch(n.T, manifests, "check", "-f", "-", "-o", "json"),
	} {
		// certlatch() has looked for the characters themselves. jq -r would decode these.
		n.Expect(result.Out+result.Err).To(And(ContainSubstring("marker"), Not(MatchRegexp(`\nforged|marker\\u001b`))), name)
	}
	n.Expect(certlatch(n.T, database, "init", "-f", "-")).To(omits("\nforged"))
}
