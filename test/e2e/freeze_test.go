package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("The freeze", Label("gate", "percona"), func() {
	const (
		inPlace = generateAll + ", secrets: [{name: orders-ssl, role: ssl, waive: [{check: DNSNames}]}]"
		through = generateAll + ", secrets: [{name: orders-ssl, role: ssl, waive: [{check: DNSNames}], from: {name: issued}}]"
	)
	root := testpki.Root("company")
	certificate := func() data { return root.Leaf("db", testpki.Organization("Example")).Data(root) }
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	bootstrap := func(secret, spec string) *v1alpha1.FreezeStatus {
		GinkgoHelper()
		ns.putSecret(secret, certificate())
		ns.startOrders(spec)
		freeze := ns.Set("orders").Status.Freeze
		Expect(freeze).NotTo(BeNil())
		return freeze
	}
	// fromGit is one commit's version of the certificate's Secret.
	fromGit := func(annotations string) string {
		content := certificate()
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {%s}}, stringData: {tls.crt: %q, tls.key: %q}}",
			ssl, annotations, content["tls.crt"], content["tls.key"])
	}
	repoint := func(annotations string) func() error {
		return func() error {
			patch := fmt.Sprintf(`{"metadata":{"annotations":{%s}},"spec":{"secrets":{"ssl":"another"}}}`, annotations)
			return ns.Client.Patch(ctx, percona.Database(ns.Name, "orders"), client.RawPatch(types.MergePatchType, []byte(patch)))
		}
	}

	It("refuses a new certificate and a new reference until bootstrap ends, and then lets both land", func() {
		freeze := bootstrap(ssl, inPlace)
		Expect(freeze.Until.Time).To(BeTemporally("~", time.Now().Add(30*time.Minute), time.Minute))
		until, renewed := freeze.Until.UTC().Format(time.RFC3339), certificate()
		Expect(ns.TryPutSecret(ssl, renewed)).To(beRefused("Secret orders-ssl is frozen while PerconaServerMongoDB/orders", until, freeze.OverrideToken))
		Expect(ns.TryApply(fromGit("certlatch.io/owner: external"))).To(beRefused("is frozen"))
		Expect(repoint("")()).To(beRefused("the choice of Secrets is frozen", until))

		By("leaving everything else alone")
		ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta(ssl)}, `{"metadata":{"labels":{"team":"orders"}}}`)
		ns.Patch(ns.database("orders"), `{"spec":{"imagePullPolicy":"Always"}}`)
		ns.putSecret("unrelated", certificate())
		Expect(ns.TryPutSecret("unrelated", certificate())).To(Succeed())

		ns.FinishBootstrap(percona)
		ns.putSecret(ssl, renewed)
		ns.putSecret("another", renewed)
		Eventually(repoint("")).Should(Succeed())

		By("not returning when the database is no longer ready")
		ns.kubectl("patch", "psmdb/orders", "--subresource=status", "--type=merge", `--patch={"status":{"state":"initializing"}}`)
		ns.expectQuiet()
		Expect(ns.TryPutSecret("another", certificate())).To(Succeed())
	})

	It("is seen in force before the release", func() {
		bootstrap(ssl, inPlace)
		var steps []string
		for _, write := range must.Get(ns.Writes("certlatch", ns.Name)) {
			switch {
			case write.Response.Code == 403:
				steps = append(steps, "refused")
			case write.Object.Resource == "perconaservermongodbs":
				steps = append(steps, "nudge")
			case write.Object.Name == ordersStore && write.Landed():
				steps = append(steps, "store")
			}
		}
		Expect(slices.Compact(steps)[:3]).To(Equal([]string{"store", "refused", "store"}))
	})

	It("runs out with the controller stopped", func() {
		freeze := bootstrap(ssl, inPlace+", freeze: {timeout: 45m}")
		Expect(freeze.Until.Time).To(BeTemporally("~", time.Now().Add(45*time.Minute), time.Minute))
		stopController()
		Expect(ns.TryPutSecret(ssl, certificate())).To(beRefused("is frozen"))

		// A timeout of seconds would race the bootstrap, so the deadline is brought forward instead.
		until := time.Now().Add(3 * time.Second).UTC().Truncate(time.Second)
		frozen := strings.Replace(ns.Annotations()["certlatch.io/frozen"], freeze.Until.UTC().Format(time.RFC3339), until.Format(time.RFC3339), 1)
		ns.Patch(ns.Object(), fmt.Sprintf(`{"metadata":{"annotations":{"certlatch.io/frozen":%q}}}`, frozen))
		ns.putSecret(ssl, certificate())
		Expect(time.Now()).To(BeTemporally(">=", until))
		Expect(ns.TryApply(fromGit(""))).To(Succeed())
		Expect(repoint("")()).To(Succeed())
	})

	It("yields to its own token in the same change, with the controller stopped", func() {
		token := bootstrap(ssl, inPlace).OverrideToken
		stopController()
		Expect(ns.TryApply(fromGit("certlatch.io/unfreeze: t-of-another-freeze"))).To(beRefused("is frozen"))
		Expect(ns.TryApply(fromGit("certlatch.io/unfreeze: " + token))).To(Succeed())
		Expect(repoint(fmt.Sprintf(`"certlatch.io/unfreeze":%q`, token))()).To(Succeed())
	})

	It("lets each object change once for a token that is left on it", func() {
		token := bootstrap(ssl, inPlace).OverrideToken
		awaitRetired := func(object, next string) {
			GinkgoHelper()
			Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/frozen", ContainSubstring(string(profile.ParseID(object))+"="+next)))
		}
		// A dry run, because the API server hears of the Namespace a moment late.
		tryAgain := func() error {
			secret := ns.Secret(ssl)
			secret.Data = certificate()
			return ns.Client.Update(ctx, secret, client.DryRunAll)
		}
		commit := fromGit("certlatch.io/unfreeze: " + token)
		ns.Apply(commit)
		awaitRetired(ssl, token+"-2")
		Eventually(tryAgain).Should(beRefused("is frozen", "certlatch.io/unfreeze: "+token+"-2 "))
		Expect(ns.TryApply(commit)).To(Succeed(), "git applies the same commit again")

		By("taking the annotation ahead of the change")
		ns.Annotate(ns.Secret(ssl), "certlatch.io/unfreeze", token+"-2")
		ns.expectQuiet()
		Expect(ns.TryPutSecret(ssl, certificate())).To(Succeed())
		Eventually(tryAgain).Should(beRefused(token + "-3 "))
		Expect(ns.Set("orders")).To(BeReleased())

		By("doing the same for the choice of Secrets")
		Expect(repoint(fmt.Sprintf(`"certlatch.io/unfreeze":%q`, token))()).To(Succeed())
		awaitRetired("PerconaServerMongoDB/orders", token+"-2")
		Eventually(func() error {
			return ns.Client.Patch(ctx, ns.database("orders"), MergePatch("spec: {secrets: {ssl: third}}"), client.DryRunAll)
		}).Should(beRefused("the choice of Secrets is frozen", token+"-2 "))
	})

	It("reports a Secret that is created again with other data", func() {
		token := bootstrap(ssl, inPlace).OverrideToken
		forceReplace := func(content data, annotations map[string]string) {
			secret := &corev1.Secret{ObjectMeta: ns.Meta(ssl), Data: content}
			secret.Annotations = annotations
			ns.deleteSecrets(ssl)
			ns.Create(secret)
		}
		original, unfreeze := ns.Data(ssl), map[string]string{"certlatch.io/unfreeze": token}
		forceReplace(certificate(), nil)
		ns.EventuallySet("orders").Should(waitBecause("SecretChanged", "orders-ssl: it was deleted and created again", "certlatch.io/unfreeze="+token+" "))
		forceReplace(original, nil)
		ns.EventuallySet("orders").Should(And(BeReleased(), beAllValid()))

		forceReplace(certificate(), unfreeze)
		Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/frozen", ContainSubstring(token+"-2")))
		ns.EventuallySet("orders").Should(BeReleased())
		forceReplace(certificate(), unfreeze)
		ns.EventuallySet("orders").Should(waitBecause("SecretChanged", "certlatch.io/unfreeze="+token+"-2 "))
		ns.Annotate(ns.Secret(ssl), "certlatch.io/unfreeze", token+"-2")
		ns.EventuallySet("orders").Should(BeReleased())
	})

	It("never refuses a source, and delivers it later", func() {
		token := bootstrap("issued", through).OverrideToken
		before, renewed := ns.Data(ssl), certificate()
		Expect(ns.TryPutSecret("issued", renewed)).To(Succeed())
		ns.eventuallyStatus("orders", ssl).Should(report("Ready", "Frozen", "is delivered once PerconaServerMongoDB/orders is ready"))
		Expect(ns.Data(ssl)).To(Equal(before))

		ns.ApplySet("orders", through+", overrides: [{token: "+token+"}]")
		ns.EventuallyData(ssl).Should(Equal(renewed))
		Eventually(ns.Annotations).ShouldNot(HaveKey("certlatch.io/frozen"))
	})
})

