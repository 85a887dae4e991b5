package gate_test

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

func existing(g Gomega, kind, name string) *profile.Database {
	p, err := profile.Find(v1alpha1.DatabaseReference{Kind: kind, Name: name})
	g.Expect(err).NotTo(HaveOccurred())
	resource := p.Expect("shop", name).Resource
	resource.SetUID(types.UID(name))
	return p.Read(resource)
}

func TestAKindThatIsNotReadKeepsItsEntries(t *testing.T) {
	g, now, namespace := NewWithT(t), time.Now(), labelled()
	orders, other := existing(g, "PerconaServerMongoDB", "orders"), existing(g, "Cluster", "other")
	facts := gate.Facts{Databases: []*profile.Database{orders, other}, Stores: []store.Summary{
		{Name: "orders-store", Database: orders.ID(), Released: "orders", Freeze: &store.Freeze{Database: "orders", Until: now.Add(time.Hour)}},
	}}
	gate.Annotate(namespace, facts, now)
	before := maps.Clone(namespace.Annotations)
	g.Expect(before).To(And(HaveKey("certlatch.io/released"), HaveKey("certlatch.io/reserved"), HaveKey("certlatch.io/frozen")))
	g.Expect(gate.Read(namespace).Vanished(facts.Databases)).To(BeEmpty())

	facts.Databases = []*profile.Database{other}
	facts.Unread = sets.New(orders.Profile)
	g.Expect(gate.Read(namespace).Vanished(facts.Databases)).To(Equal(sets.New(orders.ID())))
	gate.Annotate(namespace, facts, now)
	g.Expect(namespace.Annotations).To(Equal(before))

	facts.Stores = append(facts.Stores, store.Summary{Name: "other-store", Database: other.ID(), Released: "other"})
	gate.Annotate(namespace, facts, now)
	g.Expect(gate.Read(namespace).Released(other)).To(BeTrue())

	facts.Unread = nil
	gate.Annotate(namespace, facts, now)
	g.Expect(gate.Read(namespace).Released(orders)).To(BeFalse())
}

func TestAChildOfAParentThatIsNotReadFollowsItsLastState(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	parent, child := existing(g, "K8ssandraCluster", "ring"), existing(g, "CassandraDatacenter", "dc1")
	child.Parent.Namespace, child.Parent.Name = "shop", "ring"
	for _, released := range []types.UID{"", "ring"} {
		namespace := labelled()
		facts := gate.Facts{Databases: []*profile.Database{parent}, Stores: []store.Summary{{Database: parent.ID(), Released: released}}}
		gate.Annotate(namespace, facts, now)
		facts.Databases, facts.Unread = []*profile.Database{child}, sets.New(parent.Profile)
		gate.Annotate(namespace, facts, now)
		g.Expect(gate.Read(namespace).Released(child)).To(Equal(released != ""))
	}
}

func TestASetDoesNotHoldADatabaseThatCannotBeRead(t *testing.T) {
	g, namespace := NewWithT(t), &metav1.ObjectMeta{}
	db := existing(g, "Cluster", "db")
	gate.Annotate(namespace, gate.Facts{Sets: []v1alpha1.SecretSet{setFor("Cluster", "db")}, Unread: sets.New(db.Profile)}, time.Now())
	g.Expect(gate.Read(namespace).Holds(db)).To(BeFalse())
}
