package profile_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

const (
	percona  = "PerconaServerMongoDB"
	earlier  = "creationTimestamp: '2026-01-01T00:00:00Z'"
	later    = "creationTimestamp: '2026-03-01T00:00:00Z'"
	labelled = "labels: {app.kubernetes.io/managed-by: percona-server-mongodb-operator, app.kubernetes.io/instance: db}"
)

func object(kind, metadata, rest string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	must.Do(yaml.Unmarshal([]byte("{kind: "+kind+", metadata: {"+metadata+"}, "+rest+"}"), u))
	return u
}

func read(kind, rest string) *profile.Database {
	p := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: kind}))
	return p.Read(object(kind, "name: db, namespace: shop, uid: u1, creationTimestamp: '2026-02-01T00:00:00Z'", rest))
}

// needs describes each need as Secret[/first key][!], where ! means that it cannot be generated.
func needs(db *profile.Database) []string {
	var all []string
	for _, need := range db.Needs {
		text := need.Secret
		if len(need.Keys) == 1 {
			text += "/" + need.Keys[0].Name
		}
		if need.External {
			text += "!"
		}
		all = append(all, text)
	}
	return all
}

func TestPerconaCertificate(t *testing.T) {
	g := NewWithT(t)
	need, _ := read(percona, `spec: {clusterServiceDNSSuffix: svc.example, sharding: {enabled: true, configsvrReplSet: {size: 1}},
		replsets: [{name: a, size: 2, splitHorizons: {db-a-0: {out: "a0.example:27017"}}}]}`).Role("ssl")
	g.Expect(need.TLS.Hosts).To(ConsistOf(
		"db-a-0.db-a.shop.svc.example", "db-a-1.db-a.shop.svc.example", "db-cfg-0.db-cfg.shop.svc.example", "db-mongos.shop.svc.example", "a0.example"))
	g.Expect(need.TLS.IssueNames).To(And(HaveLen(2+3*8+1),
		ContainElements("localhost", "*.shop.svc.clusterset.local", "db-a", "*.db-a.shop", "*.db-cfg.shop.svc.example", "db-mongos.shop.svc.clusterset.local")))
	g.Expect(need.TLS.Member).To(BeTrue())

	need, _ = read(percona, "spec: {secrets: {keyFile: k}, replsets: [{name: a, size: 2000000000}]}").Role("ssl")
	g.Expect(need.TLS.Member).To(BeFalse())
	g.Expect(need.TLS.Hosts).To(HaveLen(50))
}

func TestAnUnreadableDatabaseHasAFaultAndNoNeeds(t *testing.T) {
	for _, spec := range []string{"replsets: none", "secrets: {ssl: 'a,b'}", "users: [{name: 'a b'}]"} {
		NewWithT(t).Expect(read(percona, "spec: {"+spec+"}")).To(And(HaveField("Fault", HaveOccurred()), HaveField("Needs", BeEmpty())), spec)
	}
}

func TestStatefulSetNeeds(t *testing.T) {
	db := read("StatefulSet", `spec: {template: {spec: {
		volumes: [{secret: {secretName: a, items: [{key: k}]}}, {secret: {secretName: no1, optional: true}}, {projected: {sources: [{secret: {name: b}}, {}]}}, {}],
		initContainers: [{envFrom: [{secretRef: {name: c}}, {secretRef: {name: no2, optional: true}}, {}]}],
		containers: [{env: [{valueFrom: {secretKeyRef: {name: d, key: k}}}, {valueFrom: {secretKeyRef: {name: no3, key: k, optional: true}}}, {}]}]}}}`)
	NewWithT(t).Expect(needs(db)).To(Equal([]string{"a/k!", "b!", "c!", "d/k"}))
}

