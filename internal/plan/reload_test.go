package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

func TestPodsThatReloadAreNotRestartedAndGetTimeForEachStep(t *testing.T) {
	w := newWorld(t, forPostgres)
	w.setDatabase(ownServerCert)
	w.settle()
	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	ready := []corev1.PodCondition{{Type: "Ready", Status: "True"}}
	w.pods = []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "db-1"}}, {}, {}}
	for i := range w.pods {
		w.pods[i].Status.Conditions = ready
	}
	after := func(d time.Duration) v1alpha1.RotationStatus {
		w.settle()
		w.now = w.now.Add(d)
		return w.rotation()
	}
	tellPooler := func() {
		w.poolers = []profile.Pooler{{Name: "pool", Versions: map[string]string{"ca": w.secrets["ca"].ResourceVersion, "server": w.secrets["server"].ResourceVersion}}}
	}
	notice := func() {
		w.resource.Object["status"] = map[string]any{"secretsResourceVersion": map[string]any{
			"serverSecretVersion": w.secrets["server"].ResourceVersion, "serverCaSecretVersion": w.secrets["ca"].ResourceVersion,
		}}
	}
	notice()
	tellPooler()
	after(time.Hour)

	w.request(v1alpha1.RotateAnnotation, "1")
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch"} {
		w.Expect(after(day)).To(waitAt(step, "the operator has yet to notice the change to Secret"))
		w.Expect(w.last.Reloads).To(BeEmpty(), "the operator would give the Pooler what its cache has")
		notice()
		w.Expect(after(day)).To(waitAt(step, "Pooler pool has yet to reload"))
		w.Expect(w.last.Reloads).To(HaveKey("pool"))
		w.poolers[0].Revision = w.last.Reloads["pool"]
		after(day)
		w.Expect(w.last.Reloads).To(BeEmpty())
		tellPooler()
		w.Expect(after(119 * time.Second)).To(waitAt(step, "reloads its certificates in place, which may take until"))

		w.pods[0].Status.Conditions = nil
		w.Expect(after(day)).To(waitAt(step, "pod db-1 is not ready"))
		w.pods[0].Status.Conditions = ready
		w.Expect(after(119*time.Second).Step).To(Equal(step), "the time of a pod that was down was counted")
		after(time.Second)
	}
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Drop"))
	notice()
	tellPooler()
	w.Expect(w.rotation()).To(BeZero())
	w.Expect(w.restarts).To(BeEmpty())
}
