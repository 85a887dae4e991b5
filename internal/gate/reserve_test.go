package gate_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

func TestWhatIsReserved(t *testing.T) {
	const running = ", status: {currentPrimary: db-1}"
	started := store.Summary{Database: "Cluster/db", Released: "db", Secrets: []string{"db-app"}, Roles: []string{"app"}}
	for name, tc := range map[string]struct {
		cluster string
		store   store.Summary
		want    []string
	}{
		"while it is held":             {"spec: {enableSuperuserAccess: true}", store.Summary{}, []string{"db-app", "db-superuser", "listed"}},
		"running, with its store lost": {"spec: {enableSuperuserAccess: true}" + running, store.Summary{}, []string{"db-app", "db-superuser", "listed"}},
		"running, with a new feature":  {"spec: {enableSuperuserAccess: true}" + running, started, []string{"db-app"}},
		"running, with a role renamed": {"spec: {bootstrap: {initdb: {secret: {name: renamed}}}}" + running, started, []string{"db-app", "renamed"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, ref := NewWithT(t), &v1alpha1.DatabaseReference{Kind: "Cluster", Name: "db"}
			postgres, err := profile.Find(*ref)
			g.Expect(err).NotTo(HaveOccurred())
			resource := &unstructured.Unstructured{}
			g.Expect(yaml.Unmarshal([]byte("{kind: Cluster, metadata: {name: db, uid: db}, "+tc.cluster+"}"), resource)).To(Succeed())
			neighbour := postgres.Read(postgres.Expect("", "other").Resource)
			set := v1alpha1.SecretSet{Spec: v1alpha1.SecretSetSpec{Database: ref, Secrets: []v1alpha1.SecretEntry{{Name: "listed"}, {Name: "other-app"}, {Name: "other-ca"}}}}

			namespace := &metav1.ObjectMeta{}
			gate.Annotate(namespace, gate.Facts{
				Databases: []*profile.Database{postgres.Read(resource), neighbour}, Sets: []v1alpha1.SecretSet{set}, Stores: []store.Summary{tc.store},
			}, nil, time.Now())
			g.Expect(strings.Split(namespace.Annotations["certlatch.io/reserved"], ",")).To(Equal(tc.want))
		})
	}
}
