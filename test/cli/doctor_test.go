package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	eventsSet = "database: {kind: ScyllaCluster, name: events}"
	stockSet  = "database: {kind: K8ssandraCluster, name: stock}, unlisted: Generate"
)

func labelWithNoGate(n namespace) {
	n.AddLabel(v1alpha1.GateLabel, v1alpha1.GateEnforce)
	n.Apply(shared("scylla"), SecretManifest("scylla-agent-config", "scylla-manager-agent.yaml: 'auth_token: hunter2Xq81LmPz7'"))
	n.Expect(n.doctor()).To(says(0, "ScyllaCluster/events is starting. Its Secrets are fine.", "[NotInstalled]", "check that its operator is running"))
	n.Expect(n.doctor("-n", "absent")).To(says(1, "[NamespaceNotFound]"))
	n.Expect(n.doctor("absent")).To(And(says(2), HaveField("Err", ContainSubstring(`no SecretSet or database named "absent"`))))
}

func controllerAway(n namespace) {
	n.gate()
	n.Apply(shared("scylla"), SetManifest("events", eventsSet))
	n.Expect(n.doctor()).To(says(1,
		"ScyllaCluster/events (SecretSet events) is held by the gate. Its Secrets are not ready.",
		"Deployment certlatch-system/certlatch has no available pod",
		"scylla-agent-config: it does not exist yet"))
}

// The controller would have the set inherit the store of its former name, and the Secret with it.
func renamedSet(n namespace) {
	const name = "scylla-agent-config"
	config := &corev1.Secret{ObjectMeta: n.Meta(name), Data: map[string][]byte{"scylla-manager-agent.yaml": []byte("auth_token: hunter2Xq81LmPz7")}}
	store.Mark(config, "former")
	former, holder := &store.Store{Database: "ScyllaCluster.scylla.scylladb.com/events"}, &corev1.Secret{ObjectMeta: n.Meta(store.Name("former"))}
	former.Secrets = map[string]*store.Record{name: {History: ownership.Written, Data: config.Data}}
	n.OK(former.EncodeInto(holder, "former"))
	n.Create(config)
	n.Create(holder)
	n.Apply(shared("scylla"), SetManifest("events", eventsSet+", unlisted: Generate"))
	n.Expect(n.doctor()).To(And(says(1, "Its Secrets are fine.", "[ControllerNotRunning]"), omits("OwnershipConflict")))
}

func heldDatabase(n namespace) {
	n.Apply(SetManifest("events", eventsSet))
	n.await("events", "Released", "DatabaseNotFound")
	n.Expect(n.doctor()).To(And(says(1, "ScyllaCluster/events (SecretSet events) does not exist"), omits("nothing holds")))

	n.gate()
	n.Apply(shared("scylla"), shared("cassandra"))
	n.await("events", "Released", "WaitingForSecret")
	n.Expect(n.doctor()).To(says(1,
		"Namespace "+n.Name+": Faulty (WaitingForSecret, NoSecretSet)\n",
		"scylla-agent-config: it does not exist yet; ScyllaCluster/events reads it (spec.datacenter.racks[0].scyllaAgentConfig)",
		"CassandraDatacenter/dc1 is held by the gate. Its Secrets are fine.\n  error: CassandraDatacenter/dc1 is held, because no SecretSet names it"))

	var report struct {
		Verdict string
		Items   []struct {
			Database, Set, State, Secrets string
			Findings                      []struct{ Severity, Reason string }
		}
	}
	n.Expect(json.Unmarshal([]byte(n.doctor("events", "-o", "json").Out), &report)).To(Succeed())
	n.Expect(fmt.Sprint(report)).To(Equal("{Faulty [{ScyllaCluster/events events Held NotReady [{error WaitingForSecret}]}]}"))

	db := n.Apply(SetManifest("events", eventsSet+", unlisted: Generate"), shared("scylla"))
	n.await("events", "Released", "Released")
	n.PatchStatus(db, "{conditions: [{type: Available, status: 'True', reason: Up, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}]}")
	n.Expect(n.doctor("events")).To(Equal(outcome{
		Out: "Namespace " + n.Name + ": Fine\n\nScyllaCluster/events (SecretSet events) is running. Its Secrets are fine.\n",
	}))
}

