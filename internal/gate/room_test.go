package gate_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

func TestACrowdOfDatabasesStartsInTurns(t *testing.T) {
	g, now, namespace := NewWithT(t), time.Now(), &metav1.ObjectMeta{}
	var facts gate.Facts
	for i := range 720 {
		ref := v1alpha1.DatabaseReference{Kind: "PerconaServerMongoDB", Name: fmt.Sprint("orders-", i)}
		percona, err := profile.Find(ref)
		g.Expect(err).NotTo(HaveOccurred())
		resource := percona.Expect("shop", ref.Name).Resource
		resource.SetUID(types.UID(fmt.Sprintf("%036d", i)))
		resource.SetCreationTimestamp(metav1.NewTime(now.Add(time.Duration(i) * time.Second)))
		db := percona.Read(resource)
		facts.Databases = append(facts.Databases, db)
		facts.Sets = append(facts.Sets, v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Spec: v1alpha1.SecretSetSpec{Database: &ref}})
		// Every set asks for its freeze at once, before any has heard of the crowd.
		freeze := &store.Freeze{Database: resource.GetUID(), Until: now.Add(time.Hour)}
		facts.Stores = append(facts.Stores, store.Summary{Name: store.Name(ref.Name), Database: db.ID(), Freeze: freeze})
	}
	releaseFrozen := func() (crowded []*profile.Database) {
		for range 2 {
			gate.Annotate(namespace, facts, now)
			g.Expect(validation.ValidateAnnotationsSize(namespace.Annotations)).To(Succeed())
			state := gate.Read(namespace)
			crowded = nil
			for i, db := range facts.Databases {
				if state.Frozen(db) {
					facts.Stores[i].Released = db.Resource.GetUID()
				}
				if state.Crowded(db) {
					crowded = append(crowded, db)
					g.Expect(state.Open(db) || state.Frozen(db)).To(BeFalse())
				}
			}
		}
		return crowded
	}

	crowded := releaseFrozen()
	g.Expect(len(crowded)).To(BeNumerically("~", 250, 50))
	g.Expect(crowded[0]).To(BeIdenticalTo(facts.Databases[720-len(crowded)]), "the oldest do not come first")
	for _, db := range facts.Databases[:720-len(crowded)] {
		db.Progress.Bootstrapped = true
	}
	g.Expect(releaseFrozen()).To(BeEmpty())
	g.Expect(gate.Read(namespace).Released(crowded[0])).To(BeTrue())
}
