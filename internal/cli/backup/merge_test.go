package backup

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/ownership"
)

type values = map[string][]byte

func password(text string) values { return values{"password": []byte(text)} }

// generated is the store of a set that has generated a CA, a certificate and a password.
func generated(root *testpki.Pair, text string, released types.UID) *store.Store {
	record := func(data values) *store.Record {
		return &store.Record{History: ownership.Written, Data: data, Generated: true, Served: released != ""}
	}
	return &store.Store{
		Database: "StatefulSet/ledger", Released: released,
		Authority: &store.Authority{Certificate: testpki.PEM(root), Key: root.Data()["tls.key"]},
		Secrets:   map[string]*store.Record{"tls": record(root.Leaf("db").Data(root)), "admin": record(password(text))},
	}
}

// rebuilt is what the controller makes of the Secrets of a store that was lost.
func rebuilt(lost *store.Store) *store.Store {
	s := lost.Clone()
	s.Authority = nil
	for _, record := range s.Secrets {
		record.Generated = false
	}
	return s
}

func TestMerge(t *testing.T) {
	root, other := testpki.Root("exported"), testpki.Root("other")
	exported := generated(root, "original", "old-uid")
	inStore := func(s *store.Store, change func(*store.Store)) site {
		if s = s.Clone(); change != nil {
			change(s)
		}
		return site{store: s}
	}
	withFrom := func(here site) site {
		here.set = &v1alpha1.SecretSet{Spec: v1alpha1.SecretSetSpec{Secrets: []v1alpha1.SecretEntry{{Name: "admin", From: &v1alpha1.SourceReference{}}}}}
		return here
	}
	onlyAdmin := func(record store.Record) site {
		return site{store: &store.Store{Secrets: map[string]*store.Record{"admin": &record}}}
	}

	for name, c := range map[string]struct {
		here      site
		outcome   string
		conflicts []string
		// admin is the password that the store ends with.
		admin string
	}{
		"an empty cluster":     {site{store: &store.Store{}}, "restored admin, tls, the CA", nil, "original"},
		"a set that ran first": {inStore(generated(other, "new", ""), nil), "replaced admin, tls, the CA", nil, "original"},
		"a database that was released on other material": {
			inStore(generated(other, "new", "new-uid"), nil), "kept the cluster's own version of admin, tls, the CA", []string{"admin", "the CA"}, "new",
		},
		"material that served without a release": {
			inStore(generated(other, "new", "new-uid"), func(s *store.Store) { s.Released = "" }),
			"kept the cluster's own version of admin, tls, the CA", []string{"admin", "the CA"}, "new",
		},
		"a password that a marked volume has shown to be wrong": {
			inStore(generated(other, "new", "new-uid"), func(s *store.Store) { s.Secrets["admin"].MetOldData = true }),
			"replaced admin; kept the cluster's own version of tls, the CA", nil, "original",
		},
		"the same store": {inStore(exported, nil), "the cluster has all of its material", nil, "original"},
		"a lost CA":      {inStore(rebuilt(exported), nil), "restored the CA", nil, "original"},
		"a lost CA, after a renewal and a new password": {
			inStore(rebuilt(generated(root, "later", "old-uid")), nil), "restored the CA; kept the cluster's own version of admin, tls", nil, "later",
		},
		"a lost CA, of which the export has the predecessor": {
			inStore(rebuilt(generated(other, "original", "old-uid")), nil), "kept the cluster's own version of tls, the CA", nil, "original",
		},
		"later Secrets that were restored without their store": {
			inStore(rebuilt(generated(root, "later", "")), nil), "restored the CA; kept the cluster's own version of admin, tls", nil, "later",
		},
		"a Secret of which no store knows": {
			site{store: &store.Store{}, secrets: map[string]*corev1.Secret{"admin": {Data: password("theirs")}}},
			"restored tls, the CA; kept the cluster's own version of admin", []string{"admin"}, "",
		},
		"a copy of a source that was regenerated": {
			withFrom(onlyAdmin(store.Record{History: ownership.Written, Data: password("regenerated")})), "restored tls, the CA; replaced admin", nil, "original",
		},
		"a Secret that was adopted": {
			withFrom(onlyAdmin(store.Record{History: ownership.Adopted, Data: password("theirs")})),
			"restored tls, the CA; kept the cluster's own version of admin", []string{"admin"}, "theirs",
		},
		"a Secret that was handed over since": {
			inStore(exported, func(s *store.Store) { s.Secrets["admin"] = &store.Record{History: ownership.HandedOver, Served: true} }),
			"the cluster has all of its material", nil, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			theirs, ours := exported.Clone(), c.here.store.Clone()
			m := merge(exported, c.here, time.Now())
			g.Expect(m.String()).To(Equal(c.outcome))
			g.Expect(m.conflicts).To(Equal(c.conflicts))
			g.Expect(string(site{store: m.store}.values("admin")["password"])).To(Equal(c.admin))
			g.Expect(exported).To(Equal(theirs))
			g.Expect(c.here.store.Clone()).To(Equal(ours))
		})
	}
}

func TestProvisionalMaterialGivesWayAndIsKept(t *testing.T) {
	g, root, other := NewWithT(t), testpki.Root("exported"), testpki.Root("other")
	exported, here := generated(root, "original", "old-uid"), generated(other, "new", "")
	here.Freeze = &store.Freeze{Database: "new-uid"}
	here.Secrets["client"] = &store.Record{History: ownership.Written, Data: other.Leaf("client").Data(other), Generated: true}
	here.Secrets["app"] = &store.Record{History: ownership.Written, Data: password("only here"), Generated: true}

	s := merge(exported, site{store: here}, time.Now()).store
	g.Expect(s.Authority).To(Equal(exported.Authority))
	g.Expect(s.Freeze).To(BeNil())
	g.Expect(s.Secrets["admin"].Served).To(BeTrue())
	g.Expect(s.Secrets["admin"].Superseded).To(Equal(map[string]string{"password": store.Fingerprint([]byte("new"))}))
	g.Expect(s.Secrets["admin"].Displaced).To(ConsistOf(HaveField("Data", password("new"))))
	g.Expect(s.Secrets["app"]).To(Equal(here.Secrets["app"]))
	g.Expect(s.Secrets["client"].Data).To(BeEmpty(), "its CA is gone, so it must be issued again")

	// The Secret may still have what was delivered before the provisional value.
	earlier := map[string]string{"password": store.Fingerprint([]byte("earlier"))}
	here.Secrets["admin"].Superseded = earlier
	s = merge(exported, site{store: here, secrets: map[string]*corev1.Secret{"admin": {Data: password("earlier")}}}, time.Now()).store
	g.Expect(s.Secrets["admin"].Superseded).To(Equal(earlier))
}

func TestFingerprintsOfOthersSecretsComeBack(t *testing.T) {
	with := func(fingerprint string) *store.Store {
		return &store.Store{Secrets: map[string]*store.Record{"key": {Fingerprints: map[string]string{"encryption-key": fingerprint}}}}
	}
	s := merge(with("original"), site{store: with("regenerated")}, time.Now()).store
	NewWithT(t).Expect(s.Secrets["key"].Fingerprints).To(HaveKeyWithValue("encryption-key", "original"))
}
