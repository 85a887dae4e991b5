package applications

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestEveryStatefulSetWithTheLabelIsHeldAndThenRestartsInTurn(t *testing.T) {
	ns := newNamespace(t)
	ns.Apply(member("replicas"), member("orders"))
	ns.ApplySet("orders", database, secrets(certificate, "{name: late, role: opaque}"))
	ns.EventuallySet("orders").Should(haveSecret("late", "WaitingForSecret"))
	ns.Consistently(ns.pods).WithArguments("replicas").Should(BeEmpty())

	ns.PutSecret("late", data{"any": []byte("value")})
	ns.run(member("replicas"), member("orders"), member("sentinels"))
	ns.EventuallySet("orders").Should(beSettled())
	restarted := func() (names []string) {
		for _, statefulSet := range ns.StatefulSets() {
			if len(statefulSet.Spec.Template.Annotations) > 0 {
				names = append(names, statefulSet.Name)
			}
		}
		return names
	}

	freeMain, freeReplicas := ns.stick("orders"), ns.stick("replicas")
	ns.request("orders", v1alpha1.RenewAnnotation)
	order := []string{"orders", "replicas", "sentinels"}
	for i, free := range []func(){freeMain, freeReplicas} {
		ns.Eventually(restarted).Should(Equal(order[:i+1]))
		ns.Consistently(restarted).Should(Equal(order[:i+1]))
		free()
	}
	ns.EventuallySet("orders").Should(beSettled())
	ns.Expect(restarted()).To(Equal(order))
}

func TestAMistypedNameDoesNotBindASetToTheStatefulSetsWithItsLabel(t *testing.T) {
	ns := newNamespace(t).another()
	ns.PutSecret("orders-tls", testpki.Root("company").Leaf("orders").Data())
	ns.run(member("orders"))
	const external = "{name: orders-tls, role: opaque}"
	ns.ApplySet("orders", "database: {kind: StatefulSet, name: odrers}", secrets(external, password))
	ns.EventuallySet("orders").Should(BeReady())

	ns.ApplySet("orders", database, secrets(external, password))
	ns.EventuallySet("orders").Should(BeReady())
}

func TestTheVolumeOfAnyStatefulSetWithTheLabelIsEvidenceOfData(t *testing.T) {
	ns := newNamespace(t)
	const claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	ns.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-replicas-0}, " + claim + "}")
	ns.PatchStatus(&corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta("data-replicas-0")}, "{phase: Bound}")
	reads := use{container: "envFrom: [{secretRef: {name: orders-app}}]"}
	read := strings.NewReplacer(mountsSecret.container, reads.container, mountsSecret.pod, "")
	ns.Apply(read.Replace(member("orders")),
		strings.Replace(read.Replace(member("replicas")), "template: {", "volumeClaimTemplates: [{metadata: {name: data}, "+claim+"}], template: {", 1))

	ns.ApplySet("orders", database, secrets(password))
	ns.EventuallySet("orders").Should(haveSecret("orders-app", "MaterialLost", "data-replicas-0"))
	ns.Expect(ns.Data("orders-app")).To(BeEmpty())
}

func TestSetsThatShareACASwitchOnlyOnceAllTrustItsSuccessor(t *testing.T) {
	ns := newNamespace(t)
	const issuer = "issuer: {ca: {name: shared-ca}}"
	carts := strings.NewReplacer("orders", "carts")
	ns.ApplySet("shared", secrets("{name: shared-ca, role: ca, source: Generate}"))
	ns.startDatabase(issuer, secrets(certificate))
	ns.ApplySet("carts", carts.Replace(database), issuer, carts.Replace(secrets(certificate)))
	ns.run(carts.Replace(member("orders")))
	ns.EventuallySet("carts").Should(beSettled())
	before, free := ns.Data("orders-tls"), ns.stick("carts")

	ns.request("shared", v1alpha1.RotateAnnotation)
	waiting := beAtStep("Trust", "SecretSet carts")
	ns.EventuallySet("orders").Should(And(waiting, HaveCondition("InUse", "True", "Loaded")))
	ns.Consistently(ns.Set).WithArguments("orders").Should(waiting)
	ns.Expect(ns.Data("orders-tls")["tls.crt"]).To(Equal(before["tls.crt"]))

	free()
	for _, name := range []string{"orders", "carts"} {
		ns.EventuallySet(name).Should(beSettled())
		ns.Expect(ns.Data(name + "-tls")["ca.crt"]).To(And(Equal(ns.Data("shared-ca")["tls.crt"]), Not(Equal(before["ca.crt"]))))
	}
	ns.expectQuiet()
}
