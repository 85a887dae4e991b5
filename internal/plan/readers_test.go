package plan_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/testpki"
)

const withClients = "trustBundle: {name: clients}, secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [db]}}]"

var (
	mountsCertificate = reader.Use{Object: "Secret/app"}
	mountsBundle      = reader.Use{Object: "ConfigMap/clients"}
)

// deploy starts the one pod of a Deployment.
func (w *world) deploy(name, onChange string, uses ...reader.Use) {
	pod := reader.Pod{Workload: reader.Workload{Kind: "Deployment", Name: name, OnChange: onChange, Rolls: true}}
	pod.Controller.Kind = "ReplicaSet"
	for _, use := range uses {
		pod.Reads = append(pod.Reads, reader.Read{Use: use})
	}
	w.readers = append(w.readers, pod)
	w.replacePod(name)
}

func (w *world) application(name string) *reader.Pod {
	return &w.readers[slices.IndexFunc(w.readers, func(pod reader.Pod) bool { return pod.Workload.Name == name })]
}

func (w *world) replacePod(name string) {
	w.wait(5 * time.Second)
	pod := w.application(name)
	pod.Created = w.now.Add(-time.Second)
	for i := range pod.Reads {
		pod.Reads[i].Started = pod.Created
	}
	w.wait(5 * time.Second)
}

func (w *world) wait(d time.Duration) {
	w.settle()
	w.now = w.now.Add(d)
	w.settle()
}

// behind returns the state of each reader that the status names.
func (w *world) behind() map[string]v1alpha1.ReaderState {
	w.settle()
	states := map[string]v1alpha1.ReaderState{}
	for _, r := range w.set.Status.Readers {
		states[r.Name] = r.State
	}
	return states
}

type states = map[string]v1alpha1.ReaderState

func TestARenewalReachesEachReaderAsItsAnnotationSays(t *testing.T) {
	w := newRunningStatefulSet(t, withClients, nil)
	expiry := w.bundle("app").Expiry()
	w.deploy("restarts", "restart", mountsCertificate)
	w.deploy("reloads", "reload", mountsCertificate)
	w.deploy("subpath", "reload", reader.Use{Object: "Secret/app", Keys: []string{"tls.crt"}, Fixed: "a subPath"})
	w.deploy("typo", "Restart", mountsCertificate)
	w.deploy("verifies", "restart", reader.Use{Object: "Secret/app", Keys: []string{"ca.crt"}}, mountsBundle)
	w.Expect(w.behind()).To(BeEmpty())

	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.behind()).To(Equal(states{"restarts": "Restarting", "reloads": "Reloading", "subpath": "Behind", "typo": "Behind"}))
	w.Expect(w.restarted).To(BeEmpty(), "it did not wait for further changes")
	w.wait(119 * time.Second)
	w.Expect(w.behind()).To(HaveKey("reloads"))
	w.roll()
	w.replacePod("restarts")
	w.Expect(w.restarted).To(Equal([]string{"restarts"}))
	w.Expect(w.set.Status.Readers).To(HaveExactElements(
		And(HaveField("Message", ContainSubstring("through a subPath, which never reloads")), HaveField("Expiry.Time", BeTemporally("==", expiry))),
		HaveField("Message", ContainSubstring(`is "Restart"; restart it, or annotate it`))))
	w.Expect(w.inUse()).To(And(HaveField("Reason", "ReadersBehind"), be("False", "Deployment shop/subpath is behind in Secret app since")))

	// Many renewals later it still has the first certificate.
	for range 12 {
		w.wait(65 * day)
	}
	w.roll()
	w.Expect(w.set.Status.Readers[0].Expiry.Time).To(BeTemporally("==", expiry))
	w.application("typo").Workload.OnChange = "restart"
	w.replacePod("subpath")
	w.replacePod("restarts")
	w.Expect(w.restarted[len(w.restarted)-1]).To(Equal("typo"))
	w.replacePod("typo")
	w.Expect(w.inUse()).To(be("True", ""))
	w.Expect(w.snapshot().ReadersAreInDoubt()).To(BeFalse(), "a settled set would go on listing pods")
}

func TestEveryStepWaitsForEveryReader(t *testing.T) {
	w := newRunningStatefulSet(t, withClients, nil)
	w.deploy("neither", "", mountsCertificate)
	w.deploy("restarts", "restart", mountsBundle, mountsCertificate)
	w.request(v1alpha1.RotateAnnotation, "1")
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch", "Drop"} {
		w.Expect(w.roll()).To(Equal(step))
		w.Expect(w.rotation().Message).To(And(ContainSubstring("Deployment shop/neither is behind"),
			ContainSubstring("restart it, or annotate it certlatch.io/on-change"), ContainSubstring("to spec.overrides")))
		w.approve()
		w.Expect(w.rotation()).To(waitAt(step, "Deployment shop/restarts"), "the override passed over a restart that was under way")
		w.replacePod("restarts")
	}
	w.Expect(w.rotation()).To(BeZero())
	w.Expect(w.restarted).To(HaveLen(3))
	w.Expect(w.behind()).To(Equal(states{"neither": "Behind"}))
}

