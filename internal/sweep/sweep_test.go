package sweep_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/sweep"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
)

const (
	ledger     = "StatefulSet/ledger"
	everything = "delete key roots db-certlatch-store"
	butTheKey  = "delete roots db-certlatch-store"
)

func parse[T any](text string) (value T) {
	must.Do(yaml.Unmarshal([]byte("{"+text+"}"), &value))
	return value
}

// storeOf returns a store that wrote the Secret key for a database with the given claims.
func storeOf(set, database string, claims ...string) sweep.Store {
	content := &store.Store{Origin: types.UID(set), Database: profile.ParseID(database), Secrets: map[string]*store.Record{
		"key": {History: ownership.Written, Data: map[string][]byte{"key": []byte("value")}},
	}}
	if database != "" {
		content.AddDependent(content.Database, claims...)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: store.Name(set), UID: types.UID(set)}}
	must.Do(content.EncodeInto(secret, set))
	return sweep.Store{Secret: secret, Content: content}
}

func requested(s sweep.Store) sweep.Store {
	store.Deletion{CRD: "crd", Store: s.Secret.UID, TrustBundle: "roots"}.Annotate(&s.Secret.ObjectMeta)
	return s
}

type change = func(*sweep.Facts)

// outcome decides for the deleted set db, of which nothing is left but its material, after some changes.
func outcome(changes ...change) string {
	facts := &sweep.Facts{
		Store: requested(storeOf("db", ledger, "plain")), CRD: "crd",
		Secrets:     map[string]*corev1.Secret{"key": new(parse[corev1.Secret]("metadata: {name: key, labels: {certlatch.io/set: db}}, data: {key: dmFsdWU=}"))},
		TrustBundle: new(parse[corev1.ConfigMap]("metadata: {name: roots, labels: {certlatch.io/set: db}}")),
	}
	for _, apply := range changes {
		apply(facts)
	}
	switch decided := sweep.Decide(facts); {
	case decided.Cancel != "":
		return "cancel: " + decided.Cancel
	case decided.Wait != nil:
		return "wait: " + decided.Wait.String()
	case len(decided.Delete) > 0:
		words := []string{"delete"}
		for _, object := range decided.Delete {
			words = append(words, object.GetName())
		}
		return strings.Join(words, " ")
	}
	return "nothing"
}

func served(database string, claims ...string) change {
	return func(f *sweep.Facts) { f.Store = requested(storeOf("db", database, claims...)) }
}

func set(name, spec string) change {
	return func(f *sweep.Facts) {
		f.Sets = append(f.Sets, parse[v1alpha1.SecretSet]("metadata: {name: "+name+"}, spec: {"+spec+"}"))
	}
}

func other(s sweep.Store) change { return func(f *sweep.Facts) { f.Others = append(f.Others, s) } }

// copyOf adds a copy of the store, so many inheritances later or earlier.
func copyOf(name string, later int) change {
	s := storeOf(name, ledger)
	s.Content.Origin, s.Content.Succession = "db", later
	return other(s)
}

func database(reference, spec string) change {
	id := profile.ParseID(reference)
	p, name := id.Profile(), id.Name()
	resource := &unstructured.Unstructured{Object: parse[map[string]any]("metadata: {uid: u, name: " + name + "}, spec: {" + spec + "}")}
	return func(f *sweep.Facts) { f.Databases = append(f.Databases, p.Read(resource)) }
}

func pod(metadata, spec string) change {
	object := parse[corev1.Pod]("metadata: {name: p, " + metadata + "}, spec: {" + spec + "}")
	return func(f *sweep.Facts) {
		f.Workloads = append(f.Workloads, sweep.WorkloadOf("Pod", &object, &object.Spec))
	}
}

func claim(metadata string) change {
	return func(f *sweep.Facts) {
		f.Claims = append(f.Claims, parse[metav1.PartialObjectMetadata]("metadata: {"+metadata+"}"))
	}
}

func markedClaim(name, database string) change {
	return claim("name: " + name + ", annotations: {" + profile.MarkAnnotation(profile.ParseID(database)) + ": m}")
}

func volume(claim string) change {
	return func(f *sweep.Facts) { f.Volumes = append(f.Volumes, sweep.Volume{Name: "pv", Claim: claim}) }
}

