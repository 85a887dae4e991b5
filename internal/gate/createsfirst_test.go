package gate_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestAnOperatorThatCreatesFirstIsRefusedOnlyWhatIsMissing(t *testing.T) {
	const secret = "app.db.credentials.postgresql.acid.zalan.do"
	ref, only := &v1alpha1.DatabaseReference{Kind: "postgresql", Name: "db"}, []string{secret}
	for name, tc := range map[string]struct {
		store   store.Summary
		missing []string
		want    string
	}{
		"held":                    {store.Summary{Secrets: only}, nil, "all"},
		"there":                   {store.Summary{Released: "db", Secrets: only}, nil, "+;password;username"},
		"missing":                 {store.Summary{Released: "db", Secrets: only}, only, "password;username"},
		"about to be generated":   {store.Summary{Released: "db", Secrets: only, Contested: only}, only, "+;password;username"},
		"rotated by the operator": {store.Summary{Released: "db"}, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			resource := &unstructured.Unstructured{}
			must.Do(yaml.Unmarshal([]byte("{kind: postgresql, metadata: {name: db, uid: db}, spec: {users: {app: []}}}"), resource))
			db, namespace := must.Get(profile.Find(*ref)).Read(resource), &metav1.ObjectMeta{}
			tc.store.Database = db.ID()
			gate.Annotate(namespace, gate.Facts{
				Databases: []*profile.Database{db}, Sets: []v1alpha1.SecretSet{{Spec: v1alpha1.SecretSetSpec{Database: ref}}},
				Stores: []store.Summary{tc.store}, Missing: sets.New(tc.missing...),
			}, time.Now())
			NewWithT(t).Expect(reservedIn(namespace)[secret]).To(Equal(tc.want))
		})
	}
}
