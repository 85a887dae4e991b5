package profile_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// sample is a database, which is named db and is in the namespace shop unless it comes from a file.
type sample struct {
	// File is a manifest, by its path from the root of the repository.
	File         string
	Spec, Status map[string]any
	// Others are the resources that it refers to.
	Others []unstructured.Unstructured
}

// expectation is an item of a profile's cases.yaml.
type expectation struct {
	Name   string
	sample `json:",inline"`
	// Needs are as the function needs describes them, with spaces between them.
	Needs  string
	Awaits []string
	// Origins gives the names of the needs by where those come from. It is checked only if the case has it.
	Origins *origins
	// Owns are Secrets of the operator's own, and Leaves some that are not.
	Owns, Leaves   []string
	Ready, Started bool
	// Fault is a part of the error.
	Fault string
}

// origins sorts Secrets by Need.Named and Need.Invented. Each field has names, with spaces between them.
type origins struct{ Invented, NamedAndInvented, Named, Neither string }

func originsOf(db *profile.Database) (all origins) {
	for _, need := range db.Needs {
		names := map[[2]bool]*string{
			{false, true}: &all.Invented, {true, true}: &all.NamedAndInvented, {true, false}: &all.Named, {}: &all.Neither,
		}[[2]bool{need.Named, need.Invented}]
		*names = strings.TrimSpace(*names + " " + need.Secret)
	}
	return all
}

// readBeside decodes a file in a built-in profile's folder.
func readBeside(g Gomega, p *profile.Profile, file string, into any) {
	text, err := os.ReadFile(filepath.Join("builtin", p.Name, file))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.UnmarshalStrict(text, into)).To(Succeed())
}

func (s sample) read(p *profile.Profile) *profile.Database {
	resource := &unstructured.Unstructured{}
	// This gives whole numbers the type that they have in a cluster.
	must.Do(utiljson.Unmarshal(must.Get(utiljson.Marshal(map[string]any{"spec": s.Spec, "status": s.Status})), &resource.Object))
	resource.SetName("db")
	resource.SetNamespace("shop")
	if s.File != "" {
		objects := must.Get(manifest.Load(filepath.Join("..", "..", s.File)))
		resource = &objects[slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.GetKind() == p.Kind })].Unstructured
		resource.SetNamespace(cmp.Or(resource.GetNamespace(), "shop"))
	}
	resource.SetUID("u1")
	db := p.Read(resource)
	for _, kind := range db.Consults() {
		var ofKind []unstructured.Unstructured
		for _, other := range s.Others {
			if other.GetKind() == kind.Kind {
				ofKind = append(ofKind, other)
			}
		}
		db.Consult(kind, ofKind)
	}
	return db
}

func TestBuiltInProfiles(t *testing.T) {
	for _, p := range profile.BuiltIn() {
		t.Run(p.Name, func(t *testing.T) {
			g := NewWithT(t)
			// A built-in profile passes every check that a user's must.
			g.Expect(profile.Load([]string{filepath.Join("builtin", p.Name, "profile.yaml")}).Refused).To(Succeed())
			g.Expect(p.Expect("shop", "db").Fault).To(Succeed(), "a database that has only a name")

			var cases []expectation
			readBeside(g, p, "cases.yaml", &cases)
			g.Expect(cases).To(ContainElement(HaveField("Origins", Not(BeNil()))), "no case says what the operator invents")
			for _, want := range cases {
				t.Run(want.Name, func(t *testing.T) { want.check(NewWithT(t), want.read(p)) })
			}
		})
	}
}

func (want expectation) check(g Gomega, db *profile.Database) {
	if want.Fault != "" {
		g.Expect(db.Fault).To(MatchError(ContainSubstring(want.Fault)))
	} else {
		g.Expect(db.Fault).To(Succeed())
	}
	g.Expect(needs(db)).To(HaveExactElements(strings.Fields(want.Needs)))
	if want.Origins != nil {
		g.Expect(originsOf(db)).To(Equal(*want.Origins))
	}
	g.Expect(db.Awaits).To(Equal(want.Awaits))
	g.Expect(db.Progress.Bootstrapped).To(Equal(want.Ready), "ready")
	g.Expect(db.Runs(profile.IndexWorkloads(nil))).To(Equal(want.Started), "started")
	for _, secret := range want.Owns {
		g.Expect(db.OwnedByOperator(secret)).To(BeTrue(), secret)
	}
	for _, secret := range want.Leaves {
		g.Expect(db.OwnedByOperator(secret)).To(BeFalse(), secret)
	}
}
