package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
)

// The Secrets of the database in examples/percona.
const (
	ssl           = "orders-ssl"
	sslInternal   = "orders-ssl-internal"
	users         = "orders-users"
	keyFile       = "orders-mongodb-keyfile"
	encryptionKey = "orders-mongodb-encryption-key"
	ordersStore   = "orders-certlatch-store"

	forOrders   = "database: {kind: PerconaServerMongoDB, name: orders}"
	generateAll = forOrders + ", unlisted: Generate"
)

type data = map[string][]byte

// namespace is one spec's own. Its methods fail the spec on any error.
type namespace struct {
	*cluster.Cluster
	name string
}

func gatedNamespace() namespace {
	GinkgoHelper()
	return newNamespace(kube, map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce})
}

func plainNamespace() namespace {
	GinkgoHelper()
	return newNamespace(kube, nil)
}

func newNamespace(c *cluster.Cluster, labels map[string]string) namespace {
	GinkgoHelper()
	ns := namespace{c, "shop-" + rand.String(6)}
	object := ns.object()
	object.Labels = labels
	Expect(c.Client.Create(ctx, object)).To(Succeed())
	// Older API servers answer "not found" for a moment, when a policy looks the new Namespace up.
	Eventually(func() error { return c.Client.Create(ctx, ns.probeSecret("probe"), client.DryRunAll) }).Should(Succeed())
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			AddReportEntry("namespace", must.Get(c.Kubectl(ctx, "", "get", "namespace/"+ns.name, "-o", "jsonpath={.metadata.annotations}")))
			AddReportEntry("sets", must.Get(c.Kubectl(ctx, "", "get", "secretsets", "-n", ns.name, "-o", "yaml")))
		}
		// The operator would go on polling its databases, at the other specs' expense.
		_ = c.Client.DeleteAllOf(ctx, percona.Database("", ""), client.InNamespace(ns.name))
	})
	return ns
}

func (ns namespace) object() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.name}}
}

func (ns namespace) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: ns.name, Name: name}
}

func (ns namespace) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: ns.name, Name: name}
}

func (ns namespace) kubectl(args ...string) string {
	GinkgoHelper()
	return must.Get(ns.Kubectl(ctx, "", append(args, "--namespace", ns.name)...))
}

// tryApply applies a manifest on the server, as Flux does. Any mention of shop means this namespace.
func (ns namespace) tryApply(manifest string) error {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "shop", ns.name)), object); err != nil {
		return err
	}
	object.SetNamespace(ns.name)
	return ns.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops"), client.ForceOwnership)
}

func (ns namespace) apply(manifest string) {
	GinkgoHelper()
	Expect(ns.tryApply(manifest)).To(Succeed())
}

// example returns a file, by default of examples/percona, with pairs of texts replaced.
func example(name string, oldNew ...string) string {
	GinkgoHelper()
	return strings.NewReplacer(oldNew...).Replace(string(must.Get(os.ReadFile(cluster.Path("examples", "percona", name+".yaml")))))
}

// applyDatabase applies the example database, at the version of the operator under test.
func (ns namespace) applyDatabase(oldNew ...string) {
	GinkgoHelper()
	if version := os.Getenv("PERCONA_VERSION"); version != "" {
		oldNew = append(oldNew, "1.14.0", version)
	}
	ns.apply(example("database", oldNew...))
}

func setManifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func (ns namespace) applySet(name, spec string) {
	GinkgoHelper()
	ns.apply(setManifest(name, spec))
}

func (ns namespace) create(object client.Object, options ...client.CreateOption) {
	GinkgoHelper()
	Expect(ns.Client.Create(ctx, object, options...)).To(Succeed())
}

func (ns namespace) patch(object client.Object, mergePatch string) {
	GinkgoHelper()
	Expect(ns.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(mergePatch)), client.FieldOwner("someone"))).To(Succeed())
}

func (ns namespace) delete(object client.Object) {
	GinkgoHelper()
	Expect(ns.Client.Delete(ctx, object)).To(Succeed())
}

// putSecret creates a Secret, or replaces its data, as soon as the gate lets it.
func (ns namespace) putSecret(name string, content data) {
	GinkgoHelper()
	Eventually(ns.tryPutSecret(name, content)).Should(Succeed())
}

func (ns namespace) tryPutSecret(name string, content data) func() error {
	return func() error {
		secret := &corev1.Secret{ObjectMeta: ns.meta(name)}
		if err := ns.Client.Get(ctx, ns.key(name), secret); client.IgnoreNotFound(err) != nil {
			return err
		}
		if secret.Data = content; secret.UID == "" {
			return ns.Client.Create(ctx, secret, client.FieldOwner("someone"))
		}
		return ns.Client.Update(ctx, secret, client.FieldOwner("someone"))
	}
}

