package plan_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

type data = map[string][]byte

const (
	forDB       = "database: {kind: PerconaServerMongoDB, name: db}"
	generateAll = forDB + ", unlisted: Generate"
	users       = "percona-server-mongodb-users"
	key         = "db-mongodb-encryption-key"
)

// world feeds one plan's writes into the next snapshot, so that a test can follow a set through
// time. The controller that does this for real is tested in test/e2e.
type world struct {
	Gomega
	t           *testing.T
	now         time.Time
	set         *v1alpha1.SecretSet
	resource    *unstructured.Unstructured
	presence    profile.Presence
	volumes     []profile.Volume
	secrets     map[string]*corev1.Secret
	unconfirmed bool
	version     int
	last        *plan.Plan
	configMaps  map[string]*corev1.ConfigMap
	accounts    map[string]*corev1.ServiceAccount
	pods        []corev1.Pod
	poolers     []profile.Pooler
	restarts    []string
	// readers are the pods of applications, and restarted names those that were told to restart.
	readers   []reader.Pod
	restarted []string
	// peers are other sets of the namespace.
	peers []*world
	// remote answers the requests of one pass before the next.
	remote  func(issuer.Request) issuer.Answer
	answers map[string]issuer.Answer
}

func newWorld(t *testing.T, spec string) *world {
	w := &world{Gomega: NewWithT(t), t: t, now: time.Now(), secrets: map[string]*corev1.Secret{}}
	w.set = &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "set", UID: "set"}}
	w.setSpec(spec)
	return w
}

// newRunningWorld returns a world whose database was released on the spec, and runs.
func newRunningWorld(t *testing.T, spec string, external map[string]data) *world {
	w := newWorld(t, spec)
	for name, content := range external {
		w.put(name, content)
	}
	w.setDatabase("")
	w.settle()
	w.Expect(w.last.Store.Released).To(BeEquivalentTo("db"))
	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	w.now = w.set.Status.Freeze.Until.Time
	return w
}

func (w *world) setSpec(spec string) {
	w.set.Spec = v1alpha1.SecretSetSpec{}
	w.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &w.set.Spec)).To(Succeed())
}

func (w *world) setDatabase(spec string) {
	w.resource = &unstructured.Unstructured{}
	w.Expect(yaml.Unmarshal(fmt.Appendf(nil, "{kind: %s, metadata: {name: db, namespace: shop, uid: db}, spec: {%s}}", w.set.Spec.Database.Kind, spec), w.resource)).To(Succeed())
}

// save gives the manager each key whose value it changes, as the API server does.
func (w *world) save(secret *corev1.Secret, manager string) {
	before := cmp.Or(w.secrets[secret.Name], &corev1.Secret{})
	managers := ownership.ManagersOf(before)
	secret.ManagedFields = nil
	for key, value := range secret.Data {
		entry := metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:` + key + `":{}}}`)}
		if bytes.Equal(before.Data[key], value) && len(managers[key]) > 0 {
			entry.Manager = managers[key][0]
		}
		secret.ManagedFields = append(secret.ManagedFields, entry)
	}
	w.version++
	secret.ResourceVersion = strconv.Itoa(w.version)
	w.secrets[secret.Name] = secret
}

func (w *world) put(name string, content data) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if before := w.secrets[name]; before != nil {
		secret = before.DeepCopy()
	}
	secret.Data = content
	w.save(secret, "someone")
}

func (w *world) declareOwner(name string, owner v1alpha1.Owner) {
	metav1.SetMetaDataAnnotation(&w.secrets[name].ObjectMeta, v1alpha1.OwnerAnnotation, string(owner))
}

func (w *world) loseStore() { delete(w.secrets, store.Name(w.set.Name)) }

// replaceSet deletes the set, and creates another.
func (w *world) replaceSet(name, spec string) {
	w.version++
	w.set = &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: apitypes.UID(strconv.Itoa(w.version))}}
	w.setSpec(spec)
}

// ready settles, and returns the condition.
func (w *world) ready() *metav1.Condition {
	w.t.Helper()
	w.settle()
	return meta.FindStatusCondition(w.set.Status.Conditions, v1alpha1.ConditionReady)
}

