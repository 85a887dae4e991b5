package profiles

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// Every profile passes the tests of this file.

func (ns namespace) awaitRunning() {
	ns.T.Helper()
	ns.EventuallySet("orders").Should(BeReleased())
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
}

func (ns namespace) expectNothingMade(s subject) {
	ns.T.Helper()
	ns.Consistently(ns.WritesBy).WithArguments(s.Account, created).ShouldNot(ContainElement(And(Not(s.beOwnSecret()),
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
				ns.Apply(manifests[steps[0]], manifests[steps[1]])
				switch steps[2] {
				case "database":
					// A wave of Argo CD waits for this.
					ns.EventuallySet("orders").Should(And(BeReady(), beHeld("DatabaseNotFound")))
				case "secret":
					ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", s.external))
					ns.expectNothingMade(s)
				case "set":
					ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/held", s.id()))
					ns.expectNothingMade(s)
				}
				ns.Apply(manifests[steps[2]])
				ns.awaitRunning()

				secretWrites := func(w cluster.Request) bool { return w.Object.Resource == "secrets" && w.Landed() }
				for _, name := range s.generated {
					ns.Expect(ns.WritesBy("certlatch", created)).To(ContainElement("create secrets/" + name))
				}
				ns.Expect(ns.WritesBy("certlatch", secretWrites)).NotTo(ContainElement(HaveSuffix("/" + s.external)))
				ns.Expect(ns.WritesBy(s.Account, created)).NotTo(ContainElement(And(ContainSubstring(" secrets/"), Not(s.beOwnSecret()))))
			})
		}
	})
}

func TestASetGatesItsDatabaseWithoutTheLabel(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := ungated(t)
		ns.Apply(s.set())
		ns.EventuallySet("orders").Should(beHeld("DatabaseNotFound"))
		ns.Apply(s.database())
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", s.external))
		ns.expectNothingMade(s)
		ns.Apply(s.secret())
		ns.awaitRunning()
	})
}

// The control: what the gate prevents does happen without it.
func TestWithoutTheGateTheOperatorGoesAhead(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := ungated(t)
		ns.Apply(s.bareDatabase())
		ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
		if s.makesUp() {
			ns.Eventually(ns.WritesBy).WithArguments(s.Account, created).Should(ContainElement(HaveSuffix(" secrets/" + s.needed)))
		}

		// This is also how a running database meets an upgrade that first covers its kind.
		ns.AddLabel(v1alpha1.GateLabel, v1alpha1.GateEnforce)
		ns.Eventually(ns.Annotations).Should(And(
			HaveKeyWithValue("certlatch.io/released", ContainSubstring(s.id()+"/")), Not(HaveKey("certlatch.io/held"))))
		ns.Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("/orders")), "a running database needs no nudge")
	})
}

func TestTheNudgeEndsALongWaitAndRestartsNothing(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Apply(s.bareDatabase())
		// Each refusal doubles the operator's pause, and 18 bring it to its limit of 1000 s.
		ns.Eventually(func() []string {
			ns.OK(s.Poke(ctx, kube, ns.Name, "orders"))
			return ns.WritesBy(s.Account, refusedAs(s.String()+" is held"))
		}).Should(WithTransform(func(refusals []string) int { return len(refusals) }, BeNumerically(">", 20)))
		ns.expectNothingMade(s)

		ns.Apply(s.generatingSet())
		ns.awaitRunning()
		ns.Apply(s.bareDatabase())
		ns.expectQuiet()
		templates, err := json.Marshal(ns.workloads())
		ns.OK(err)
		ns.Expect(string(templates)).NotTo(ContainSubstring("certlatch"), "a pod template has something that a later nudge would change")
	})
}

// CloudNativePG makes its pods itself, and only once a Job has run.
func TestTheRestartFieldReachesThePods(t *testing.T) {
	t.Parallel()
	for _, s := range []subject{subjectOf(operators.Scylla), subjectOf(operators.Cassandra)} {
		ns := ungated(t)
		p := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: s.Kind.Kind}))
		restart := must.Get(p.Read(ParseObjects(s.bareDatabase())[0]).RestartPatch("revision"))
		ns.Apply(string(must.Get(jsonpatch.MergePatch([]byte(s.bareDatabase()), restart))))
		ns.Eventually(func() ([]byte, error) { return json.Marshal(ns.workloads()) }).Should(ContainSubstring(`%q:"revision"`, p.Rollout.PodAnnotation))
	}
}

func TestAManualRelease(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Apply(s.bareDatabase())
		ns.Eventually(ns.WritesBy).WithArguments(s.Account, refusedAs("is held")).ShouldNot(BeEmpty())
		ns.Annotate(ns.Object(), v1alpha1.SkipAnnotation, s.String())
		ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
	})
}