func unlabelledStatefulSets(n namespace) {
	unlabelled := strings.ReplaceAll(shared("ledger"), ", certlatch.io/set: ledger", "")
	sts := n.Apply(unlabelled)
	n.Expect(n.doctor()).To(says(1, "Faulty (WaitingForSecret)", "StatefulSet/ledger is not starting. Its Secrets are not ready.", "ledger-admin: it does not exist yet"))

	// It runs, but its next pod would not start.
	Requires(n.T, n.HasControllerManager, "kube-controller-manager")
	ready := MergePatch("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}")
	n.Eventually(n.Client.Status().Patch).WithArguments(n.T.Context(), &corev1.Pod{ObjectMeta: n.Meta("ledger-0")}, ready).Should(Succeed())
	n.Eventually(n.doctor).Should(says(0, "Fine (no error, but 1 warning)", "ledger-admin: it does not exist yet"))

	secret := n.Apply(SecretManifest("ledger-admin", "password: hunter2Xq81LmPz7"))
	n.Expect(n.doctor()).To(says(0, "Fine (it has no database and no SecretSet)"))
	n.Expect(n.doctor("ledger")).To(says(0, "StatefulSet/ledger is running"))

	// An operator's StatefulSet is told of under its database.
	n.Delete(secret)
	n.Apply(shared("scylla"))
	n.Patch(sts, "spec: {template: {metadata: {labels: {scylla/cluster: events, app.kubernetes.io/name: scylla}}}}")
	n.Expect(n.doctor()).To(And(says(1, "ScyllaCluster/events"), omits("StatefulSet/ledger")))
}

