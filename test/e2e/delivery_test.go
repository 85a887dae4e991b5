package e2e

import (
	"bytes"
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var _ = Describe("delivery with from", func() {
	It("renames keys, takes trust from a ConfigMap as it arrives and changes, and repairs only its copy", func() {
		ns, root, next := plainNamespace(), testpki.Root("root"), testpki.Root("next")
		want := root.Leaf("app").Data(root)
		source := data{"cert": base64.StdEncoding.AppendEncode(nil, want["tls.crt"]), "key": bytes.ReplaceAll(want["tls.key"], []byte("\n"), []byte(`\n`))}
		ns.putSecret("issued", source)
		ns.ApplySet("app", `secrets: [{name: app, role: tls, from: {name: issued,
			keys: [{name: tls.crt, from: cert}, {name: tls.key, from: key}], trust: {configMap: {name: roots, key: service-ca.crt}}}}]`)
		ns.EventuallySet("app").Should(waitBecause("WaitingForSecret", "from.trust needs ConfigMap roots"))

		roots := &corev1.ConfigMap{ObjectMeta: ns.Meta("roots"), Data: map[string]string{"service-ca.crt": string(want["ca.crt"])}}
		ns.Create(roots)
		ns.EventuallyData("app").Should(Equal(want))
		Eventually(ns.Events).Should(ContainElement(ContainSubstring("copied from issued, with repairs")))
		Expect(ns.Data("issued")).To(Equal(source))

		roots.Data["service-ca.crt"] = string(testpki.PEM(next))
		Expect(ns.Client.Update(ctx, roots)).To(Succeed())
		Eventually(ns.Events).Should(ContainElement(And(HavePrefix("Warning InvalidSecret"), ContainSubstring("still delivered, and is valid until"))))
		Expect(ns.Set("app")).To(BeReady())
		Expect(ns.Data("app")).To(Equal(want))
	})

	It("warns of a pull secret until it is linked to the ServiceAccount that the pods use", func() {
		ns := plainNamespace()
		ns.Create(&corev1.Secret{ObjectMeta: ns.Meta("pull"), Type: corev1.SecretTypeDockerConfigJson, StringData: map[string]string{
			corev1.DockerConfigJsonKey: `{"auths": {"registry.example.com": {"username": "robot", "password": "Jq4vN8xw"}}}`,
		}})
		ns.Apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: {
			metadata: {labels: {app: db}}, spec: {serviceAccountName: db, containers: [{name: db, image: registry.example.com/db}]}}}}`)
		ns.ApplySet("db", "database: {kind: StatefulSet, name: db}, secrets: [{name: pull, role: pullSecret}]")
		ns.eventuallyStatus("db", "pull").Should(report("Ready", "PullSecretMismatch", "not linked to their ServiceAccount db"))
		ns.Create(&corev1.ServiceAccount{ObjectMeta: ns.Meta("db"), ImagePullSecrets: []corev1.LocalObjectReference{{Name: "pull"}}})
		ns.eventuallyStatus("db", "pull").Should(report("Ready", "Valid"))
	})
})
