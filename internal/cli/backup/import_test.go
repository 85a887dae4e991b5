package backup

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestAStoreFollowsItsDatabase(t *testing.T) {
	const ledger = "StatefulSet/ledger"
	entry := func(set, database string, succession int) Entry {
		return Entry{Set: set, opened: &store.Store{Database: profile.ParseID(database), Succession: succession}}
	}
	renamed := []v1alpha1.SecretSet{{
		ObjectMeta: metav1.ObjectMeta{Name: "new"},
		Spec:       v1alpha1.SecretSetSpec{Database: &v1alpha1.DatabaseReference{Kind: "StatefulSet", Name: "ledger"}},
	}}
	orphan := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: store.Name("deleted")}}
	must.Get(0, (&store.Store{Database: ledger}).EncodeInto(orphan, "deleted"))

	for name, c := range map[string]struct {
		entries []Entry
		present []v1alpha1.SecretSet
		stores  []metav1.PartialObjectMetadata
		want    map[string]string
	}{
		"no set":                {[]Entry{entry("old", ledger, 0)}, nil, nil, map[string]string{"old": "old"}},
		"a renamed set":         {[]Entry{entry("old", ledger, 0)}, renamed, nil, map[string]string{"old": "new"}},
		"a deleted set's store": {[]Entry{entry("old", ledger, 0)}, nil, []metav1.PartialObjectMetadata{{ObjectMeta: orphan.ObjectMeta}}, map[string]string{"old": "deleted"}},
		"no database":           {[]Entry{entry("old", "", 0)}, []v1alpha1.SecretSet{{ObjectMeta: renamed[0].ObjectMeta}}, nil, map[string]string{"old": "old"}},
		"an exported rename":    {[]Entry{entry("old", ledger, 0), entry("new", ledger, 1)}, renamed, nil, map[string]string{"old": "old", "new": "new"}},
		"two renames":           {[]Entry{entry("first", ledger, 0), entry("second", ledger, 1)}, renamed, nil, map[string]string{"first": "first", "second": "new"}},
	} {
		t.Run(name, func(t *testing.T) {
			targets := map[string]string{}
			for _, m := range routeWithin(c.entries, c.present, c.stores) {
				targets[m.Set] = m.target.Name
			}
			NewWithT(t).Expect(targets).To(Equal(c.want))
		})
	}
}
