package applications

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestEachKindOfReaderIsTreatedAsItAsks(t *testing.T) {
	ns := newNamespace(t)
	ns.startDatabase(secrets(certificate))
	variable := use{container: "env: [{name: CERT, valueFrom: {secretKeyRef: {name: orders-tls, key: tls.crt}}}]"}
	subPath := use{"volumeMounts: [{name: files, mountPath: /tls.crt, subPath: tls.crt}]", mountsSecret.pod}
	ns.run(
		workload("Deployment", "web", "restart", mounting("projected: {sources: [{secret: {name: orders-tls}}]}")),
		workload("DaemonSet", "agent", "restart", use{container: "envFrom: [{secretRef: {name: orders-tls}}]"}),
		workload("StatefulSet", "queue", "restart", variable),
		workload("Deployment", "proxy", "reload", mountsSecret),
		workload("Deployment", "verifier", "restart", mounting("secret: {secretName: orders-tls, items: [{key: ca.crt, path: ca.crt}]}")),
		workload("Deployment", "unrelated", "restart", use{}),
		workload("Deployment", "silent", "", mountsSecret),
		workload("Deployment", "typo", "Restart", mountsSecret),
		workload("Deployment", "pinned", "reload", subPath),
		workload("Deployment", "variable", "reload", variable),
		workload("Job", "migrate", "", mountsSecret))
	expiry := ns.Set("orders").Status.Secrets[0].Expiry

	ns.request("orders", v1alpha1.RenewAnnotation)
	ns.EventuallySet("orders").Should(And(BeReady(), HaveCondition("InUse", "False", "ReadersBehind"), HaveField("Status.Readers", ConsistOf(
		And(behind("silent", "restart it, or annotate it"), HaveField("Expiry", expiry)), behind("typo", `is "Restart"`),
		behind("pinned", "subPath", "never reloads"), behind("variable", "never reloads"), behind("migrate", "until it ends")))))
	ns.Expect(ns.restarted()).To(ConsistOf("patch deployments/web", "patch daemonsets/agent", "patch statefulsets/queue"))
	ns.Expect(ns.status("orders")).To(And(
		MatchRegexp(`Secret orders-tls +Deployment silent +- +Behind +what it had until`),
		MatchRegexp(`Secret orders-tls +DaemonSet agent +restart +Current`),
		MatchRegexp(`Secret orders-tls +Deployment proxy +reload +Current`), Not(ContainSubstring("unrelated"))))
	ns.Expect(ns.RunShell(".", "certlatch doctor -n shop || true")).To(MatchRegexp(`warning: Deployment \S+/silent is behind .*\[ReadersBehind\]`))
	ns.expectQuiet()

	for _, name := range []string{"typo", "pinned", "variable"} {
		ns.Annotate(&appsv1.Deployment{ObjectMeta: ns.Meta(name)}, v1alpha1.OnChangeAnnotation, v1alpha1.OnChangeRestart)
	}
	ns.Delete(&ns.pods("silent")[0])
	ns.PatchStatus(&ns.pods("migrate")[0], "{phase: Succeeded}")
	ns.EventuallySet("orders").Should(And(beSettled(), HaveField("Status.Readers", BeEmpty())))
	ns.Expect(ns.restarted()).To(HaveLen(3 + 3))
}

func TestPodsThatComeAndGoCauseNoWrite(t *testing.T) {
	ns := newNamespace(t)
	ns.startDatabase(secrets(certificate), bundle)
	settled := ns.expectQuiet()
	ns.run(workload("Deployment", "web", "restart", mountsSecret), workload("Deployment", "silent", "", mountsBundle))
	ns.Delete(&ns.pods("web")[0])
	ns.Consistently(ns.OwnWrites).Should(Equal(settled))
}

func TestARestartThatDoesNotEndHoldsARotation(t *testing.T) {
	ns := newNamespace(t)
	ns.startDatabase(secrets(certificate), bundle)
	ns.run(workload("Deployment", "web", "restart", mountsBundle))
	leaf, free := ns.Data("orders-tls")["tls.crt"], ns.stick("web")

	ns.request("orders", v1alpha1.RotateAnnotation)
	waiting := And(beAtStep("Trust", "Deployment "+ns.Name+"/web", "its restart began"), HaveField("Status.Rotation.OverrideToken", ""))
	ns.EventuallySet("orders").Should(waiting)
	ns.Consistently(ns.Set).WithArguments("orders").Should(waiting)
	ns.Expect(ns.Data("orders-tls")["tls.crt"]).To(Equal(leaf))

	free()
	ns.EventuallySet("orders").Should(beSettled())
	ns.Expect(ns.Data("orders-tls")["tls.crt"]).NotTo(Equal(leaf))
	// The bundle changes in the first step and in the last.
	ns.Expect(ns.restarted()).To(HaveLen(2))
}

func TestAnOverridePassesOverAReaderForOneStep(t *testing.T) {
	ns := newNamespace(t)
	ns.startDatabase(secrets(certificate))
	ns.run(workload("Deployment", "silent", "", mountsSecret))

	ns.request("orders", v1alpha1.RotateAnnotation)
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch"} {
		stopped := beStoppedAt(step, "Deployment "+ns.Name+"/silent is behind", " since ", "restart it", "annotate it", "spec.overrides")
		ns.EventuallySet("orders").Should(stopped)
		ns.Consistently(ns.Set).WithArguments("orders").Should(stopped)
		ns.override("orders")
	}
	ns.EventuallySet("orders").Should(beAtStep("Drop", "silent"))
	ns.Delete(&appsv1.Deployment{ObjectMeta: ns.Meta("silent")})
	ns.EventuallySet("orders").Should(beSettled())
}

func TestTheControllerMayRestartAWorkloadAndNothingElse(t *testing.T) {
	ns := newNamespace(t)
	controller := must.Get(cluster.Connect(must.Get(kube.KubeconfigFor(ctx, "certlatch-system", "certlatch"))))
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		object := ns.Apply(workload(kind, strings.ToLower(kind), "restart", use{}))
		patch := func(patch string) error { return controller.Patch(ctx, object, MergePatch(patch), client.DryRunAll) }
		const mark = "metadata: {annotations: {certlatch.io/restarted-at: now}}"
		ns.Expect(patch("spec: {template: {" + mark + "}}")).To(Succeed())
		for _, refused := range []string{
			"spec: {template: {" + mark + ", spec: {serviceAccountName: admin}}}",
			"spec: {template: {spec: {containers: [{name: other, image: registry.invalid/other}]}}}",
			"spec: {template: {metadata: {annotations: {example.com/other: any}}}}",
			"spec: {minReadySeconds: 7}",
			"metadata: {annotations: {example.com/other: any}}",
		} {
			ns.Expect(patch(refused)).To(MatchError(ContainSubstring("certlatch-own-patches")), "%s: %s", kind, refused)
		}
	}
}
