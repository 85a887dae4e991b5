package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/profile"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func TestScyllaWaitsForTheAgentConfigThatARackNames(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.Scylla)
	ns.Apply(s.bareDatabase(), setFor("ScyllaCluster", "orders", "unlisted: Wait"))
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "/scylla-agent-config:", "spec.datacenter.racks[0].scyllaAgentConfig"))
	ns.expectNothingMade(s)

	ns.Apply(s.generatingSet())
	ns.awaitRunning()
	var config map[string]string
	ns.OK(yaml.Unmarshal(ns.Data("scylla-agent-config")["scylla-manager-agent.yaml"], &config))
	ns.Expect(config).To(HaveKeyWithValue("auth_token", MatchRegexp(`^\w{128}$`)))
	ns.Expect(ns.Set("orders").Status.Secrets).To(HaveLen(1), "the serving certificates are the operator's own")
	if s.IsReal() {
		ns.EventuallySecret("orders-auth-token").Should(HaveField("Data", HaveKeyWithValue("auth-token.yaml", ContainSubstring(config["auth_token"]))))
	}
}

// ownedBy returns metadata with an owner that does not exist, for a dry run.
func (ns namespace) ownedBy(name, apiVersion, kind, owner string, labels map[string]string) metav1.ObjectMeta {
	meta := ns.Meta(name)
	meta.Labels, meta.OwnerReferences = labels, []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: owner, UID: "1"}}
	return meta
}

func TestScyllasStatefulSetIsHeldWhicheverKindOwnsIt(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.Apply(subjectOf(operators.Scylla).bareDatabase())
	try := func(version, kind, owner string) error {
		labels := map[string]string{"scylla/cluster": owner}
		return ns.DryRun(operators.StatefulSet(ns.ownedBy("rack", "scylla.scylladb.com/"+version, kind, owner, labels), labels), client.FieldOwner("anyone"))
	}
	ns.Expect(try("v1", "ScyllaCluster", "orders")).To(MatchError(ContainSubstring("is held")))
	ns.Eventually(try).WithArguments("v1alpha1", "ScyllaDBDatacenter", "orders").Should(MatchError(ContainSubstring("is held")))
	ns.Expect(try("v1alpha1", "ScyllaDBDatacenter", "standalone")).To(Succeed(), "no SecretSet could release it")
	ns.Expect(ns.DryRun(&corev1.Secret{ObjectMeta: ns.ownedBy("orders-local-any", "scylla.scylladb.com/v1", "ScyllaCluster", "orders", nil)}, client.FieldOwner("anyone"))).To(Succeed())
}

func TestCloudNativePGIsHeldAtOneServiceAndMistakenForNobody(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.CloudNativePG)
	// Every Secret is there and none is the operator's own, so only the Service can hold it.
	ns.Apply(s.secret(), s.database(), setFor("Cluster", "orders", "unlisted: Generate, secrets: [{name: orders-owner, role: app}, {name: late, role: opaque}]"))
	ns.Eventually(ns.WritesBy).WithArguments(s.Account, refusedAs("Cluster/orders is held")).Should(And(Not(BeEmpty()), HaveEach("create services/orders-rw")))
	ns.expectNothingMade(s)

	ns.Expect(ns.DryRun(&corev1.Secret{ObjectMeta: ns.ownedBy("orders-ca", "cluster.x-k8s.io/v1beta1", "Cluster", "orders", nil)}, client.FieldOwner("manager"))).To(Succeed())
	ns.Expect(ns.DryRun(&corev1.Secret{ObjectMeta: ns.Meta("late")}, client.FieldOwner("manager"))).To(Succeed(), "any kubebuilder project writes under that name")
	restored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "late", Labels: map[string]string{"cnpg.io/cluster": "orders"}}}
	ns.Expect(ns.DryRun(restored, client.FieldOwner("velero"))).To(Succeed())

	ns.Apply(SecretManifest("late", "a: b"))
	ns.awaitRunning()
}

