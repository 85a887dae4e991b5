package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

func TestPodsThatLookForCertificatesThemselvesGetThatTimeToo(t *testing.T) {
	w := newWorld(t, "database: {kind: postgresql, name: db}, unlisted: Generate")
	w.setDatabase("tls: {secretName: server, caFile: ca.crt}")
	w.settle()
	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	ready := corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "Ready", Status: "True"}}}}
	w.pods = []corev1.Pod{ready, ready, ready}
	after := func(d time.Duration) v1alpha1.RotationStatus {
		w.settle()
		w.now = w.now.Add(d)
		return w.rotation()
	}
	after(time.Hour)

	w.request(v1alpha1.RotateAnnotation, "1")
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch"} {
		w.Expect(after(7*time.Minute - time.Second)).To(waitAt(step, "reloads its certificates in place"))
		w.Expect(after(time.Second).Step).NotTo(Equal(step))
	}
	w.Expect(w.restarts).To(BeEmpty())
}