func TestARestartThatNeverEndsNeedsAPerson(t *testing.T) {
	w := newRunningStatefulSet(t, withClients, nil)
	w.deploy("crashes", "restart", mountsBundle)
	w.request(v1alpha1.RotateAnnotation, "1")
	w.roll()
	w.Expect(w.rotation()).To(And(waitAt("Trust", "its restart began at"), HaveField("OverrideToken", "")))
	w.wait(10 * time.Minute)
	w.approve()
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Switch"))
	w.Expect(w.restarted).To(HaveLen(1))
}

func TestNoStepIsFasterThanTheKubelet(t *testing.T) {
	w := newRunningStatefulSet(t, withClients, nil)
	w.request(v1alpha1.RotateAnnotation, "1")
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch", "Drop"} {
		w.wait(5 * time.Second)
		for i := range w.pods {
			w.pods[i].CreationTimestamp.Time = w.now
		}
		w.wait(113 * time.Second)
		w.Expect(w.rotation()).To(waitAt(step, "the kubelet may take until"))
		w.Expect(w.last.Recheck).To(BeTemporally("~", w.now.Add(2*time.Second), time.Second))
		w.wait(2 * time.Second)
	}
	w.Expect(w.rotation()).To(BeZero())
}

func TestASetWithoutADatabaseGoesByItsReaders(t *testing.T) {
	w := newWorld(t, withClients)
	w.deploy("reloads", "reload", mountsCertificate)
	w.request(v1alpha1.RotateAnnotation, "1")
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch", "Drop"} {
		w.Expect(w.rotation()).To(waitAt(step, "Deployment shop/reloads"))
		w.wait(2 * time.Minute)
	}
	w.Expect(w.rotation()).To(BeZero())
	w.Expect(w.inUse()).To(be("True", ""))
}

func TestAPodThatWaitedForItsSecretIsNotBehind(t *testing.T) {
	w := newWorld(t, wiki+", secrets: [{name: db-app, role: app, source: Generate}]")
	w.deploy("early", "restart", reader.Use{Object: "Secret/db-app", Keys: []string{"uri"}, Fixed: "a variable"})
	w.deploy("whole", "", reader.Use{Object: "Secret/db-app", Fixed: "envFrom"})
	w.setDatabase("instances: 1")
	w.wait(5 * time.Second)
	w.Expect(w.behind()).To(BeEmpty())
	w.Expect(w.restarted).To(BeEmpty())
}

func TestALostStoreStillKnowsAnOldPod(t *testing.T) {
	w := newRunningStatefulSet(t, withClients, nil)
	w.secrets["app"].CreationTimestamp.Time = w.now
	w.deploy("old", "", mountsCertificate)
	w.request(v1alpha1.RenewAnnotation, "1")
	w.settle()
	w.secrets["app"].ManagedFields[0].Time = new(metav1.NewTime(w.now))
	w.deploy("new", "", mountsCertificate)
	w.loseStore()
	w.Expect(w.behind()).To(Equal(states{"old": "Behind"}))
}

func TestReadersRestartOnceTheOperatorHasAppliedAPassword(t *testing.T) {
	type object = map[string]any
	now := func(w *world) string { return w.now.UTC().Format(time.RFC3339) }
	initialized := func(kind string) object { return object{"conditions": []any{object{"type": kind, "status": "True"}}} }
	for name, tc := range map[string]struct {
		kind, spec, secret string
		ready              object
		apply              func(w *world, status object)
	}{
		"an owner": {"Cluster", "instances: 1", "db-app", initialized("Ready"), func(w *world, status object) {
			status["secretsResourceVersion"] = object{"applicationSecretVersion": w.secrets["db-app"].ResourceVersion}
		}},
		"a managed role": {"Cluster", "managed: {roles: [{name: bi, passwordSecret: {name: bi}}]}", "bi", initialized("Ready"), func(w *world, status object) {
			status["managedRolesStatus"] = object{"passwordStatus": object{"bi": object{"resourceVersion": w.secrets["bi"].ResourceVersion}}}
		}},
		"system users": {"PerconaServerMongoDB", "", users, object{"state": "ready"}, func(w *world, _ object) {
			w.put("internal-db-users", w.data(users))
		}},
		"a custom user": {"PerconaServerMongoDB", "users: [{name: bi, passwordSecretRef: {name: bi}}]", "bi", object{"state": "ready"}, func(w *world, _ object) {
			metav1.SetMetaDataAnnotation(&w.secrets["bi"].ObjectMeta, "percona.com/db-bi-hash", fmt.Sprintf("%x", sha256.Sum256(w.data("bi")["password"])))
		}},
		"a datacenter": {"CassandraDatacenter", "clusterName: db", "db-superuser", initialized("Initialized"), func(w *world, status object) {
			status["usersUpserted"] = now(w)
		}},
		"a K8ssandra cluster": {"K8ssandraCluster", "cassandra: {datacenters: [{metadata: {name: dc}}]}", "db-superuser", initialized("CassandraInitialized"), func(w *world, status object) {
			status["datacenters"] = object{"dc": object{"cassandra": object{"usersUpserted": now(w)}}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "database: {kind: "+tc.kind+", name: db}, unlisted: Generate")
			w.setDatabase(tc.spec)
			w.run()
			w.resource.Object["status"] = tc.ready
			tc.apply(w, tc.ready)
			w.deploy("web", "restart", reader.Use{Object: reader.Secret(tc.secret), Fixed: "envFrom"})

			w.request(v1alpha1.RotatePasswordsAnnotation, tc.secret+"@1")
			w.wait(time.Minute)
			w.Expect(w.set.Status.Readers).To(ConsistOf(HaveField("Message", ContainSubstring("has yet to apply the new password"))))
			w.Expect(w.restarted).To(BeEmpty())
			tc.apply(w, tc.ready)
			w.wait(2 * time.Second)
			w.Expect(w.restarted).To(HaveLen(1))
		})
	}
}

