package gate_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/gate"
)

func TestNudgesRepeatEverMoreSlowly(t *testing.T) {
	g := NewWithT(t)
	now := time.Now()
	db := &metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now), Annotations: map[string]string{}}
	want := 500 * time.Millisecond
	for range 80 {
		value, wait := gate.Nudge(db, now)
		g.Expect(value).NotTo(Or(BeEmpty(), Equal(db.Annotations[gate.NudgeAnnotation])))
		g.Expect(wait).To(Equal(want))
		db.Annotations[gate.NudgeAnnotation] = value

		value, rest := gate.Nudge(db, now.Add(wait-time.Millisecond))
		g.Expect(value).To(BeEmpty())
		g.Expect(rest).To(Equal(time.Millisecond))
		now, want = now.Add(wait), min(2*want, 5*time.Minute)
	}
}

func TestAStrangeAnnotationDelaysNoNudge(t *testing.T) {
	for _, annotation := range []string{"soon", "-1 x", "40 2001-01-01T00:00:00Z", "1 2999-01-01T00:00:00Z"} {
		db := &metav1.ObjectMeta{CreationTimestamp: metav1.Now(), Annotations: map[string]string{gate.NudgeAnnotation: annotation}}
		value, wait := gate.Nudge(db, time.Now())
		if value == "" || wait > time.Second {
			t.Errorf("%q: got %q, then a wait of %s", annotation, value, wait)
		}
	}
}

func TestATouchChangesOnlyItsOwnEntryInManagedFields(t *testing.T) {
	g := NewWithT(t)
	now := time.Now()
	db := &metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now), ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "gitops"}}}
	for _, want := range []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second} {
		before := db.DeepCopy()
		touched, wait := gate.Touch(db, "example.com/v1", now)
		g.Expect(touched).To(BeTrue())
		g.Expect(wait).To(Equal(want))
		g.Expect(db.ManagedFields).To(And(Not(Equal(before.ManagedFields)), HaveExactElements(before.ManagedFields[0], HaveField("Time", BeNil()))))
		g.Expect(db.Annotations).To(BeEmpty())

		touched, _ = gate.Touch(db, "example.com/v1", now.Add(wait-time.Millisecond))
		g.Expect(touched).To(BeFalse())
		now = now.Add(wait)
	}
}

func TestASlowNudgeLeavesTimeForAWholePass(t *testing.T) {
	g, now, resource := NewWithT(t), time.Now(), &metav1.ObjectMeta{}
	for _, want := range []time.Duration{16 * time.Second, 32 * time.Second} {
		resource.Annotations = map[string]string{gate.NudgeAnnotation: gate.NudgeSlowly(resource, now)}
		value, wait := gate.Nudge(resource, now)
		g.Expect(value).To(BeEmpty())
		g.Expect(wait).To(Equal(want))
	}
}
