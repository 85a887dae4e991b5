package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

const queue = `apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: queue}
database: {group: example.com, version: v1, kind: Queue, resource: queues}
operator:
  serviceAccounts: [queue-operator]
  nameLabel: example.com/queue
  children: [{group: apps, version: v1, resource: statefulsets}]
status:
  ready: hasCondition(status, 'Ready')
secrets:
- role: admin
  field: spec.admin.name
  name: ${name}-admin
  keys: [{name: password}]
`

// load writes each text to a file of one folder, and returns the profiles that those add.
func load(t *testing.T, texts ...string) (added []*profile.Profile, refused error) {
	dir := t.TempDir()
	for i, text := range texts {
		must.Do(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%c.yaml", 'a'+i)), []byte(text), 0o600))
	}
	catalog := profile.Load([]string{dir})
	for _, p := range catalog.Profiles {
		if p.IsAdded {
			added = append(added, p)
		}
	}
	return added, catalog.Refused
}

func TestABrokenProfileIsRefusedWithItsLineAndStopsNoOther(t *testing.T) {
	other := strings.NewReplacer("queue", "cache", "Queue", "Cache").Replace(queue)
	for _, tc := range []struct{ old, new, want string }{
		{"io/v1", "io/v2", ":1: apiVersion: this is not a profile that this release reads"},
		{"  nameLabel", "\tnameLabel", "indent with spaces"},
		{"nameLabel", "namelabel", ":7: operator.namelabel: a profile has no such field"},
		{"  nameLabel: example.com/queue\n", "", ":5: operator.nameLabel: it is missing"},
		{"[queue-operator]", "queue-operator", ":6: operator.serviceAccounts: it must be of type array"},
		{"{name: password}", "{name: password, format: text}", ":15: secrets[0].keys[0].format: it should be one of [Text"},
		{"  name: ${name}-admin", "  name: a\n  name: b", ":15: this key is also on line 14"},

		{"(status,", "(staus,", ":10: status.ready: undeclared reference to 'staus'"},
		{"(status,", "(item,", ":10: status.ready: undeclared reference to 'item'"},
		{"hasCondition(status, 'Ready')", "name", ":10: status.ready: it gives string; make it give true or false"},
		{"hasCondition(status, 'Ready')", "${status.ready}", "leave out the ${ }"},
		{"${name}", "${name", ":14: secrets[0].name: a ${ is not closed"},
		{"${name}", "${[name]}", ":14: secrets[0].name: ${[name]} gives list(string)"},
		{"status:", "variables: [{name: spec, value: '1'}]\nstatus:", ":9: variables[0].name: the name spec is taken"},
		{"status:", "variables: [{name: a, value: b}, {name: b, value: a}]\nstatus:", "variables[0].value: undeclared reference to 'b'"},
		{"spec.admin.name", ".spec.admin[0]", ":13: secrets[0].field: it is not a path"},
		{"spec.admin.name", "spec" + strings.Repeat(".{a,b}", 100), "more than 256 alternatives"},
		{"  keys", "  derived: [{name: uri, template: '{{ .password | nope }}'}]\n  keys", ":15: secrets[0].derived[0].template:"},

		{"  keys: [{name: password}]\n", "", ":12: secrets[0]: nothing says what belongs in the Secret"},
		{"role: admin", "role: tls", ":12: secrets[0].role: every SecretSet has the role tls"},
		{"status:", "rollout: {passwords: [{roles: [admn]}]}\nstatus:", "no entry of secrets has the role admn"},
		{"status:", "rollout: {restart: {field: [metadata, name], podAnnotation: a}}\nstatus:", "it is outside the spec"},
		{"{group: apps, version: v1, resource: statefulsets}", "{version: v1, resource: secrets}", "holds no workload"},
		{"  children", "  wake: {parent: [metadata], keys: [a], value: -1}\n  children", "operator.wake.parent: it is outside the spec"},
		{"status:", "  wake: {parent: [spec], keys: [a], value: -1}\nrollout: {restart: {field: [spec, b], podAnnotation: a}}\nstatus:", "leave one out"},
		{"  keys", "  labelsRequired: true\n  keys", "secrets[0].labelsRequired: nothing says what goes wrong"},
		{"  keys", "  cachedKeys: [hash]\n  keys", "secrets[0].cachedKeys: only the operator's keys can be cached"},
		{"status:", "rollout: {reloadsWithin: soon}\nstatus:", "rollout.reloadsWithin: it should match"},
		{"[queue-operator]", "[default]", "the gate would take other programs for the operator"},
		{"group: example.com", "group: apps", "it is not the group of a custom resource"},
		{"{name: queue}", "{name: operators}", ":3: metadata.name: the gate uses that name itself"},
		{"{name: queue}", "{name: scylla}", "the built-in profile for ScyllaCluster.scylla.scylladb.com has that name"},
		{"group: example.com, version: v1, kind: Queue", "group: postgresql.cnpg.io, version: v1, kind: Cluster", "name this one cloudnative-pg"},

		// These go into the CEL of the policies.
		{"example.com/queue", `"a'] || true || ['b"`, ":7: operator.nameLabel: it should match"},
		{"[queue-operator]", `['a" + "b']`, "operator.serviceAccounts[0]: it should match"},
		{"kind: Queue", `kind: "Q'"`, "database.kind: it should match"},
		{"  children", "  ownSecrets: [\"${name + '-a'}\"]\n  children", "operator.ownSecrets[0]: it should match"},
		{"  children", "  managedBy: \"a\\n\"\n  children", "operator.managedBy: it should match"},
		{"spec.admin.name", `"spec.a'] || true"`, "it is not a path"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			g := NewWithT(t)
			added, refused := load(t, strings.Replace(queue, tc.old, tc.new, 1), other)
			g.Expect(refused).To(MatchError(And(MatchRegexp(`a\.yaml:\d+: `), ContainSubstring(tc.want))))
			g.Expect(added).To(ConsistOf(HaveField("Name", "cache")))
		})
	}
}

