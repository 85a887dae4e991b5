package store_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/store"
)

func holding(document []byte) *corev1.Secret {
	return &corev1.Secret{Data: map[string][]byte{"store.json": document}}
}

func TestVersion1OpensWhole(t *testing.T) {
	g := NewWithT(t)
	document, err := os.ReadFile("testdata/v1.json")
	g.Expect(err).NotTo(HaveOccurred())
	opened, err := store.Decode(holding(document))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(opened.Secrets["orders-users"].Data).To(HaveKeyWithValue("password", []byte("first")))
	g.Expect(opened.Secrets).To(And(
		HaveKeyWithValue("orders-users", HaveField("History", ownership.Written)),
		HaveKeyWithValue("orders-ssl", HaveField("History", ownership.Adopted)),
		HaveKeyWithValue("orders-app", HaveField("History", ownership.HandedOver))))

	saved := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: store.Name("orders")}}
	g.Expect(opened.Clone().EncodeInto(saved, "orders")).To(Succeed())
	g.Expect(saved.Data["store.json"]).To(MatchJSON(document))
	g.Expect(store.Summarize(saved)).To(Equal(store.Summary{
		Name: saved.Name, Database: "PerconaServerMongoDB/orders", Released: opened.Released, Freeze: opened.Freeze,
		Secrets: []string{"orders-app", "orders-ssl", "orders-users"},
	}))

	saved.Name = "a-copy-under-another-name"
	g.Expect(store.Summarize(saved)).To(BeZero())
}

func TestVersion2OpensWhole(t *testing.T) {
	g := NewWithT(t)
	document, err := os.ReadFile("testdata/v2.json")
	g.Expect(err).NotTo(HaveOccurred())
	opened, err := store.Decode(holding(document))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(opened.Secrets["orders-ssl"].Signing).To(HaveField("Key", []byte("key")))

	saved := &corev1.Secret{}
	g.Expect(opened.Clone().EncodeInto(saved, "orders")).To(Succeed())
	g.Expect(saved.Data["store.json"]).To(MatchJSON(document))
}

func TestDamageIsRefusedWithoutQuotingIt(t *testing.T) {
	for document, want := range map[string]string{
		``:                                       "missing or damaged",
		`{"version": 1, "hunter2`:                "missing or damaged",
		`{"secrets": {}}`:                        "missing or damaged",
		`{"version": 3, "new": []}`:              "format version 3",
		`{"version": 1, "secrets": {"a": null}}`: "damaged record",
		`{"version": 1, "secrets": {"a": {"data": {"k": "hunter2!"}}}}`: "damaged record",
	} {
		_, err := store.Decode(holding([]byte(document)))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))), document)
	}
}

func TestAFullStoreIsRefused(t *testing.T) {
	full := &store.Store{Secrets: map[string]*store.Record{"a": {Data: map[string][]byte{"k": make([]byte, 800_000)}}}}
	NewWithT(t).Expect(full.EncodeInto(&corev1.Secret{}, "set")).To(MatchError(ContainSubstring("move large Secrets to another set")))
}