func TestADatabaseThatNeedsNoSecretIsReleased(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.Scylla)
	ns.Apply(strings.Replace(s.bareDatabase(), `"scylla-agent-config"`, `""`, 1), s.generatingSet())
	ns.awaitRunning()
	ns.Expect(ns.Set("orders").Status.Secrets).To(BeEmpty())
}

func TestCloudNativePGSignsWithAGeneratedCA(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.CloudNativePG)
	ns.Apply(s.bareDatabase("certificates: {serverCASecret: our-ca, clientCASecret: our-ca}"), s.generatingSet())
	ns.awaitRunning()
	ns.Expect(string(ns.Data("our-ca")["ca.key"])).To(HavePrefix("-----BEGIN EC PRIVATE KEY"))
	ns.Expect(ns.WritesBy(s.Account, created)).To(ContainElements("create secrets/orders-server", "create secrets/orders-replication"))
	ns.Expect(ns.Annotations()).To(HaveKeyWithValue("certlatch.io/reserved", MatchRegexp(`^orders-app(:\d)?,our-ca(:\d)?$`)))
}

func TestCloudNativePGsOwnerIsTheUserOfItsSecret(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.CloudNativePG)
	ns.Apply(SecretManifest(s.external, "username: app, password: first"), s.set(), s.database())
	ns.EventuallySet("orders").Should(beHeld("InvalidSecret", `username is not "orders"`))

	// A set in an early wave cannot know the owner.
	early := gated(t)
	early.Apply(setFor("Cluster", "orders", "secrets: [{name: orders-app, role: app, source: Generate}]"))
	early.EventuallySet("orders").Should(BeReady())
	early.Apply(s.bareDatabase())
	early.awaitRunning()
	early.Expect(early.Secret("orders-app")).To(And(
		HaveField("Type", corev1.SecretTypeBasicAuth), HaveField("Data", HaveKeyWithValue("username", BeEquivalentTo("orders")))))
}

func TestASetThatListsEveryRoleIsReadyBeforeItsDatabase(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		p := profile.All()[slices.IndexFunc(profile.All(), func(p *profile.Profile) bool { return p.GroupVersionKind == s.Kind })]
		db := p.Expect(ns.Name, "orders")
		var entries []string
		for _, role := range db.Roles() {
			if need, _ := db.Role(role); !need.External {
				entries = append(entries, fmt.Sprintf("{name: my-%s, role: %s, source: Generate}", strings.ToLower(string(role)), role))
			}
		}
		ns.Apply(setFor(p.Kind, "orders", "secrets: ["+strings.Join(entries, ", ")+"]"))
		ns.EventuallySet("orders").Should(And(BeReady(), HaveField("Status.Secrets", HaveLen(len(entries)))))
	})
}

// The samples are the operators' own, and so are not in this repository.
func TestUpstreamSamples(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		if s.Upstream() == "" {
			t.Skip("UPSTREAM is not set")
		}
		ns, found := gated(t), ""
		files, err := filepath.Glob(filepath.Join(s.Upstream(), "*.yaml"))
		ns.OK(err)
		for _, file := range files {
			text, err := os.ReadFile(file)
			ns.OK(err)
			for _, manifest := range regexp.MustCompile(`(?m)^---\n`).Split(string(text), -1) {
				if !strings.Contains("\n"+manifest, "\nkind: "+s.Kind.Kind+"\n") {
					continue
				}
				// Every datacenter is to be in this cluster.
				ns.Apply(regexp.MustCompile(`(?m)^ +k8sContext: .*\n`).ReplaceAllString(manifest, ""))
				found = ns.Parse(manifest)[0].GetName()
			}
		}
		ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/held", s.Kind.GroupKind().String()+"/"+found))
		ns.expectNothingMade(s)
		ns.Apply(setFor(s.Kind.Kind, found, "unlisted: Generate"))
		ns.EventuallySet(found).Should(BeReleased())
		ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
		ns.expectQuiet()
	})
}
