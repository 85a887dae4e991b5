package profiles

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// Every profile passes the tests of this file.

func (ns namespace) awaitRunning() {
	ns.t.Helper()
	ns.Eventually(ns.set("orders")).Should(beReleased())
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
}

func (ns namespace) finishBootstrap(s subject) {
	ns.t.Helper()
	ns.Eventually(func(g Gomega) {
		g.Expect(s.Bootstrap(ctx, kube, ns.name, "orders")).To(Succeed())
		g.Expect(ns.set("orders")().Status.Freeze).To(BeNil())
		g.Expect(ns.annotations()).NotTo(HaveKey("certlatch.io/frozen"))
	}).Should(Succeed())
}

func (ns namespace) expectNothingMade(s subject) {
	ns.t.Helper()
	ns.Consistently(ns.writes(s.Account, created)).ShouldNot(ContainElement(And(Not(s.beOwnSecret()),
		MatchRegexp(" (secrets|statefulsets|jobs|persistentvolumeclaims|scylladbdatacenters|replicatedsecrets|cassandradatacenters)/"))))
}

func TestEveryOrderConverges(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		manifests := map[string]string{"database": s.database(), "set": s.set(), "secret": s.secret()}
		for _, order := range []string{
			"database,set,secret", "database,secret,set", "set,database,secret", "set,secret,database", "secret,database,set", "secret,set,database",
		} {
			t.Run(order, func(t *testing.T) {
				t.Parallel()
				ns, steps := gated(t), strings.Split(order, ",")
				ns.apply(manifests[steps[0]], manifests[steps[1]])
				switch steps[2] {
				case "database":
					// A wave of Argo CD waits for this.
					ns.Eventually(ns.set("orders")).Should(And(beReady(), beHeld("DatabaseNotFound")))
				case "secret":
					ns.Eventually(ns.set("orders")).Should(beHeld("WaitingForSecret", s.external))
					ns.expectNothingMade(s)
				case "set":
					ns.Eventually(ns.annotations).Should(HaveKeyWithValue("certlatch.io/held", s.String()))
					ns.expectNothingMade(s)
				}
				ns.apply(manifests[steps[2]])
				ns.awaitRunning()

				secretWrites := func(w cluster.Write) bool { return w.Object.Resource == "secrets" && w.Landed() }
				for _, name := range s.generated {
					ns.Expect(ns.writes("certlatch", created)()).To(ContainElement("create secrets/" + name))
				}
				ns.Expect(ns.writes("certlatch", secretWrites)()).NotTo(ContainElement(HaveSuffix("/" + s.external)))
				ns.Expect(ns.writes(s.Account, created)()).NotTo(ContainElement(And(HavePrefix("create secrets/"), Not(s.beOwnSecret()))))
			})
		}
	})
}

// The control: what the gate prevents does happen without it.
func TestWithoutTheGateTheOperatorGoesAhead(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := newNamespace(t, nil)
		ns.apply(s.bareDatabase())
		ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
		if s.makesUp() {
			ns.Eventually(ns.writes(s.Account, created)).Should(ContainElement("create secrets/" + s.needed))
		}

		// This is also how a running database meets an upgrade that first covers its kind.
		ns.ok(patch(ns.object(), fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, v1alpha1.GateLabel, v1alpha1.GateEnforce)))
		ns.Eventually(ns.annotations).Should(And(
			HaveKeyWithValue("certlatch.io/released", ContainSubstring(s.String()+"/")), Not(HaveKey("certlatch.io/held"))))
		ns.Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("/orders")), "a running database needs no nudge")
	})
}

func TestTheNudgeEndsALongWaitAndRestartsNothing(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.apply(s.bareDatabase())
		// Each refusal doubles the operator's pause, and 18 bring it to its limit of 1000 s.
		ns.Eventually(func() []string {
			ns.ok(s.Poke(ctx, kube, ns.name, "orders"))
			return ns.writes(s.Account, refusedAs(s.String()+" is held"))()
		}).Should(WithTransform(func(refusals []string) int { return len(refusals) }, BeNumerically(">", 20)))
		ns.expectNothingMade(s)

		ns.apply(s.generatingSet())
		ns.awaitRunning()
		ns.apply(s.bareDatabase())
		ns.expectQuiet()
		templates, err := json.Marshal(ns.workloads())
		ns.ok(err)
		ns.Expect(string(templates)).NotTo(ContainSubstring("certlatch"), "a pod template has something that a later nudge would change")
	})
}

// CloudNativePG makes its pods itself, and only once a Job has run.
func TestTheRestartFieldReachesThePods(t *testing.T) {
	t.Parallel()
	for _, s := range []subject{subjectOf(operators.Scylla), subjectOf(operators.Cassandra)} {
		ns := newNamespace(t, nil)
		p, err := profile.Find(v1alpha1.DatabaseReference{Kind: s.Kind.Kind})
		ns.ok(err)
		var db unstructured.Unstructured
		ns.ok(db.UnmarshalJSON([]byte(s.bareDatabase())))
		restart, err := p.Read(&db).RestartPatch("revision")
		ns.ok(err)
		restarted, err := jsonpatch.MergePatch([]byte(s.bareDatabase()), restart)
		ns.ok(err)
		ns.apply(string(restarted))
		ns.Eventually(func() ([]byte, error) { return json.Marshal(ns.workloads()) }).Should(ContainSubstring(`%q:"revision"`, p.Rollout.PodAnnotation))
	}
}