func TestReadersAreNotRestartedOntoWhatTheDatabaseLacks(t *testing.T) {
	old, next := testpki.Root("old"), testpki.Root("next")
	for why, changed := range map[string]data{"is not ready": old.Leaf("db").Data(next), "may not have the change": next.Leaf("db").Data(next)} {
		w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls}]", map[string]data{"app": old.Leaf("db").Data(old)})
		w.deploy("web", "restart", mountsCertificate)
		w.put("app", changed)
		w.wait(time.Hour)
		w.Expect(w.set.Status.Readers).To(ConsistOf(HaveField("Message", ContainSubstring(why))))
		w.Expect(w.restarted).To(BeEmpty())
	}
}

func TestReapersCertificatesDoNotRestartCassandra(t *testing.T) {
	w := newWorld(t, "database: {kind: K8ssandraCluster, name: db}, unlisted: Generate, freeze: {timeout: 0s}")
	w.setDatabase("cassandra: {datacenters: [{metadata: {name: dc}}]}, reaper: {encryption: {serverCertName: server, clientCertName: client}}")
	w.run()
	w.deploy("reaper", "restart", reader.Use{Object: "Secret/server"})
	w.request(v1alpha1.RenewAnnotation, "1")
	w.wait(time.Minute)
	w.Expect(w.inUse()).To(be("False", "Deployment shop/reaper"))
	w.Expect(w.restarted).To(HaveLen(1))
	w.Expect(w.restarts).To(BeEmpty())
}

func TestAPoolersPodReloads(t *testing.T) {
	w := newWorld(t, forPostgres+", freeze: {timeout: 0s}")
	w.setDatabase(ownServerCert)
	w.run()
	w.deploy("pool", "", reader.Use{Object: "Secret/server"})
	w.application("pool").Labels = map[string]string{"cnpg.io/cluster": "db", "cnpg.io/poolerName": "pool"}
	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.behind()).To(Equal(states{"pool": "Reloading"}))
	w.wait(2 * time.Minute)
	w.Expect(w.behind()).To(BeEmpty())
}

func TestSetsThatShareACATakeItsStepsTogether(t *testing.T) {
	old, next := testpki.Root("team"), testpki.Root("team")
	const spec = "issuer: {ca: {name: team-ca}}, secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [db]}}]"
	fast := newRunningStatefulSet(t, spec, map[string]data{"team-ca": old.Data(old)})
	slow := newRunningStatefulSet(t, spec, map[string]data{"team-ca": old.Data(old)})
	// Each world has a store of its own under the one name, so the other knows it by another.
	tell := func() {
		for from, to := range map[*world]*world{fast: slow, slow: fast} {
			to.peers = []*world{{set: from.set.DeepCopy()}}
			to.peers[0].set.Name, to.peers[0].set.Spec.Database, to.peers[0].set.Spec.Secrets = "other", nil, nil
			to.peers[0].set.Status.Secrets[0].Name = "other"
		}
		fast.settle()
		slow.settle()
	}
	tell()
	fast.put("team-ca", next.Data(next))
	fast.roll()
	fast.Expect(fast.rotation()).To(waitAt("Trust", "SecretSet other signs with the same CA"), "the other has yet to notice")

	slow.put("team-ca", next.Data(next))
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch"} {
		slow.settle()
		fast.roll()
		tell()
		fast.Expect(fast.rotation()).To(waitAt(step, "SecretSet other"))
		slow.Expect(slow.roll()).NotTo(Equal(step))
		tell()
		fast.Expect(fast.rotation().Step).NotTo(Equal(step))
	}
	fast.Expect(fast.roll()).To(BeEmpty())
	fast.Expect(fast.bundle("app").Trust).To(ConsistOf(next.Certificate))
}