func TestAProfileMayBeSavedInAnyWay(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(queue, "\n", "\r\n"), "# Ours.\n---\n---\n" + queue + "---\n", strings.TrimSpace(queue),
	} {
		added, refused := load(t, text)
		NewWithT(t).Expect(refused).To(Succeed())
		NewWithT(t).Expect(needs(added[0].Read(object("Queue", "name: db", "")))).To(Equal([]string{"db-admin/password"}))
	}
}

func TestOnlyOneProfileHasAKind(t *testing.T) {
	g := NewWithT(t)
	added, refused := load(t, queue, strings.Replace(queue, "{name: queue}", "{name: again}", 1))
	g.Expect(refused).To(MatchError(MatchRegexp(`b\.yaml:3: .*a\.yaml has a profile of the same name or kind`)))
	g.Expect(added).To(HaveLen(1))

	replaced := profile.Load([]string{"builtin/scylla/profile.yaml"}).Profiles
	g.Expect(replaced).To(And(HaveLen(len(profile.BuiltIn())), ContainElement(And(HaveField("Name", "scylla"), HaveField("IsAdded", true)))))
}

func TestAnExpressionThatFailsIsAFaultOfTheResource(t *testing.T) {
	for expression, want := range map[string]string{
		"spec.missing":           `its profile fails on "spec.missing": no such key`,
		"spec.?size.default('')": "spec.size has the wrong type (number)",
		"lists.range(9999).map(a, lists.range(9999).map(b, b))[0][0]": "cost more than the limit of 1000000",
	} {
		added, _ := load(t, strings.Replace(queue, "${name}-admin", `"${`+expression+`}"`, 1))
		db := added[0].Read(object("Queue", "name: db", "spec: {size: 3}"))
		NewWithT(t).Expect(db).To(And(HaveField("Fault", MatchError(ContainSubstring(want))), HaveField("Needs", BeEmpty())))
	}
}

func TestAResourcesTextStaysTextInATemplate(t *testing.T) {
	added, _ := load(t, queue+`  derived: [{name: uri, template: "$${a}/${spec.vhost}/{{ .password }}"}]`)
	db := added[0].Read(object("Queue", "name: db", `spec: {vhost: '{{ .password }}"${name}'}`))
	uri, err := must.Get(keytemplate.Parse(db.Needs[0].Derived[0].Template)).Render(map[string][]byte{"password": []byte("p")})
	NewWithT(t).Expect(string(uri), err).To(Equal(`${a}/{{ .password }}"${name}/p`))
}
