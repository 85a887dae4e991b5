package store_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// presentFormat is the one that is written. A new one needs a fixture: see testdata/README.md.
const presentFormat = 6

func holding(document []byte) *corev1.Secret {
	return &corev1.Secret{Data: map[string][]byte{"store.json": document}}
}

// leaves returns every value in a JSON document by its path.
func leaves(g Gomega, document []byte) map[string]any {
	var root any
	g.Expect(json.Unmarshal(document, &root)).To(Succeed())
	found := map[string]any{}
	var walk func(string, any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				walk(path+"/"+name, field)
			}
		case []any:
			for i, element := range value {
				walk(fmt.Sprint(path, "/", i), element)
			}
		default:
			found[path] = value
		}
	}
	walk("", root)
	return found
}

// withGroup returns a value as it is, but for the name of the fixtures' database.
func withGroup(value any) any {
	if value == "PerconaServerMongoDB/orders" {
		return "PerconaServerMongoDB.psmdb.percona.com/orders"
	}
	return value
}

// rewrite wants a store to be written in the present format, with every value that it had.
func rewrite(g Gomega, before *corev1.Secret, set string) (*store.Store, *corev1.Secret) {
	opened, err := store.Decode(before)
	g.Expect(err).NotTo(HaveOccurred())
	after := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: before.Name}}
	g.Expect(opened.Clone().EncodeInto(after, set)).To(Succeed())

	want, written := leaves(g, before.Data["store.json"]), leaves(g, after.Data["store.json"])
	want["/version"] = float64(presentFormat)
	for path, value := range want {
		g.Expect(written[path]).To(Equal(withGroup(value)), path)
	}
	return opened, after
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for format := 1; format <= presentFormat; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			g := NewWithT(t)
			text, err := os.ReadFile(fmt.Sprintf("testdata/v%d.yaml", format))
			g.Expect(err).NotTo(HaveOccurred())
			var objects corev1.SecretList
			g.Expect(yaml.Unmarshal(text, &objects)).To(Succeed())
			secrets := map[string]*corev1.Secret{}
			for _, object := range objects.Items {
				if object.Kind == "Secret" {
					secrets[object.Name] = &object
				}
			}
			document := secrets[store.Name("orders")].Data["store.json"]
			g.Expect(os.ReadFile(fmt.Sprintf("testdata/v%d.json", format))).To(Equal(document))
			g.Expect(leaves(g, document)).To(HaveKeyWithValue("/version", float64(format)))

			histories := map[string]ownership.History{}
			for _, set := range []string{"app", "orders"} {
				before := secrets[store.Name(set)]
				opened, after := rewrite(g, before, set)
				g.Expect(after.Type).To(Equal(before.Type))
				g.Expect(after.Labels).To(Equal(before.Labels))
				for key, value := range before.Annotations {
					g.Expect(after.Annotations).To(HaveKeyWithValue(key, withGroup(value)))
				}
				g.Expect(store.Summarize(before)).To(And(HaveField("Database", opened.Database), HaveField("Released", opened.Released),
					HaveField("Freeze", Equal(opened.Freeze)), HaveField("Secrets", HaveLen(len(opened.Secrets)))))
				after.Name = "a-copy-under-another-name"
				g.Expect(store.Summarize(after)).To(BeZero())

				for name, record := range opened.Secrets {
					histories[name] = record.History
					if record.History.Ours() {
						g.Expect(record.Data).To(Equal(secrets[name].Data), name)
					}
				}
			}
			g.Expect(histories).To(And(
				HaveKeyWithValue("orders-users", ownership.Written), HaveKeyWithValue("orders-backup", ownership.NotOurs),
				HaveKeyWithValue("app-adopted", ownership.Adopted), HaveKeyWithValue("app-given-up", ownership.HandedOver)))

			orders, _ := rewrite(g, secrets[store.Name("orders")], "orders")
			g.Expect(pki.ParseAuthority(orders.Authority.Certificate, orders.Authority.Key)).NotTo(BeNil())
			g.Expect(orders.Serves("PerconaServerMongoDB.psmdb.percona.com/orders")).To(BeTrue())
			g.Expect(orders.Secrets["orders-mongodb-encryption-key"].Pins).To(HaveKeyWithValue("encryption-key", store.PinEncryption))
		})
	}
}

// These fields of formats 1 and 2 are for states that the fixtures were not in.
func TestPassingStatesOpenWhole(t *testing.T) {
	rewrite(NewWithT(t), holding([]byte(`{"version": 2, "succession": 2,
		"rollout": {"secrets": {"a": "sha256:1"}, "requested": true, "loaded": true},
		"secrets": {"a": {
			"superseded": {"tls.key": "sha256:2"}, "inherited": true, "doubted": true,
			"issuer": "stepCA/a", "issuedAt": "2026-12-01T09:00:00Z",
			"signing": {"want": "sha256:3", "key": "a2V5", "csr": "Y3Ny", "failures": 2, "failure": "refused", "retryAt": "2026-12-01T09:00:00Z", "setup": "sha256:4"}}}}`)), "app")
}

// Format 1 timed a change of CA. The certificate is still due, so a rotation takes the change over.
func TestAStoreWithATimedChangeOfCAOpens(t *testing.T) {
	opened, err := store.Decode(holding([]byte(
		`{"version": 1, "secrets": {"a": {"inherited": true, "trustedAt": "2026-12-01T09:00:00Z", "data": {"k": "a2V5"}}}}`)))
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(opened.Secrets["a"]).To(Equal(&store.Record{Inherited: true, Data: map[string][]byte{"k": []byte("key")}}))
}

func TestDamageIsRefusedWithoutQuotingIt(t *testing.T) {
	for document, want := range map[string]string{
		``:                                       "missing or damaged",
		`{"version": 1, "hunter2`:                "missing or damaged",
		`{"secrets": {}}`:                        "missing or damaged",
		`{"version": 99, "new": []}`:             "format version 99",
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