// ungate takes the namespace out of the gate, so that Secrets can be changed behind certlatch's back.
func (ns namespace) ungate() {
	GinkgoHelper()
	ns.patch(ns.object(), `{"metadata":{"labels":{"certlatch.io/gate":null}}}`)
}

func (ns namespace) declareOwner(name, owner string) {
	GinkgoHelper()
	ns.patch(&corev1.Secret{ObjectMeta: ns.meta(name)}, fmt.Sprintf(`{"metadata":{"annotations":{"certlatch.io/owner":%q}}}`, owner))
}

func (ns namespace) deleteSecrets(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		ns.delete(&corev1.Secret{ObjectMeta: ns.meta(name)})
	}
}

func (ns namespace) deleteSet(name string) {
	GinkgoHelper()
	ns.delete(&v1alpha1.SecretSet{ObjectMeta: ns.meta(name)})
}

func (ns namespace) addVolume(name string) {
	GinkgoHelper()
	ns.create(&corev1.PersistentVolumeClaim{ObjectMeta: ns.meta(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
	}})
}

// The methods from here on only read, and so can be polled.

// secret returns an empty Secret if there is none.
func (ns namespace) secret(name string) *corev1.Secret {
	GinkgoHelper()
	secret := &corev1.Secret{}
	Expect(client.IgnoreNotFound(ns.Client.Get(ctx, ns.key(name), secret))).To(Succeed())
	return secret
}

func (ns namespace) data(name string) func() data {
	return func() data { return ns.secret(name).Data }
}

func (ns namespace) set(name string) func() *v1alpha1.SecretSet {
	return func() *v1alpha1.SecretSet {
		GinkgoHelper()
		set := &v1alpha1.SecretSet{}
		Expect(ns.Client.Get(ctx, ns.key(name), set)).To(Succeed())
		return set
	}
}

func (ns namespace) secretStatus(set, name string) func() v1alpha1.SecretStatus {
	return func() v1alpha1.SecretStatus {
		for _, status := range ns.set(set)().Status.Secrets {
			if status.Name == name {
				return status
			}
		}
		return v1alpha1.SecretStatus{}
	}
}

func (ns namespace) database(name string) *unstructured.Unstructured {
	GinkgoHelper()
	db := percona.Database(ns.name, name)
	Expect(ns.Client.Get(ctx, ns.key(name), db)).To(Succeed())
	return db
}

// refusal is what the API server has answered the operator's refused writes for a database.
func (ns namespace) refusal(name string) func() string {
	return func() string {
		var answers strings.Builder
		for _, write := range must.Get(ns.Writes(percona.Account, ns.name)) {
			if write.Response.Code == http.StatusForbidden && strings.Contains(write.Object.Name, name) {
				answers.WriteString(write.Response.Message + "\n")
			}
		}
		return answers.String()
	}
}

func (ns namespace) annotations() map[string]string {
	GinkgoHelper()
	object := ns.object()
	Expect(ns.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object.Annotations
}

func (ns namespace) statefulSets() []appsv1.StatefulSet {
	GinkgoHelper()
	var list appsv1.StatefulSetList
	Expect(ns.Client.List(ctx, &list, client.InNamespace(ns.name))).To(Succeed())
	return list.Items
}

func (ns namespace) events() []string {
	GinkgoHelper()
	var list eventsv1.EventList
	Expect(ns.Client.List(ctx, &list, client.InNamespace(ns.name))).To(Succeed())
	var events []string
	for _, event := range list.Items {
		events = append(events, event.Type+" "+event.Reason+" "+event.Note)
	}
	return events
}

// operatorWrites lists the operator's successful writes of the kinds that the gate holds.
func (ns namespace) operatorWrites() []string {
	GinkgoHelper()
	var landed []string
	for _, write := range must.Get(ns.Writes(percona.Account, ns.name)) {
		if write.Landed() && slices.Contains([]string{"secrets", "statefulsets", "issuers", "certificates"}, write.Object.Resource) {
			landed = append(landed, write.String())
		}
	}
	return landed
}

// ownWrites lists every write that certlatch has sent, whether it succeeded or not.
func (ns namespace) ownWrites() []string {
	GinkgoHelper()
	var sent []string
	for _, write := range must.Get(ns.Writes("certlatch", ns.name)) {
		sent = append(sent, write.String())
	}
	return sent
}
