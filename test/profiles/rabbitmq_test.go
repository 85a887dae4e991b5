package profiles

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	rabbitUser, rabbitCookie = "orders-default-user", "orders-erlang-cookie"
	withTLSAndMQTT           = "tls: {secretName: orders-tls}, rabbitmq: {additionalPlugins: [rabbitmq_mqtt]}"
	ownRabbitUser            = `username: admin, password: first, default_user.conf: "default_user = admin\ndefault_pass = first\n"`
)

var rabbit = subject{
	Operator: operators.RabbitMQ, folder: "rabbitmq",
	external: "orders-admin", data: `default_user.conf: "default_user = admin\ndefault_pass = first\n"`,
	generated: []string{"orders-tls"},
	bare:      "secretBackend: null, tls: null", needed: rabbitUser, madeUp: true, added: []string{"port", "connection_string"},
	labels: map[string]string{"app.kubernetes.io/part-of": "rabbitmq"},
	volume: map[string]string{"app.kubernetes.io/name": "orders", "app.kubernetes.io/part-of": "rabbitmq"},
}

// start applies manifests, and waits until the database has bootstrapped.
func (s subject) start(t *testing.T, manifests ...string) namespace {
	ns := gated(t)
	ns.Apply(manifests...)
	ns.awaitRunning()
	ns.FinishBootstrap(s.Operator)
	return ns
}

// expectStatefulSetBack shows that an operator gets past its Secrets, by deleting what it makes after them.
func (ns namespace) expectStatefulSetBack() {
	ns.T.Helper()
	before := ns.StatefulSets()[0]
	ns.Delete(&before)
	ns.Eventually(ns.StatefulSets).Should(ConsistOf(HaveField("UID", Not(Equal(before.UID)))), "the operator has stopped")
}

// rabbitKeys returns the default user's Secret, less what differs between two clusters.
func (ns namespace) rabbitKeys() map[string]string {
	data, keys := ns.Data(rabbitUser), map[string]string{}
	same := strings.NewReplacer(ns.Name, "NAMESPACE", string(data["username"]), "USER", string(data["password"]), "PASSWORD")
	for key, value := range data {
		keys[key] = same.Replace(string(value))
	}
	return keys
}

// expectRabbitTruce wants both of the operator's Secrets in its hands, and neither side to write them at its next pass.
func (ns namespace) expectRabbitTruce() {
	ns.T.Helper()
	for _, name := range []string{rabbitUser, rabbitCookie} {
		ns.EventuallySecret(name).Should(HaveField("OwnerReferences", HaveLen(1)))
	}
	ns.expectQuiet()
	user, cookie := ns.Secret(rabbitUser), ns.Secret(rabbitCookie)
	ns.expectStatefulSetBack()
	ns.expectQuiet()
	ns.Expect([]*corev1.Secret{ns.Secret(rabbitUser), ns.Secret(rabbitCookie)}).To(HaveExactElements(user, cookie))
	ns.Expect(ns.Set("orders").Status.Secrets).To(HaveEach(HaveField("Reason", "Valid")))
}

func TestApplicationsFindWhatRabbitMQsOperatorWouldHaveWritten(t *testing.T) {
	t.Parallel()
	without := ungated(t)
	without.Apply(rabbit.bareDatabase())
	without.Eventually(without.rabbitKeys).Should(HaveLen(8))

	ns := rabbit.start(t, rabbit.generatingSet(), rabbit.bareDatabase())
	ns.Expect(ns.rabbitKeys()).To(Equal(without.rabbitKeys()))
	ns.Expect(ns.Data(rabbitCookie)).To(And(HaveLen(len(without.Data(rabbitCookie))), HaveKey(".erlang.cookie")))
	ns.Expect(ns.WritesBy("certlatch", created)).To(ContainElements("create secrets/"+rabbitUser, "create secrets/"+rabbitCookie))

	// The operator's keys follow the spec, in both directions.
	plain := ns.rabbitKeys()
	ns.Apply(rabbit.bareDatabase(withTLSAndMQTT))
	ns.EventuallyData("orders-tls").ShouldNot(BeEmpty())
	without.PutSecret("orders-tls", ns.Data("orders-tls"))
	without.Apply(rabbit.bareDatabase(withTLSAndMQTT))
	without.Eventually(without.rabbitKeys).Should(HaveKeyWithValue("mqtt-port", "8883"))
	ns.Eventually(ns.rabbitKeys).Should(Equal(without.rabbitKeys()))
	ns.Apply(rabbit.bareDatabase())
	ns.Eventually(ns.rabbitKeys).Should(Equal(plain))

	whole := ns.Secret(rabbitUser)
	ns.Delete(whole)
	ns.EventuallyData(rabbitUser).Should(Equal(whole.Data))
	ns.expectRabbitTruce()
}

