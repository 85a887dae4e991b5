package gate_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

func setFor(kind, name string) v1alpha1.SecretSet {
	return v1alpha1.SecretSet{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SecretSetSpec{Database: &v1alpha1.DatabaseReference{Kind: kind, Name: name}},
	}
}

func labelled() *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Labels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}}
}

// running takes a CloudNativePG Cluster.
func running(db *profile.Database) *profile.Database {
	resource := db.Resource.DeepCopy()
	resource.Object["status"] = map[string]any{"currentPrimary": "db-1"}
	return db.Profile.Read(resource)
}

func TestWithoutTheLabelOnlyASetsOwnDatabaseIsHeld(t *testing.T) {
	g, namespace := NewWithT(t), &metav1.ObjectMeta{}
	own, other := existing(g, "Cluster", "own"), existing(g, "Cluster", "other")
	annotate := func(facts gate.Facts) gate.State {
		gate.Annotate(namespace, facts, time.Now())
		return gate.Read(namespace)
	}
	both, sets, stores := []*profile.Database{own, other}, []v1alpha1.SecretSet{setFor("Cluster", "own")}, []store.Summary{{Database: own.ID()}}

	g.Expect(annotate(gate.Facts{Sets: sets}).Holds(own)).To(BeTrue(), "before it arrives")
	state := annotate(gate.Facts{Databases: both, Sets: sets, Stores: stores})
	g.Expect([]bool{state.Holds(own), state.Holds(other)}).To(Equal([]bool{true, false}))
	g.Expect(annotate(gate.Facts{Databases: both, Stores: stores}).Holds(own)).To(BeTrue(), "with its set pruned")

	annotate(gate.Facts{Databases: both[1:], Stores: stores})
	g.Expect(gate.IsOn(namespace)).To(BeFalse(), "with only a store left")
	g.Expect(annotate(gate.Facts{Databases: both, Stores: stores}).Holds(own)).To(BeFalse(), "when it comes back without a set")
	g.Expect(annotate(gate.Facts{Databases: []*profile.Database{running(own)}, Sets: sets}).Released(own)).To(BeTrue(), "if it runs when its set arrives")
}

func TestAReleaseOutlastsTheLabel(t *testing.T) {
	g, namespace := NewWithT(t), labelled()
	db := existing(g, "Cluster", "db")
	gate.Annotate(namespace, gate.Facts{Databases: []*profile.Database{running(db)}}, time.Now())
	namespace.Labels = nil
	gate.Annotate(namespace, gate.Facts{Databases: []*profile.Database{db}}, time.Now())
	g.Expect(gate.Read(namespace).Released(db)).To(BeTrue())
}

func TestStateWithoutGroupsIsRewritten(t *testing.T) {
	g, namespace := NewWithT(t), labelled()
	released, skipped := existing(g, "Cluster", "a.b"), existing(g, "Cluster", "c")
	namespace.Annotations = map[string]string{"certlatch.io/released": "Cluster/a.b/a.b"}
	gate.Annotate(namespace, gate.Facts{Databases: []*profile.Database{released}}, time.Now())
	g.Expect(namespace.Annotations).To(HaveKeyWithValue("certlatch.io/released", "Cluster.postgresql.cnpg.io/a.b/a.b"))

	for entry, want := range map[string]bool{"Cluster/c": true, "Cluster.postgresql.cnpg.io/c": true, "Cluster.cluster.x-k8s.io/c": false} {
		namespace.Annotations[v1alpha1.SkipAnnotation] = entry
		g.Expect(gate.Read(namespace).Skipped(skipped)).To(Equal(want), entry)
	}
}