// The status is that which a controller leaves, and the Deployment is out of this user's sight.
func holdWithGoodSecrets(n namespace) {
	n.gate()
	set := n.Apply(shared("scylla"), SetManifest("events", eventsSet))
	n.grant("viewer", "- {apiGroups: ['*'], resources: ['*'], verbs: [get, list]}")
	n.Eventually(n.allows).WithArguments("viewer", authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"}).Should(BeTrue())
	viewer := must.Get(n.KubeconfigFor(n.T.Context(), n.Name, "viewer"))
	for _, c := range []struct{ status, reason, want string }{
		{"False", "Releasing", "Releasing"}, {"False", "FreezeNotEnforced", "FreezeNotEnforced"}, {"True", "Released", "Held"},
	} {
		n.PatchStatus(set, fmt.Sprintf(`{observedGeneration: 1, conditions: [
			{type: Ready, status: 'True', reason: SecretsReady, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'},
			{type: Released, status: '%s', reason: %s, message: why, lastTransitionTime: '2026-01-01T00:00:00Z'}]}`, c.status, c.reason))
		n.Expect(n.doctor("--kubeconfig", viewer)).To(says(1, ": Faulty ("+c.want+")\n", "is held by the gate. Its Secrets are fine."))
	}
}

func clientConfig(context, secret string) string {
	return fmt.Sprintf("{apiVersion: config.k8ssandra.io/v1beta1, kind: ClientConfig, metadata: {name: %s}, spec: {kubeConfigSecret: {name: %s}}}", context, secret)
}

func kubeconfig(name, context string) string {
	return SecretManifest(name, fmt.Sprintf(`kubeconfig: '{clusters: [{name: c}], users: [{name: u, user: {token: hunter2}}], contexts: [{name: %s, context: {cluster: c, user: u}}]}'`, context))
}

// The words of the refusals are those of OpenShift's admission plugin.
func forbiddenEndpoints(n namespace) {
	n.gate()
	db := n.Apply(clientConfig("west", "west"), kubeconfig("west", "west"), SetManifest("stock", stockSet), shared("k8ssandra"))
	n.await("stock", "Released", "Released")
	explained := says(1, "K8ssandraCluster/stock (SecretSet stock) is not starting. Its Secrets are fine.", "lacks the permission endpoints/restricted")

	n.warn(db, "Reconcile Error", `endpoints "stock-dc2-additional-seed-service" is forbidden: endpoint address 10.128.2.14 is not allowed`)
	n.Expect(n.doctor()).To(explained)
	n.PatchStatus(db, "{error: None}")
	n.Expect(n.doctor()).To(omits("endpoints/restricted"))
	n.PatchStatus(db, `{error: 'endpointslices.discovery.k8s.io "stock-dc2-additional-seed-service-ipv4" is forbidden: endpoint address 10.128.2.14 is not allowed'}`)
	diagnosis := n.doctor()
	n.Expect(diagnosis).To(explained)

	// The printed rules grant what the plugin asks the authorizer for.
	_, rules, _ := strings.Cut(diagnosis.Out, "[EndpointsForbidden]\n")
	rules, _, _ = strings.Cut(rules, "\n\n")
	n.grant("operator", rules)
	for group, resource := range map[string]string{"": "endpoints", "discovery.k8s.io": "endpointslices"} {
		n.Eventually(n.allows).WithArguments("operator", authorizationv1.ResourceAttributes{Verb: "create", Group: group, Resource: resource, Subresource: "restricted"}).Should(BeTrue())
	}
}

func (n namespace) grant(name, rules string) {
	n.Apply(account(name),
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: "+name+"}\nrules:\n"+rules,
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s}]}`, name))
}

func (n namespace) allows(account string, what authorizationv1.ResourceAttributes) (bool, error) {
	what.Namespace = n.Name
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + n.Name + ":" + account, ResourceAttributes: &what,
	}}
	err := n.Client.Create(n.T.Context(), review)
	return review.Status.Allowed, err
}

// A broken ClientConfig counts for every K8ssandraCluster, so no other may share this stage.
func clientConfigs(n namespace) {
	operator := namespace{NewNamespace(n.T, n.Cluster)}
	n.Apply(strings.ReplaceAll(shared("k8ssandra"), "west", "north"))
	n.Expect(n.doctor()).To(says(1, "K8ssandraCluster/stock uses the context north, which no ClientConfig has"))

	defer operator.Delete(operator.Apply(clientConfig("north", "access")))
	about := "Secret " + operator.Name + "/access of ClientConfig north: "
	n.Expect(n.doctor()).To(And(says(1, about+"it does not exist"), omits("no ClientConfig has")))
	operator.Apply(SecretManifest("access", "config: hunter2"))
	n.Expect(n.doctor()).To(says(1, about+"it has no value for kubeconfig (keys found: config)"))
	operator.Apply(kubeconfig("access", "admin@north"))
	n.Expect(operator.doctor()).To(says(1, about+`kubeconfig has no context named "north"`))
	operator.Apply(kubeconfig("access", "north"))
	n.Expect(n.doctor()).To(says(0, "run doctor in the clusters north too"))
}

func fewRights(n namespace) {
	n.Apply(shared("scylla"), SetManifest("events", eventsSet))
	n.await("events", "Ready", "WaitingForSecret")
	n.grant("viewer", "- {apiGroups: [certlatch.io, scylla.scylladb.com], resources: ['*'], verbs: [list]}\n- {apiGroups: [''], resources: [pods], verbs: [create]}")
	n.Eventually(n.allows).WithArguments("viewer", authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods"}).Should(BeTrue())
	viewer := must.Get(n.KubeconfigFor(n.T.Context(), n.Name, "viewer"))

	// The set's status still tells what it waits for.
	n.Expect(n.doctor("--kubeconfig", viewer)).To(And(
		says(1, "scylla-agent-config: it does not exist yet", "could not examine Secrets", "could not examine pods", "could not examine the webhooks for a ScyllaCluster"),
		omits("GateNotEnforced"), omits("ControllerNotRunning")))

	n.Delete(n.Apply(SetManifest("events", eventsSet)))
	n.Expect(n.doctor("--kubeconfig", viewer)).To(And(says(2, ": Incomplete", "Its Secrets were not examined."), omits("does not exist"), omits("NoPods")))

	// Although it may create pods, it sends only dry runs.
	n.Eventually(n.Writes).WithArguments("viewer", n.Name).Should(ContainElement(HaveField("Response.Code", 201)))
	n.Expect(n.Writes("viewer", n.Name)).To(HaveEach(WithTransform(cluster.Request.Landed, BeFalse())))
}

func completion(n namespace) {
	n.Apply(SetManifest("events", eventsSet), SetManifest("stock", stockSet))
	complete := func(args ...string) string {
		return certlatch(n.T, "", append([]string{"__complete", args[0], "--kubeconfig", n.Kubeconfig}, args[1:]...)...).Out
	}
	n.Expect(complete("status", "-n", n.Name, "")).To(Equal("events\nstock\n:4\n"))
	n.Expect(complete("doctor", "-n", n.Name, "st")).To(Equal("stock\n:4\n"))
	n.Expect(complete("doctor", "-n", n.Name, "stock", "")).To(Equal(":4\n"))
	n.Expect(complete("doctor", "-n", "certlatch-")).To(Equal("certlatch-system\n:4\n"))
}