func TestSecretsThatRabbitMQsOperatorHasTakenOverStayTheSets(t *testing.T) {
	t.Parallel()
	ns := rabbit.start(t, rabbit.generatingSet(), rabbit.bareDatabase())
	// The operator copies this to both Secrets, where it would pass for the mark of another writer.
	const tracking = "argocd.argoproj.io/tracking-id"
	ns.Annotate(rabbit.Database(ns.Name, "orders"), tracking, "orders")
	ns.EventuallySecret(rabbitUser).Should(And(HaveField("Annotations", HaveKey(tracking)), HaveField("Labels", Not(HaveKey(v1alpha1.SetLabel)))))
	ns.Expect(ns.TryApply(SecretManifest(rabbitUser, "password: second"))).To(MatchError(ContainSubstring("is written by SecretSet orders")))

	cookie := ns.Data(rabbitCookie)
	ns.Delete(ns.Secret("orders-certlatch-store"))
	ns.Eventually(ns.Events).Should(ContainElement(ContainSubstring("StoreRebuilt")))
	ns.expectQuiet()
	ns.Delete(ns.Secret(rabbitCookie))
	ns.EventuallyData(rabbitCookie).Should(Equal(cookie))
	// The new store must not have taken the operator's keys along.
	ns.Apply(rabbit.bareDatabase(withTLSAndMQTT))
	ns.EventuallyData(rabbitUser).Should(HaveKeyWithValue("port", BeEquivalentTo("5671")))
	ns.expectRabbitTruce()

	ns.Apply(setFor(rabbit.Kind.Kind, "orders", "unlisted: Generate, secrets: [{name: "+rabbitUser+", role: defaultUser, source: Generate, metadata: {labels: {team: a}}}]"))
	ns.EventuallySet("orders").Should(HaveField("Status.Secrets", ContainElement(HaveField("Message", ContainSubstring("the operator replaces its labels")))))
	ns.expectQuiet()
}

func TestRabbitMQsOwnSecretsCanBeAdopted(t *testing.T) {
	t.Parallel()
	ns := ungated(t)
	ns.Apply(rabbit.bareDatabase())
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
	password := ns.Data(rabbitUser)["password"]
	for _, name := range []string{rabbitUser, rabbitCookie} {
		ns.Annotate(ns.Secret(name), v1alpha1.OwnerAnnotation, string(v1alpha1.OwnerCertlatch))
	}
	ns.Apply(rabbit.generatingSet())
	ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveEach(HaveField("Owner", v1alpha1.OwnerCertlatch)))))
	ns.Apply(rabbit.bareDatabase(withTLSAndMQTT))
	ns.EventuallyData(rabbitUser).Should(And(HaveKeyWithValue("port", BeEquivalentTo("5671")), HaveKeyWithValue("password", password)))
	ns.expectRabbitTruce()
}

func TestRabbitMQStartsOnAUserFromElsewhere(t *testing.T) {
	t.Parallel()
	entry := func(fields string) string {
		return setFor(rabbit.Kind.Kind, "orders", fmt.Sprintf("unlisted: Generate, secrets: [{name: %s, role: defaultUser, %s}]", rabbitUser, fields))
	}
	configured := rabbit.bareDatabase(`rabbitmq: {additionalConfig: "default_user = admin # ours\ndefault_user_tags.administrator = true\ndefault_pass=first\n"}`)
	for name, manifests := range map[string][]string{
		"in place":      {SecretManifest(rabbitUser, ownRabbitUser), rabbit.bareDatabase(), entry("source: External")},
		"from a source": {SecretManifest("issued", "username: admin, password: first, port: '1'"), rabbit.bareDatabase(), entry("from: {name: issued}")},
		"in its spec":   {configured, rabbit.generatingSet()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := rabbit.start(t, manifests...)
			ns.Expect(ns.Data(rabbitUser)).To(And(
				HaveKeyWithValue("default_user.conf", BeEquivalentTo("default_user = admin\ndefault_pass = first\n")),
				HaveKeyWithValue("connection_string", MatchRegexp("^amqp://admin:first@.*:5672/$"))))
			ns.expectRabbitTruce()
		})
	}
}

// The server keeps its first user, whichever Secret the cluster comes to name.
func TestRabbitMQsUserFollowsItToTheDefaultName(t *testing.T) {
	t.Parallel()
	ns := rabbit.start(t, rabbit.generatingSet(), rabbit.bareDatabase("secretBackend: {externalSecret: {name: first}}"))
	file := ns.Data("first")["default_user.conf"]
	ns.Apply(rabbit.bareDatabase(`secretBackend: {externalSecret: {name: ""}}`))
	ns.EventuallyData(rabbitUser).Should(And(HaveKeyWithValue("default_user.conf", file), HaveKey("connection_string")))
	ns.expectRabbitTruce()
}

// Its labels are Kubernetes' recommended ones, and its field manager is that of many operators.
func TestOthersAreNotTakenForRabbitMQsOperator(t *testing.T) {
	t.Parallel()
	ns, named := gated(t), map[string]string{"app.kubernetes.io/name": "orders"}
	ns.Apply(rabbit.set(), rabbit.database())
	ns.awaitReserved(rabbit.external)
	meta := metav1.ObjectMeta{Namespace: ns.Name, Name: "application", Labels: named}
	ns.Create(operators.StatefulSet(meta, named), client.FieldOwner("manager"))
	ns.expectQuiet()
	ns.Expect(ns.Set("orders")).To(beHeld("WaitingForSecret", rabbit.external))

	meta.Name = rabbit.external
	ns.Create(&corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"default_user.conf": "default_pass = first"}}, client.FieldOwner("manager"))
	ns.EventuallySet("orders").Should(BeReleased())
}