type cases map[string]struct {
	changes []change
	want    string
}

func with(changes ...change) []change { return changes }

func (c cases) run(t *testing.T) {
	for name, test := range c {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(outcome(test.changes...)).To(HavePrefix(test.want)) })
	}
}

func TestRequest(t *testing.T) {
	cases{
		"nothing is left":      {nil, everything},
		"the set is back":      {with(set("db", "")), "nothing"},
		"uninstalling":         {with(func(f *sweep.Facts) { f.CRD = "" }), "nothing"},
		"reinstalled":          {with(func(f *sweep.Facts) { f.CRD = "new" }), "cancel: certlatch has been installed anew"},
		"restored":             {with(func(f *sweep.Facts) { f.Store.Secret.UID = "new" }), "cancel: the store has been restored"},
		"damaged":              {with(func(f *sweep.Facts) { f.Store.Content = nil }), "cancel: the store cannot be opened"},
		"inherited":            {with(copyOf("next", 1)), "cancel: SecretSet next has inherited"},
		"yet to be inherited":  {with(set("next", "database: {kind: StatefulSet, name: ledger}")), "wait: SecretSet next is for " + ledger},
		"the same, by Secrets": {with(served(""), set("next", "secrets: [{name: key, source: Generate}]")), "wait: SecretSet next is to write Secret key"},
		"a profile is missing": {with(served("Queue.example.com/jobs")), "wait: database Queue.example.com/jobs may exist"},
		"an unrelated set":     {with(set("next", "database: {kind: StatefulSet, name: other}")), everything},
	}.run(t)
}

func TestWhatIsDeleted(t *testing.T) {
	key := func(edit func(*corev1.Secret)) change { return func(f *sweep.Facts) { edit(f.Secrets["key"]) } }
	forked := func(f *sweep.Facts) { f.Others[0].Content.AddDependent("StatefulSet.apps/other") }
	cases{
		"resumed":                 {with(func(f *sweep.Facts) { f.Secrets["key"] = nil }), butTheKey},
		"adopted":                 {with(func(f *sweep.Facts) { f.Store.Content.Secrets["key"].History = ownership.Adopted }), butTheKey},
		"handed over since":       {with(key(func(s *corev1.Secret) { s.Annotations = map[string]string{v1alpha1.OwnerAnnotation: "external"} })), butTheKey},
		"overwritten since":       {with(key(func(s *corev1.Secret) { s.Data["key"] = []byte("theirs") })), butTheKey},
		"owned since":             {with(key(func(s *corev1.Secret) { s.OwnerReferences = []metav1.OwnerReference{{Name: "theirs"}} })), butTheKey},
		"another set's by now":    {with(key(func(s *corev1.Secret) { s.Labels[v1alpha1.SetLabel] = "other" })), butTheKey},
		"read by a set":           {with(set("app", "secrets: [{name: key}]")), butTheKey},
		"a set's source":          {with(set("app", "secrets: [{name: copy, from: {name: key}}]")), butTheKey},
		"a set's CA":              {with(set("app", "issuer: {ca: {name: key}}")), butTheKey},
		"in a store that stays":   {with(other(storeOf("app", "StatefulSet/app"))), butTheKey},
		"in a store that goes":    {with(other(requested(storeOf("app", "StatefulSet/app")))), everything},
		"but that one has data":   {with(other(requested(storeOf("app", "StatefulSet/app", "its"))), claim("name: its")), "wait: PersistentVolumeClaim its has data of StatefulSet/app"},
		"another's ConfigMap":     {with(func(f *sweep.Facts) { f.TrustBundle.Labels = nil }), "delete key db-certlatch-store"},
		"an earlier name":         {with(copyOf("old", -1)), "delete key roots old-certlatch-store db-certlatch-store"},
		"marked with that name":   {with(copyOf("old", -1), key(func(s *corev1.Secret) { s.Labels[v1alpha1.SetLabel] = "old" })), "delete key roots old-"},
		"that name is in use":     {with(copyOf("old", -1), set("old", "")), butTheKey},
		"that name served others": {with(copyOf("old", -1), forked), butTheKey},
	}.run(t)
}

