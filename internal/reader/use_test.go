package reader_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/reader"
)

func TestEveryWayToReadIsFound(t *testing.T) {
	g := NewWithT(t)
	var pod corev1.Pod
	g.Expect(yaml.UnmarshalStrict([]byte(`
metadata: {name: web-1, creationTimestamp: "2030-01-01T00:00:00Z"}
spec:
  initContainers:
  - {name: migrate, envFrom: [{secretRef: {name: all}}, {configMapRef: {name: settings, optional: true}}]}
  containers:
  - name: web
    env: [{name: A, value: b}, {name: URI, valueFrom: {secretKeyRef: {name: app, key: uri}}}]
    volumeMounts:
    - {name: tls, mountPath: /tls}
    - {name: tls, mountPath: /ca.crt, subPath: ca.crt}
    - {name: both, mountPath: /roots, subPath: roots/}
  volumes:
  - {name: tls, secret: {secretName: tls}}
  - {name: unmounted, configMap: {name: bundle}}
  - name: both
    projected:
      sources:
      - configMap: {name: bundle, items: [{key: ca.crt, path: roots/db.pem}]}
      - secret: {name: hidden, items: [{key: password, path: password}]}
      - configMap: {name: kube-root-ca.crt}
status:
  initContainerStatuses: [{name: migrate, state: {terminated: {startedAt: "2030-01-01T00:01:00Z"}}}]
  containerStatuses: [{name: web, state: {waiting: {}}}]`), &pod)).To(Succeed())

	created, waiting := pod.CreationTimestamp.Time, time.Time{}
	kept, reads := reader.PodOf(&pod)
	g.Expect(reads).To(BeTrue())
	g.Expect(kept.Reads).To(Equal([]reader.Read{
		{Use: reader.Use{Object: "Secret/tls", Container: "web"}, Started: waiting},
		{Use: reader.Use{Object: "Secret/tls", Keys: []string{"ca.crt"}, Fixed: "a subPath", Container: "web"}, Started: waiting},
		{Use: reader.Use{Object: "ConfigMap/bundle"}, Started: created},
		{Use: reader.Use{Object: "ConfigMap/bundle", Keys: []string{"ca.crt"}, Fixed: "a subPath", Container: "web"}, Started: waiting},
		{Use: reader.Use{Object: "Secret/all", Fixed: "envFrom", Container: "migrate"}, Started: created.Add(time.Minute)},
		{Use: reader.Use{Object: "ConfigMap/settings", Optional: true, Fixed: "envFrom", Container: "migrate"}, Started: created.Add(time.Minute)},
		{Use: reader.Use{Object: "Secret/app", Keys: []string{"uri"}, Fixed: "a variable", Container: "web"}, Started: waiting},
	}))

	pod.Status.Phase = corev1.PodSucceeded
	_, reads = reader.PodOf(&pod)
	g.Expect(reads).To(BeFalse())
}