func TestPresence(t *testing.T) {
	const (
		template = "volumeClaimTemplates: [{metadata: {name: data}}]"
		mounts   = "template: {spec: {volumes: [{persistentVolumeClaim: {claimName: disk}}, {persistentVolumeClaim: {claimName: seed, readOnly: true}}]}}"
		bound    = ", annotations: {pv.kubernetes.io/bind-completed: 'yes', pv.kubernetes.io/bound-by-controller: 'yes'}"
		own      = "name: data-db-0, managedFields: [{manager: kube-controller-manager}], "
	)
	both := func(name string) profile.Presence { return profile.Presence{Volume: name, OldVolume: name} }
	for name, tc := range map[string]struct {
		kind, rest, workload, volume string
		open                         bool
		want                         profile.Presence
	}{
		"nothing":                {},
		"owned workload":         {workload: "ownerReferences: [{uid: u1}]", want: profile.Presence{Runs: true}},
		"restored workload":      {workload: labelled, want: profile.Presence{Runs: true}},
		"predecessor's workload": {workload: labelled + ", ownerReferences: [{uid: u0}]"},
		"volume by label":        {volume: "name: v, " + labelled + ", " + later, want: both("v")},
		"volume by name":         {volume: "name: mongod-data-db-rs0-0, " + later, want: both("mongod-data-db-rs0-0")},
		"neighbour's volume":     {volume: "name: mongod-data-db-eu-rs0-0, labels: {app.kubernetes.io/managed-by: percona-server-mongodb-operator, app.kubernetes.io/instance: db-eu}"},
		"volume being deleted":   {volume: "name: v, deletionTimestamp: '2026-03-01T00:00:00Z', " + labelled},
		"restored with it":       {workload: labelled, volume: "name: v, " + labelled + ", " + later, want: profile.Presence{Runs: true, Volume: "v", OldVolume: "v"}},
		"its workload's volume":  {workload: "ownerReferences: [{uid: u1}]", volume: "name: v, " + labelled + ", " + later, want: profile.Presence{Runs: true, Volume: "v"}},
		"running on an older":    {workload: labelled, volume: "name: v, " + labelled + ", " + earlier, want: profile.Presence{Runs: true, Volume: "v", OldVolume: "v"}},

		"held pod's claim":     {kind: "StatefulSet", volume: own + later},
		"released pod's claim": {kind: "StatefulSet", volume: own + later, open: true, want: profile.Presence{Volume: "data-db-0"}},
		"predecessor's claim":  {kind: "StatefulSet", volume: own + earlier, want: both("data-db-0")},
		"once scheduled":       {kind: "StatefulSet", volume: own + later + ", annotations: {volume.kubernetes.io/selected-node: a}", want: both("data-db-0")},
		"scaled to zero":       {kind: "StatefulSet", rest: "replicas: 0", volume: own + later, want: both("data-db-0")},

		"plain claim from the same sync": {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + later + bound},
		"plain claim never bound":        {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + earlier},
		"plain claim bound long before":  {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + earlier + bound, want: both("disk")},
		"plain claim once scheduled":     {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + later + ", annotations: {volume.kubernetes.io/selected-node: a}", want: both("disk")},
		"plain claim of a given volume":  {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + later + ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}", want: both("disk")},
		"plain claim restored":           {kind: "StatefulSet", rest: mounts, volume: "name: disk, " + later + ", labels: {velero.io/restore-name: r}", want: both("disk")},
		"plain claim only read":          {kind: "StatefulSet", rest: mounts, volume: "name: seed, " + earlier + bound},
		"marked claim of any name":       {kind: "StatefulSet", volume: "name: any, " + later + ", annotations: {" + profile.MarkAnnotation("StatefulSet/db") + ": m}", want: both("any")},
		"neighbour's claim":              {kind: "StatefulSet", volume: "name: data-db-eu-0"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			volumes := make([]metav1.PartialObjectMetadata, 1)
			g.Expect(yaml.Unmarshal([]byte("{"+tc.volume+"}"), &volumes[0].ObjectMeta)).To(Succeed())
			workloads := profile.IndexWorkloads([]unstructured.Unstructured{*object("StatefulSet", tc.workload, "")})
			db := read(cmp.Or(tc.kind, percona), "spec: {"+template+", "+tc.rest+"}")
			g.Expect(db.Presence(workloads, volumes, tc.open)).To(Equal(tc.want))
		})
	}
}
