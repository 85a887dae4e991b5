package profile_test

import (
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/profile"
)

const xtraDB = "PerconaXtraDBCluster"

func TestXtraDBHasAppliedWhatItsCopyHas(t *testing.T) {
	g, users := NewWithT(t), map[string][]byte{}
	for _, user := range []string{"root", "xtrabackup", "monitor", "proxyadmin", "operator", "replication"} {
		users[user] = []byte("new")
	}
	hasApplied := func(spec, pending string) bool {
		receipt := maps.Clone(users)
		receipt[pending] = []byte("old")
		return read(xtraDB, "spec: {"+spec+"}").HasApplied(profile.PasswordChange{
			Secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db-secrets"}, Data: users}, Receipt: &corev1.Secret{Data: receipt},
		})
	}
	g.Expect(hasApplied("", "monitor")).To(BeFalse())
	g.Expect(hasApplied("", "proxyadmin")).To(BeTrue())
	g.Expect(hasApplied("proxysql: {enabled: true}", "proxyadmin")).To(BeFalse())
	g.Expect(hasApplied("proxysql: {enabled: true}", "pmmservertoken")).To(BeTrue())
}

func TestOnlyAnOlderXtraDBRestoresPasswords(t *testing.T) {
	g := NewWithT(t)
	restore := func(version, cluster, state string) string {
		pending := object(xtraDB+"Restore", "name: r", "spec: {pxcCluster: "+cluster+"}, status: {state: "+state+"}")
		return read(xtraDB, "spec: {crVersion: "+version+"}").Restore([]unstructured.Unstructured{*pending})
	}
	g.Expect(restore("1.17.0", "db", "Restoring")).To(Equal("PerconaXtraDBClusterRestore r"))
	g.Expect(restore("1.17.0", "db", "Succeeded")).To(BeEmpty())
	g.Expect(restore("1.17.0", "other", "Restoring")).To(BeEmpty())
	g.Expect(restore("1.18.0", "db", "Restoring")).To(BeEmpty())
}
