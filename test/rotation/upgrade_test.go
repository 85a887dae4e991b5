package rotation

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
)

func TestAnUpgradeDisturbsNoRunningDatabase(t *testing.T) {
	released := node.Version{Source: os.Getenv("RELEASED_SOURCE"), Tag: "released"}
	documents, rows := mongoDB{gatedAlone(t)}, postgreSQL{gatedAlone(t)}
	Requires(t, released.Source != "", "RELEASED_SOURCE")
	rows.scaleController(0)
	must.Get(kube.Kubectl(ctx, "", "delete", "--kustomize", cluster.Path("config", "default")))
	rows.OK(kube.Do(ctx, released.Build, released.Deploy))

	documents.apply(generateAll)
	rows.start("orders-issued", delivered)
	documents.awaitSettled(3)
	documentsTraffic, rowsTraffic := documents.startTraffic("orders-ssl", documents.insert), rows.startTraffic("orders-tls", rows.insert)
	before := map[*namespace]map[string]data{documents.namespace: documents.delivered(), rows.namespace: rows.delivered()}

	// A busy API server takes longer to compile the new policies than a pod takes to start. The old ones would
	// refuse the new controller's labels until then, and the suite allows no refusal in its log.
	must.Get(kube.Kubectl(ctx, "", "apply", "--kustomize", cluster.Path("config", "gate")))
	rows.OK(kube.Do(ctx, cluster.AwaitGate, node.Current().Deploy))
	rows.Eventually(controllerPods).Should(And(HaveLen(2), HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", HaveSuffix(":current")))))))
	rows.Eventually(controllerPods).Should(ContainElement(Satisfy(func(pod corev1.Pod) bool { return pod.Name == leader() })))
	for ns, secrets := range before {
		ns.AwaitQuiet(8, time.Second, time.Minute)
		ns.Expect(ns.set()).To(And(BeReleased(), beSettled()))
		ns.Expect(ns.delivered()).To(Equal(secrets))
		ns.Expect(ns.restarts()).To(HaveEach(0))
	}

	// The new version goes on from what the old one has stored. That needs the controller to itself no longer.
	t.Parallel()
	documents.request(v1alpha1.RotateAnnotation, "1")
	rows.PutSecret("orders-issued", underNewRoot())
	rows.expectRolls(3)
	rows.expectNoHarm(rowsTraffic, rows.records)
	documents.Eventually(documents.restarts).Should(HaveEach(BeNumerically(">=", 3)))
	documents.Eventually(documents.set).Should(beSettled())
	documents.expectNoHarm(documentsTraffic, documents.records)
}

// delivered returns the data of every Secret in the set's status.
func (ns *namespace) delivered() map[string]data {
	secrets := map[string]data{}
	for _, secret := range ns.set().Status.Secrets {
		secrets[secret.Name] = ns.ExistingSecret(secret.Name).Data
	}
	ns.Expect(secrets).NotTo(BeEmpty())
	return secrets
}
