package e2e

import (
	"bytes"
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testpki"
)

var _ = Describe("delivery with from", func() {
	It("renames keys, takes trust from a ConfigMap as it arrives and changes, and repairs only its copy", func() {
		ns, root, next := plainNamespace(), testpki.Root("root"), testpki.Root("next")
		want := root.Leaf("app").Data(root)
		source := data{"cert": base64.StdEncoding.AppendEncode(nil, want["tls.crt"]), "key": bytes.ReplaceAll(want["tls.key"], []byte("\n"), []byte(`\n`))}
		ns.putSecret("issued", source)
		ns.applySet("app", `secrets: [{name: app, role: tls, from: {name: issued,
			keys: [{name: tls.crt, from: cert}, {name: tls.key, from: key}], trust: {configMap: {name: roots, key: service-ca.crt}}}}]`)
		Eventually(ns.set("app")).Should(waitBecause("WaitingForSecret", "from.trust needs ConfigMap roots"))

		roots := &corev1.ConfigMap{ObjectMeta: ns.meta("roots"), Data: map[string]string{"service-ca.crt": string(want["ca.crt"])}}
		ns.create(roots)
		Eventually(ns.data("app")).Should(Equal(want))
		Eventually(ns.events).Should(ContainElement(ContainSubstring("copied from issued, with repairs")))
		Expect(ns.secret("issued").Data).To(Equal(source))

		roots.Data["service-ca.crt"] = string(testpki.PEM(next))
		Expect(ns.Client.Update(ctx, roots)).To(Succeed())
		Eventually(ns.events).Should(ContainElement(And(HavePrefix("Warning InvalidSecret"), ContainSubstring("still delivered, and is valid until"))))
		Expect(ns.set("app")()).To(beReady())
		Expect(ns.secret("app").Data).To(Equal(want))
	})

	It("warns of a pull secret until it is linked to the ServiceAccount that the pods use", func() {
		ns := plainNamespace()
		ns.create(&corev1.Secret{ObjectMeta: ns.meta("pull"), Type: corev1.SecretTypeDockerConfigJson, StringData: map[string]string{
			corev1.DockerConfigJsonKey: `{"auths": {"registry.example.com": {"username": "robot", "password": "Jq4vN8xw"}}}`,
		}})
		ns.apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: {
			metadata: {labels: {app: db}}, spec: {serviceAccountName: db, containers: [{name: db, image: registry.example.com/db}]}}}}`)
		ns.applySet("db", "database: {kind: StatefulSet, name: db}, secrets: [{name: pull, role: pullSecret}]")
		Eventually(ns.secretStatus("db", "pull")).Should(report("Ready", "PullSecretMismatch", "not linked to their ServiceAccount db"))
		ns.create(&corev1.ServiceAccount{ObjectMeta: ns.meta("db"), ImagePullSecrets: []corev1.LocalObjectReference{{Name: "pull"}}})
		Eventually(ns.secretStatus("db", "pull")).Should(report("Ready", "Valid"))
	})
})