func TestTheFreezeLastsUntilBootstrapEnds(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Apply(s.secret(), s.set(), s.database())
		ns.awaitRunning()
		changed, elsewhere := strings.Replace(s.secret(), "first", "second", 1), strings.ReplaceAll(s.database(), cmp.Or(s.reference, s.external), "another")
		frozen := MatchError(ContainSubstring("is frozen while " + s.String() + " bootstraps"))
		if s.delivered != "" {
			// A source may change at any time, and certlatch holds the change back.
			ns.Apply(changed)
			ns.EventuallySet("orders").Should(HaveField("Status.Secrets", ContainElement(HaveField("Message", ContainSubstring("the change in its source")))))
			changed = SecretManifest(s.delivered, "other: key")
		}
		ns.Expect(ns.TryApply(changed)).To(frozen)
		ns.Expect(ns.TryApply(elsewhere)).To(Or(frozen, MatchError(ContainSubstring("superuserSecretName"))), "the real CRD of Cassandra refuses it first")
		ns.Apply(s.database(), s.secret())

		ns.FinishBootstrap(s.Operator)
		ns.Eventually(ns.TryApply).WithArguments(changed).Should(Succeed())
	})
}

func TestLossAfterTheStart(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Apply(s.generatingSet(), s.bareDatabase())
		ns.awaitRunning()
		ns.FinishBootstrap(s.Operator)
		original := ns.Secret(s.needed)
		for key, value := range s.labels {
			ns.Expect(original.Labels).To(HaveKeyWithValue(key, value))
		}
		ns.Delete(original)
		ns.EventuallySecret(s.needed).Should(And(s.haveSameValues(original), HaveField("UID", Not(Equal(original.UID)))))

		// With the set pruned too, nobody restores it, and the operator must not generate another.
		ns.Delete(ns.Set("orders"))
		// The controller hears of sets in order, so its answer to this one shows that it knows.
		ns.Apply("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: later}, spec: {secrets: [{name: never-written, role: opaque}]}}")
		ns.EventuallySet("later").Should(HaveCondition("Ready", "False", "WaitingForSecret"))
		ns.expectQuiet()
		ns.Delete(&corev1.Secret{ObjectMeta: ns.Meta(s.needed)})
		if s.Operator == operators.Zalando {
			// Its create is refused only once certlatch has seen that the Secret is missing.
			ns.Eventually(func() error {
				return ns.DryRun(&corev1.Secret{ObjectMeta: ns.Meta(s.needed)}, client.FieldOwner("postgres-operator"))
			}).Should(MatchError(ContainSubstring("is reserved")))
		}
		if s.makesUp() {
			ns.Eventually(func() []string {
				ns.OK(s.Poke(ctx, kube, ns.Name, "orders"))
				return ns.WritesBy(s.Account, refusedAs("is reserved"))
			}).Should(ContainElement(HaveSuffix(" secrets/" + s.needed)))
		}
		ns.Expect(ns.Data(s.needed)).To(BeEmpty())
		ns.Apply(s.generatingSet())
		ns.EventuallySecret(s.needed).Should(s.haveSameValues(original))
	})
}

func TestWithoutItsStoreALostSecretIsReportedAndNotGeneratedAgain(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Create(operators.Volume(metav1.ObjectMeta{Namespace: ns.Name, Name: "restored", Labels: s.volume}))
		ns.Apply(s.generatingSet(), s.bareDatabase())
		ns.EventuallySet("orders").Should(beHeld("MaterialLost", s.needed, "the volume restored"))
		ns.expectNothingMade(s)
		ns.Expect(ns.Data(s.needed)).To(BeEmpty())
	})
}

func TestASettledSetWritesNothingAndLeavesTheOperatorsLabels(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := gated(t)
		ns.Apply(s.secret(), s.set(), s.database())
		ns.awaitRunning()
		ns.FinishBootstrap(s.Operator)

		// An operator marks the Secrets that it watches, and each mark wakes certlatch, which keeps it in the store.
		before := ns.expectQuiet()
		for _, name := range s.generated {
			ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta(name)},
				`{"metadata":{"labels":{"cassandra.datastax.com/watched":"true"},"annotations":{"cassandra.datastax.com/watched-by":"[]"}}}`, client.FieldOwner("manager"))
		}
		ns.Eventually(ns.OwnWrites).ShouldNot(Equal(before))
		marked := ns.expectQuiet()
		ns.Expect(marked[len(before):]).To(HaveEach("update secrets/orders-certlatch-store"))
		ns.Expect(len(marked) - len(before)).To(BeNumerically("<=", len(s.generated)))
		ns.OK(s.Poke(ctx, kube, ns.Name, "orders"))
		ns.Expect(ns.expectQuiet()).To(Equal(marked))

		// They also outlast a write of certlatch's.
		name := s.generated[0]
		ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta(name)}, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1alpha1.SetLabel))
		ns.EventuallySecret(name).Should(And(
			HaveField("Labels", And(HaveKey(v1alpha1.SetLabel), HaveKey("cassandra.datastax.com/watched"))),
			HaveField("Annotations", HaveKey("cassandra.datastax.com/watched-by"))))
	})
}