var _ = Describe("A freeze that the API server does not enforce", Label("gate"), func() {
	It("holds the database, across a restart, until it is enforced", func() {
		ns := gatedNamespace()
		ns.runSet("orders", generateAll+", secrets: [{name: app, role: password, source: Generate}]")
		exempt := func(namespaces string) {
			binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "certlatch-secrets"}}
			ns.Patch(binding, `{"spec":{"matchResources":{"namespaceSelector":{"matchExpressions":`+namespaces+`}}}}`)
		}
		exempt(fmt.Sprintf(`[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":[%q]}]`, ns.Name))
		DeferCleanup(exempt, "null")
		Expect(kube.Do(ctx, cluster.AwaitGate)).To(Succeed())

		ns.applyDatabase()
		held := HaveCondition("Released", "False", "FreezeNotEnforced", "certlatch-secrets", "spec.overrides")
		ns.EventuallySet("orders").Should(held)
		stopController()()
		before := ns.Data("app")
		ns.deleteSecrets("app")
		ns.EventuallyData("app").Should(Equal(before))
		ns.EventuallySet("orders").Should(And(BeReady(), held))
		Expect(ns.StatefulSets()).To(BeEmpty())

		exempt("null")
		ns.awaitRunning()
	})
})

var _ = Describe("A Secret that certlatch writes", Label("gate"), func() {
	var ns namespace
	BeforeEach(func() {
		ns = gatedNamespace()
		ns.runSet("orders", forOrders+", secrets: [{name: app, role: password, source: Generate}, {name: key, role: encryptionKey, source: Generate}]")
	})
	handOver := func(name string, content data) error {
		secret := ns.Secret(name)
		secret.Annotations = map[string]string{"certlatch.io/owner": "external"}
		maps.Copy(secret.Data, content)
		return ns.Client.Update(ctx, secret)
	}

	It("cannot be changed by others until it is handed over", func() {
		changed := data{"password": []byte("another")}
		Expect(ns.TryPutSecret("app", changed)).To(beRefused("Secret app is written by SecretSet orders", "certlatch.io/owner=external"))
		ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta("app")}, `{"metadata":{"labels":{"team":"orders"}}}`)
		Expect(handOver("app", changed)).To(Succeed())
		Expect(ns.TryPutSecret("app", data{"password": []byte("a third")})).To(Succeed())
	})

	It("says so if only the spec has given it up", func() {
		ns.ApplySet("orders", forOrders+", secrets: [{name: app, role: password}]")
		ns.eventuallyStatus("orders", "app").Should(report("Ready", "OwnershipConflict", "still refuses other writers"))
		Expect(handOver("app", nil)).To(Succeed())
		ns.eventuallyStatus("orders", "app").Should(report("Ready", "Valid"))
	})

	It("is handed over only unchanged if it is an encryption key", func() {
		Expect(handOver("key", operators.PerconaEncryptionKey())).To(beRefused("in a step of its own"))
		Expect(handOver("key", nil)).To(Succeed())
		Expect(ns.TryPutSecret("key", operators.PerconaEncryptionKey())).To(Succeed())
	})

	It("does not pass its protection on to a copy", func() {
		copied := &corev1.Secret{ObjectMeta: ns.Meta("copy"), Data: ns.Data("app")}
		copied.Labels = ns.Secret("app").Labels
		ns.Create(copied)
		Expect(ns.TryPutSecret("copy", data{"password": []byte("another")})).To(Succeed())
	})
})

