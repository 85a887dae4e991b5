package ownership_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
)

func secret(metadata string) *corev1.Secret {
	s := &corev1.Secret{}
	must.Do(yaml.UnmarshalStrict([]byte("{"+metadata+"}"), &s.ObjectMeta))
	return s
}

func claim(kind, manifest string) ownership.Claim {
	resource := &unstructured.Unstructured{}
	must.Do(yaml.Unmarshal([]byte(manifest), &resource.Object))
	at := slices.IndexFunc(ownership.ClaimKinds(), func(k ownership.ClaimKind) bool { return k.Kind == kind })
	return ownership.ClaimKinds()[at].Targets(resource)[0].Claim
}

func TestDecide(t *testing.T) {
	const (
		external = "annotations: {certlatch.io/owner: external}"
		adopt    = "annotations: {certlatch.io/owner: certlatch}"
		ours     = "labels: {certlatch.io/set: db}"
		ownedBy  = "ownerReferences: [{kind: Database, name: db, controller: true}]"
		byCert   = "annotations: {cert-manager.io/certificate-name: web}"
	)
	wrote := func(manager, fields string) string {
		return "managedFields: [{manager: " + manager + ", fieldsV1: {" + fields + "}}]"
	}
	type facts = ownership.Facts
	var (
		operator    = ownership.Operator{Kind: "Database", Manager: "operator"}
		certificate = []ownership.Claim{claim("Certificate", "{spec: {secretName: web}, metadata: {name: web}}")}
		read        = func(h ownership.History) ownership.Verdict {
			return ownership.Verdict{Action: ownership.Read, History: h}
		}
		take = func(h ownership.History) ownership.Verdict {
			return ownership.Verdict{Action: ownership.Take, History: h}
		}
		write = func(h ownership.History) ownership.Verdict {
			return ownership.Verdict{Action: ownership.Write, History: h}
		}
		refuse = func(why string) ownership.Verdict { return ownership.Verdict{Action: ownership.Refuse, Why: why} }
	)
	for name, tc := range map[string]struct {
		facts facts
		want  ownership.Verdict
	}{
		"absent, external": {facts{}, read(ownership.NotOurs)},
		"absent, generate": {facts{Writes: true}, write(ownership.Written)},

		"external outranks Generate":       {facts{Writes: true, Secret: secret(external), Claims: certificate}, read(ownership.HandedOver)},
		"external on ours hands it over":   {facts{Secret: secret(external + "," + ours), History: ownership.Adopted}, read(ownership.HandedOver)},
		"external on an external":          {facts{Secret: secret(external)}, read(ownership.NotOurs)},
		"a handover outlives the Secret":   {facts{Writes: true, History: ownership.HandedOver}, read(ownership.HandedOver)},
		"the spec gives a Secret up":       {facts{Secret: secret(ours), History: ownership.Written}, read(ownership.NotOurs)},
		"certlatch adopts":                 {facts{Writes: true, Secret: secret(adopt)}, take(ownership.Adopted)},
		"certlatch adopts under External":  {facts{Secret: secret(adopt)}, take(ownership.Adopted)},
		"certlatch takes a handover back":  {facts{Secret: secret(adopt), History: ownership.HandedOver}, take(ownership.Adopted)},
		"an adoption outlives the Secret":  {facts{History: ownership.Adopted}, write(ownership.Adopted)},
		"adopted and changed before use":   {facts{Secret: secret(adopt), History: ownership.Adopted, Altered: true}, take(ownership.Adopted)},
		"adopted and changed in use":       {facts{Secret: secret(adopt), History: ownership.Adopted, Altered: true, Relied: true}, write(ownership.Adopted)},
		"no adoption from a live issuer":   {facts{Secret: secret(adopt), Claims: certificate}, refuse("Certificate web targets it")},
		"no adoption from another set":     {facts{Secret: secret(adopt), OtherSet: "other"}, read(ownership.NotOurs)},
		"a misspelt owner is not guessed":  {facts{Secret: secret("annotations: {certlatch.io/owner: External}")}, refuse(`is "External"`)},
		"our mark rebuilds the store":      {facts{Writes: true, Secret: secret(ours)}, take(ownership.Written)},
		"our mark under an issuer's":       {facts{Writes: true, Secret: secret(ours + "," + byCert)}, refuse("written by cert-manager")},
		"another set's mark":               {facts{Writes: true, Secret: secret("labels: {certlatch.io/set: old}")}, refuse("written by SecretSet old")},
		"another set writes it":            {facts{Writes: true, OtherSet: "other"}, refuse("SecretSet other writes it")},
		"a claim comes before generating":  {facts{Writes: true, Claims: certificate}, refuse("Certificate web targets it")},
		"named by managed fields":          {facts{Writes: true, Secret: secret(wrote("kubectl-create", `"f:data": {"f:a": {}}`))}, refuse("the field manager kubectl-create; annotate")},
		"named by stringData":              {facts{Writes: true, Secret: secret(wrote("helm", `"f:stringData": {"f:a": {}}`))}, refuse("the field manager helm")},
		"a labeller is no writer":          {facts{Writes: true, Secret: secret(wrote("labeller", `"f:metadata": {"f:labels": {}}`))}, refuse("an unknown writer")},
		"named by its owner":               {facts{Writes: true, Secret: secret(ownedBy)}, refuse("the controller of Database db")},
		"an edit in use is put back":       {facts{Writes: true, Secret: secret(ours), History: ownership.Written, Altered: true, Relied: true}, write(ownership.Written)},
		"an edit before use may be right":  {facts{Writes: true, Secret: secret(ours), History: ownership.Written, Altered: true}, refuse("changed it")},
		"no fight with a controller":       {facts{Writes: true, Secret: secret("labels: {kustomize.toolkit.fluxcd.io/name: app}"), History: ownership.Written, Altered: true, Relied: true}, refuse("Flux changed it")},
		"the operator's, by manager":       {facts{Operator: operator, Secret: secret(wrote("operator", `"f:data": {"f:a": {}}`))}, refuse("the database operator")},
		"the operator's, by owner":         {facts{Operator: operator, Secret: secret(ownedBy)}, refuse("the database operator")},
		"the operator's, by Certificate":   {facts{Operator: operator, Secret: secret(byCert), Claims: []ownership.Claim{claim("Certificate", "{spec: {secretName: web}, metadata: {"+ownedBy+"}}")}}, refuse("the database operator")},
		"the operator's, once started":     {facts{Operator: operator, Secret: secret(ownedBy), Started: true}, read(ownership.NotOurs)},
		"the operator's, overwritten":      {facts{Operator: operator, Secret: secret(ownedBy + "," + byCert)}, read(ownership.NotOurs)},
		"the operator's, declared as good": {facts{Operator: operator, Secret: secret(ownedBy + "," + external)}, read(ownership.NotOurs)},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			tc.facts.Set = "db"
			got := ownership.Decide(tc.facts)
			if tc.want.Action == ownership.Refuse {
				g.Expect(got).To(And(HaveField("Action", ownership.Refuse), HaveField("History", tc.facts.History), HaveField("Why", ContainSubstring(tc.want.Why))))
			} else {
				g.Expect(got).To(Equal(tc.want))
			}
		})
	}
}

