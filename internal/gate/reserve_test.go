package gate_test

import (
	"maps"
	"slices"
	"strconv"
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
	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestWhatIsReserved(t *testing.T) {
	const running = ", status: {currentPrimary: db-1}"
	started := store.Summary{Database: profile.ParseID("Cluster/db"), Released: "db", Secrets: []string{"db-app"}, Roles: []string{"app"}}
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
			}, time.Now())
			g.Expect(slices.Sorted(maps.Keys(reservedIn(namespace)))).To(Equal(tc.want))
		})
	}
}

// reservedIn returns the keys of each reserved Secret, joined by semicolons.
func reservedIn(namespace *metav1.ObjectMeta) map[string]string {
	reserved, lists := map[string]string{}, strings.Split(namespace.Annotations["certlatch.io/reserved-keys"], ",")
	for entry := range strings.SplitSeq(namespace.Annotations["certlatch.io/reserved"], ",") {
		secret, index, hasKeys := strings.Cut(entry, ":")
		reserved[secret] = "all"
		if hasKeys {
			reserved[secret] = lists[must.Get(strconv.Atoi(index))]
		}
	}
	return reserved
}

func TestWhichKeysAreReserved(t *testing.T) {
	const app = "db-app"
	had := map[string][]string{app: {"password"}}
	for name, tc := range map[string]struct {
		running     bool
		entry       v1alpha1.SecretEntry
		credentials map[string][]string
		want        string
	}{
		"those that a new database needs":    {false, v1alpha1.SecretEntry{Name: app}, had, "password;username"},
		"and those that the entry lists":     {false, v1alpha1.SecretEntry{Name: app, Keys: []v1alpha1.Key{{Name: "token"}}}, nil, "password;token;username"},
		"once it runs, those that it had":    {true, v1alpha1.SecretEntry{Name: app}, had, "password"},
		"and those that the set supplies":    {true, v1alpha1.SecretEntry{Name: app, Source: v1alpha1.SourceGenerate}, had, "password;username"},
		"all it needs if no store can tell":  {true, v1alpha1.SecretEntry{Name: app}, nil, "password;username"},
		"all of a Secret that nothing reads": {false, v1alpha1.SecretEntry{Name: "listed"}, nil, "all"},
	} {
		t.Run(name, func(t *testing.T) {
			g, namespace := NewWithT(t), &metav1.ObjectMeta{}
			db := existing(g, "Cluster", "db")
			summary := store.Summary{Database: db.ID(), Released: "db", Secrets: []string{app}, Credentials: tc.credentials}
			if tc.running {
				db = running(db)
			}
			set := setFor("Cluster", "db")
			set.Spec.Secrets = []v1alpha1.SecretEntry{tc.entry}
			gate.Annotate(namespace, gate.Facts{Databases: []*profile.Database{db}, Sets: []v1alpha1.SecretSet{set}, Stores: []store.Summary{summary}}, time.Now())
			g.Expect(reservedIn(namespace)).To(HaveKeyWithValue(string(tc.entry.Name), tc.want))

			namespace = &metav1.ObjectMeta{}
			gate.Annotate(namespace, gate.Facts{Databases: []*profile.Database{existing(g, "Cluster", "db")}, Sets: []v1alpha1.SecretSet{set}}, time.Now())
			g.Expect(slices.Collect(maps.Values(reservedIn(namespace)))).To(HaveEach("all"), "while it is held")
		})
	}
}