var _ = Describe("certlatch's own patches", Label("gate"), func() {
	It("reach only its own annotations", func() {
		ns := plainNamespace()
		ns.Patch(ns.Object(), `{"metadata":{"annotations":{"team":"orders"}}}`)
		ns.Apply(ExampleFile("statefulset/statefulset"))
		ns.applyDatabase()
		asCertlatch := must.Get(cluster.Connect(must.Get(kube.KubeconfigFor(ctx, "certlatch-system", "certlatch"))))
		try := func(object client.Object, patch string) error {
			return asCertlatch.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
		}

		statefulSet := ns.probeStatefulSet(ns.database("orders"))
		statefulSet.Name = "ledger"
		ns.addVolume("disk")
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: ns.Meta("disk")}
		for _, object := range []client.Object{ns.Object(), ns.database("orders"), statefulSet, claim} {
			Expect(try(object, `{"metadata":{"annotations":{"certlatch.io/any":"value"}}}`)).To(Succeed())
			for _, metadata := range []string{`"labels":{"a":"b"}`, `"annotations":{"a":"b"}`, `"finalizers":["example.com/a"]`} {
				Expect(try(object, `{"metadata":{`+metadata+`}}`)).To(beRefused("only annotations under certlatch.io/"))
			}
		}
		Expect(try(ns.Object(), `{"metadata":{"annotations":{"team":null}}}`)).To(beRefused())
		Expect(try(ns.database("orders"), `{"spec":{"image":"another"}}`)).To(beRefused())
		Expect(try(statefulSet, `{"spec":{"replicas":0}}`)).To(beRefused())
		Expect(try(claim, `{"spec":{"volumeName":"another"}}`)).To(beRefused())
	})
})