func TestEverySetAgreesOnTheWriter(t *testing.T) {
	set := func(name string, age time.Duration, source v1alpha1.Source) *v1alpha1.SecretSet {
		return &v1alpha1.SecretSet{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(time.Unix(1000, 0).Add(-age))},
			Spec:       v1alpha1.SecretSetSpec{Secrets: []v1alpha1.SecretEntry{{Name: "app", Source: source}}},
		}
	}
	old, young, twin := set("old", time.Minute, "Generate"), set("a", 0, "Generate"), set("b", 0, "Generate")
	incumbent := set("incumbent", 0, "External")
	incumbent.Status.Secrets = []v1alpha1.SecretStatus{{Name: "app", Owner: v1alpha1.OwnerCertlatch}}

	for _, tc := range []struct {
		secret        *corev1.Secret
		winner, loser *v1alpha1.SecretSet
	}{
		{nil, old, young},
		{nil, young, twin},
		{nil, incumbent, old},
		{secret("labels: {certlatch.io/set: a}"), young, incumbent},
	} {
		g := NewWithT(t)
		reader := set("reader", time.Hour, "External")
		g.Expect(ownership.Writer("app", tc.secret, tc.winner, []*v1alpha1.SecretSet{reader, tc.loser})).To(BeEmpty())
		g.Expect(ownership.Writer("app", tc.secret, tc.loser, []*v1alpha1.SecretSet{reader, tc.winner})).To(Equal(tc.winner.Name))
	}
}

func TestOnlyAMergeOfListedKeysAddsToASecret(t *testing.T) {
	const data = "data: [{secretKey: a}, {secretKey: b}]"
	for spec, want := range map[string][]string{
		"target: {creationPolicy: Merge}, " + data:                                    {"a", "b"},
		"target: {creationPolicy: CreateOrMerge}, " + data:                            {},
		"target: {creationPolicy: Merge, template: {data: {c: d}}}, " + data:          {"c"},
		"target: {creationPolicy: Merge}, dataFrom: [{extract: {key: all}}], " + data: {},
		data: {},
	} {
		NewWithT(t).Expect(claim("ExternalSecret", "{metadata: {name: app}, spec: {"+spec+"}}").Added()).To(ConsistOf(want), spec)
	}
}