func (w *world) snapshot() *state.Snapshot {
	objects := snapshot.NewObjects()
	objects.Inputs = state.Inputs{Secrets: w.secrets, ConfigMaps: w.configMaps, ServiceAccounts: w.accounts}
	objects.Members = &state.Members{Pods: w.pods, Poolers: w.poolers, Wanted: 3}
	objects.Pods = w.readers
	for _, peer := range w.peers {
		objects.AddSet(peer.set)
	}
	if w.resource != nil {
		db := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: w.resource.GetKind()})).Read(w.resource)
		objects.AddDatabase(db)
	}
	for name, secret := range w.secrets {
		if _, isStore := store.SetOf(name); isStore {
			objects.AddStore(secret)
		}
	}
	snap := objects.Load(w.set)
	if snap.Fault != nil {
		w.Expect(snap.Fault.Reason).NotTo(Equal("InvalidSpec"), snap.Fault.Message)
	}
	snap.Presence, snap.Volumes, snap.FreezeUnconfirmed, snap.Answers = w.presence, w.volumes, w.unconfirmed, w.answers
	return snap
}

// pass decides once and carries out at most limit writes. It returns how many the plan had.
func (w *world) pass(limit int) int {
	w.last = plan.Decide(w.snapshot(), w.now, state.Random{})
	if w.last.Store == nil {
		w.set.Status = w.last.Status
		return 0
	}

	writes, stored := w.last.Secrets, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: store.Name(w.set.Name)}}
	w.Expect(w.last.Store.EncodeInto(stored, w.set.Name)).To(Succeed())
	if before := w.secrets[stored.Name]; before == nil || string(before.Data["store.json"]) != string(stored.Data["store.json"]) {
		writes = append([]*corev1.Secret{stored}, writes...)
	}
	for _, secret := range writes[:min(limit, len(writes))] {
		w.save(secret, ownership.FieldManager)
	}
	if limit > len(writes) {
		for _, volume := range w.last.Marks {
			w.volumes[slices.Index(w.volumes, volume)].Mark, writes = w.last.Store.Mark, append(writes, nil)
		}
		if bundle := w.last.TrustBundle; bundle != nil {
			w.configMaps, writes = map[string]*corev1.ConfigMap{bundle.Name: bundle}, append(writes, nil)
		}
		if revision := w.last.Restart; revision != "" {
			w.Expect(unstructured.SetNestedField(w.resource.Object, revision, w.snapshot().Database.Profile.Rollout.Field...)).To(Succeed())
			w.restarts, writes = append(w.restarts, revision), append(writes, nil)
		}
		for _, restart := range w.last.Restarts {
			w.application(restart.Name).Workload.RestartedAt = restart.At
			w.restarted, writes = append(w.restarted, restart.Name), append(writes, nil)
		}
		w.version++
		w.set.Status, w.set.ResourceVersion = w.last.Status, strconv.Itoa(w.version)
	}
	return len(writes) + w.ask()
}

// ask puts the last plan's requests to the remote issuer, and returns how many answers are new.
func (w *world) ask() (news int) {
	before := w.answers
	w.answers = map[string]issuer.Answer{}
	for _, request := range w.last.Requests {
		answer, known := before[request.ID]
		if _, pending := errors.AsType[issuer.Pending](answer.Err); !known || pending {
			if answer = w.remote(request); !known || !errors.Is(answer.Err, before[request.ID].Err) {
				news++
			}
		}
		w.answers[request.ID] = answer
	}
	return news
}

// settle passes until there is nothing to write, and fails if that never comes.
func (w *world) settle() {
	w.t.Helper()
	for range 12 {
		if w.pass(100) == 0 {
			return
		}
	}
	w.t.Fatal("the set does not settle")
}

// status settles, and returns what is then said of a Secret.
func (w *world) status(name string) v1alpha1.SecretStatus {
	w.t.Helper()
	w.settle()
	for _, status := range w.set.Status.Secrets {
		if status.Name == name {
			return status
		}
	}
	w.t.Fatalf("no status for %s", name)
	panic("unreachable")
}

func (w *world) override(name string) {
	token := w.status(name).OverrideToken
	w.Expect(token).NotTo(BeEmpty())
	w.set.Spec.Overrides = append(w.set.Spec.Overrides, v1alpha1.Override{Token: token})
}

// data settles, and returns what a Secret then holds.
func (w *world) data(name string) data {
	w.t.Helper()
	if w.settle(); w.secrets[name] == nil {
		return nil
	}
	return w.secrets[name].Data
}

func (w *world) bundle(name string) *pki.Bundle {
	w.t.Helper()
	bundle, fault := pki.Parse(w.data(name))
	w.Expect(fault).To(BeNil())
	return bundle
}

func report(state v1alpha1.SecretState, reason, text string) types.GomegaMatcher {
	return And(HaveField("State", state), HaveField("Reason", reason), HaveField("Message", ContainSubstring(text)))
}

func beValid() types.GomegaMatcher { return report("Ready", "Valid", "") }