func TestAManualRelease(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.apply(s.bareDatabase())
		ns.Eventually(ns.writes(s.Account, refusedAs("is held"))).ShouldNot(BeEmpty())
		ns.ok(patch(ns.object(), fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.SkipAnnotation, s)))
		ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
	})
}

func TestTheFreezeLastsUntilBootstrapEnds(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.apply(s.secret(), s.set(), s.database())
		ns.awaitRunning()
		changed, elsewhere := strings.Replace(s.secret(), "first", "second", 1), strings.ReplaceAll(s.database(), s.external, "another")
		frozen := MatchError(ContainSubstring("is frozen while " + s.String() + " bootstraps"))
		ns.Expect(ns.tryApply(changed)).To(frozen)
		ns.Expect(ns.tryApply(elsewhere)).To(Or(frozen, MatchError(ContainSubstring("superuserSecretName"))), "the real CRD of Cassandra refuses it first")
		ns.apply(s.database(), s.secret())

		ns.finishBootstrap(s)
		ns.Eventually(ns.tryApply).WithArguments(changed).Should(Succeed())
	})
}

func TestLossAfterTheStart(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.apply(s.generatingSet(), s.bareDatabase())
		ns.awaitRunning()
		ns.finishBootstrap(s)
		original := ns.secret(s.needed)()
		for key, value := range s.labels {
			ns.Expect(original.Labels).To(HaveKeyWithValue(key, value))
		}
		ns.ok(kube.Client.Delete(ctx, original))
		ns.Eventually(ns.secret(s.needed)).Should(And(HaveField("Data", original.Data), HaveField("UID", Not(Equal(original.UID)))))

		// With the set pruned too, nobody restores it, and the operator must not draw another.
		ns.ok(kube.Client.Delete(ctx, ns.set("orders")()))
		// The controller hears of sets in order, so its answer to this one shows that it knows.
		ns.apply("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: later}, spec: {secrets: [{name: never-written, role: opaque}]}}")
		ns.Eventually(ns.set("later")).Should(haveCondition("Ready", "False", "WaitingForSecret"))
		ns.expectQuiet()
		ns.ok(kube.Client.Delete(ctx, &corev1.Secret{ObjectMeta: ns.meta(s.needed)}))
		if s.makesUp() {
			ns.Eventually(func() []string {
				ns.ok(s.Poke(ctx, kube, ns.name, "orders"))
				return ns.writes(s.Account, refusedAs("is reserved"))()
			}).Should(ContainElement("create secrets/" + s.needed))
		}
		ns.Expect(ns.secret(s.needed)().Data).To(BeEmpty())
		ns.apply(s.generatingSet())
		ns.Eventually(ns.secret(s.needed)).Should(HaveField("Data", original.Data))
	})
}

func TestWithoutItsStoreALostSecretIsReportedAndNotDrawnAgain(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.create(&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns.name, Name: "restored", Labels: s.volume},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
			},
		})
		ns.apply(s.generatingSet(), s.bareDatabase())
		ns.Eventually(ns.set("orders")).Should(beHeld("MaterialLost", s.needed, "the volume restored"))
		ns.expectNothingMade(s)
		ns.Expect(ns.secret(s.needed)().Data).To(BeEmpty())
	})
}

func TestASettledSetWritesNothingAndLeavesTheOperatorsLabels(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.apply(s.secret(), s.set(), s.database())
		ns.awaitRunning()
		ns.finishBootstrap(s)

		// An operator marks the Secrets that it watches, and each mark wakes certlatch, which keeps it in the store.
		before := ns.expectQuiet()
		for _, name := range s.generated {
			ns.ok(patch(&corev1.Secret{ObjectMeta: ns.meta(name)},
				`{"metadata":{"labels":{"cassandra.datastax.com/watched":"true"},"annotations":{"cassandra.datastax.com/watched-by":"[]"}}}`, client.FieldOwner("manager")))
		}
		marked := ns.expectQuiet()
		ns.Expect(marked[len(before):]).To(HaveEach("update secrets/orders-certlatch-store"))
		ns.Expect(len(marked) - len(before)).To(BeNumerically("<=", len(s.generated)))
		ns.ok(s.Poke(ctx, kube, ns.name, "orders"))
		ns.Expect(ns.expectQuiet()).To(Equal(marked))

		// They also outlast a write of certlatch's.
		name := s.generated[0]
		ns.ok(patch(&corev1.Secret{ObjectMeta: ns.meta(name)}, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1alpha1.SetLabel)))
		ns.Eventually(ns.secret(name)).Should(And(
			HaveField("Labels", And(HaveKey(v1alpha1.SetLabel), HaveKey("cassandra.datastax.com/watched"))),
			HaveField("Annotations", HaveKey("cassandra.datastax.com/watched-by"))))
	})
}