func TestWorkloads(t *testing.T) {
	const reads = "wait: Pod p reads Secret key"
	moved := func(f *sweep.Facts) { f.Store.Content.Database = "StatefulSet.apps/next" }
	cases{
		"the database":          {with(database(ledger, "")), "wait: StatefulSet ledger exists"},
		"an earlier database":   {with(moved, database(ledger, "")), "wait: StatefulSet ledger exists"},
		"one yet to start":      {with(moved, database("StatefulSet/next", "")), "wait: StatefulSet next exists"},
		"an unnamed database":   {with(served(""), database("PerconaServerMongoDB/orders", "secrets: {users: key}")), "wait: PerconaServerMongoDB orders reads Secret key"},
		"an unrelated database": {with(database("StatefulSet/other", "")), everything},
		"its pod":               {with(pod("ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger}]", "")), "wait: Pod p belongs to " + ledger},
		"a mount":               {with(pod("", "volumes: [{secret: {secretName: key, optional: true}}]")), reads},
		"a projection":          {with(pod("", "volumes: [{projected: {sources: [{secret: {name: key}}]}}]")), reads},
		"a variable":            {with(pod("", "initContainers: [{env: [{valueFrom: {secretKeyRef: {name: key}}}]}]")), reads},
		"a pull secret":         {with(pod("", "imagePullSecrets: [{name: key}]")), reads},
		"a missing Secret":      {with(pod("", "imagePullSecrets: [{name: key}]"), func(f *sweep.Facts) { f.Secrets["key"] = nil }), reads},
		"a client":              {with(pod("", "volumes: [{configMap: {name: roots}}]")), "wait: Pod p reads ConfigMap roots"},
		"an unrelated pod":      {with(pod("", "volumes: [{secret: {secretName: other}}]")), everything},
	}.run(t)
}

func TestVolumes(t *testing.T) {
	const has, mayHave, stray = "wait: PersistentVolumeClaim v has data", "wait: PersistentVolumeClaim v may have data", "wait: PersistentVolumeClaim v is used by nothing"
	mounted := pod("", "volumes: [{persistentVolumeClaim: {claimName: v}}]")
	othersStore := func(f *sweep.Facts) { f.Served = []profile.ID{"StatefulSet.apps/other"} }
	cases{
		"recorded":                   {with(served(ledger, "v"), claim("name: v")), has},
		"being deleted":              {with(served(ledger, "v"), claim("name: v, deletionTimestamp: '2026-03-01T00:00:00Z'")), has},
		"mounted by another now":     {with(served(ledger, "v"), claim("name: v"), mounted), has},
		"marked":                     {with(markedClaim("v", ledger)), has},
		"from a template":            {with(claim("name: data-ledger-12")), "wait: PersistentVolumeClaim data-ledger-12 may have data"},
		"from a namesake's":          {with(claim("name: data-eu-ledger-0"), database("StatefulSet/eu-ledger", "volumeClaimTemplates: [{metadata: {name: data}}]")), everything},
		"labelled":                   {with(served("Cluster/pg"), claim("name: v, labels: {cnpg.io/cluster: pg}")), mayHave},
		"a datacenter's":             {with(served("CassandraDatacenter/dc", "old"), claim("name: v, labels: {cassandra.datastax.com/datacenter: dc}")), mayHave},
		"unrelated":                  {with(claim("name: v")), everything},
		"unrelated by its labels":    {with(served("Cluster/pg"), claim("name: v")), everything},
		"no record of claims":        {with(served(ledger), claim("name: v")), stray},
		"no database":                {with(served(""), claim("name: v")), stray},
		"a kind that is unknown":     {with(served("Other/db"), claim("name: v")), stray},
		"but in use":                 {with(served(""), claim("name: v"), mounted), everything},
		"but another store's":        {with(served(""), markedClaim("v", "StatefulSet/other"), othersStore), everything},
		"but that store is lost":     {with(served(""), markedClaim("v", "StatefulSet/other")), stray},
		"a volume without a claim":   {with(volume("plain")), "wait: PersistentVolume pv had the claim plain, and has data"},
		"one that was not recorded":  {with(served("Cluster/pg"), volume("pg-1-wal")), "wait: PersistentVolume pv had the claim pg-1-wal, and may have data"},
		"an unrelated volume":        {with(volume("v")), everything},
		"a volume of a claim in use": {with(served(""), claim("name: v"), mounted, volume("v")), everything},
	}.run(t)
}
