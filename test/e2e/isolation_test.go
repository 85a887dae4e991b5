package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// foreignKind is a stand-in CRD that also has the version v0, in which it stores at first.
type foreignKind struct {
	schema.GroupVersionKind
	plural string
}

func foreign(group, version, kind string) foreignKind {
	return foreignKind{schema.GroupVersionKind{Group: group, Version: version, Kind: kind}, strings.ToLower(kind) + "s"}
}

var (
	externalSecrets = foreign("external-secrets.io", "v1", "ExternalSecret")
	perconaServers  = foreign("psmdb.percona.com", "v1", "PerconaServerMongoDB")
	perconaRestores = foreign("psmdb.percona.com", "v1", "PerconaServerMongoDBRestore")
	clientConfigs   = foreign("config.k8ssandra.io", "v1beta1", "ClientConfig")
	requestsOfCerts = foreign("cert-manager.io", "v1", "CertificateRequest")
	vaultSecrets    = foreign("secrets.hashicorp.com", "v1", "VaultStaticSecret")
	foreignKinds    = []foreignKind{externalSecrets, vaultSecrets, perconaServers, perconaRestores, clientConfigs, requestsOfCerts}
)

// install makes the CRD. With a webhook, it stores in the newer version, and older objects need converting.
func (k foreignKind) install(c *cluster.Cluster, webhook *httptest.Server) {
	GinkgoHelper()
	const anything = "served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	spec := fmt.Sprintf("group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [{name: v0, storage: %t, %s}, {name: %s, storage: %t, %[5]s}]",
		k.Group, k.Kind, k.plural, webhook == nil, anything, k.Version, webhook != nil)
	if webhook != nil {
		spec += fmt.Sprintf(", conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}",
			webhook.URL, base64.StdEncoding.EncodeToString(testpki.Encode(webhook.Certificate())))
	}
	crd := fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {%s}}", k.plural, k.Group, spec)
	Expect(c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(ParseObjects(crd)[0]), client.FieldOwner("gitops"))).To(Succeed())
}

func (ns namespace) addForeign(k foreignKind, name string) {
	GinkgoHelper()
	Eventually(ns.TryApply).WithArguments(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {}}", k.GroupVersion(), k.Kind, name)).Should(Succeed())
}

func (ns namespace) listForeign(k foreignKind) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(k.GroupVersion().WithKind(k.Kind + "List"))
	return ns.Client.List(ctx, list, client.InNamespace(ns.Name), client.Limit(10))
}

func convert(w http.ResponseWriter, r *http.Request) {
	defer GinkgoRecover()
	var review apiextensionsv1.ConversionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		Expect(object.UnmarshalJSON(raw.Raw)).To(Succeed())
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func failToConvert(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusInternalServerError)
}

func hang(_ http.ResponseWriter, r *http.Request) {
	// The server notices that the caller has gone only once the body is read.
	_ = json.NewDecoder(r.Body).Decode(new(any))
	<-r.Context().Done()
}

// addPassword applies a set that generates one Secret, and returns the new name of both.
func (ns namespace) addPassword() string {
	GinkgoHelper()
	name := "app-" + rand.String(6)
	ns.ApplySet(name, "secrets: [{name: "+name+", role: password, source: Generate}]")
	return name
}

func (ns namespace) expectPasswordRestored() {
	GinkgoHelper()
	const name = "password"
	before := ns.Data(name)
	Expect(before).NotTo(BeEmpty())
	ns.deleteSecrets(name)
	ns.EventuallyData(name).Should(Equal(before))
}

var _ = Describe("Another project's API that fails", Ordered, func() {
	const app = "secrets: [{name: password, role: password, source: Generate}, {name: tls, role: tls, source: Generate, tls: {dnsNames: [app]}}]"
	var (
		c       *cluster.Cluster
		answer  atomic.Value
		webhook *httptest.Server
		// In clean, only a kind that is not strict needs converting. old has ExternalSecrets of the old version, mixed
		// has both versions, and databases has a Percona database of the old version.
		clean, old, mixed, databases namespace
		// restoring has a Percona restore of the old version.
		restoring namespace
		gate      map[string]string
		waiting   []string
	)
	answerWith := func(handler http.HandlerFunc) {
		answer.Store(handler)
		webhook.CloseClientConnections()
	}

	BeforeAll(func() {
		answer.Store(http.HandlerFunc(failToConvert))
		webhook = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer.Load().(http.HandlerFunc)(w, r) }))
		DeferCleanup(webhook.Close)
		c = must.Get(cluster.StartBare(ctx, withGate))
		DeferCleanup(c.Stop)
		DeferCleanup(func() { answerWith(convert) })
		for _, kind := range foreignKinds {
			kind.install(c, nil)
		}
		Expect(c.Do(ctx, cluster.AwaitGate, cluster.Controller())).To(Succeed())
		clean, old, mixed, databases = gatedIn(c), plainIn(c), plainIn(c), gatedIn(c)
		restoring = gatedIn(c)
		restoring.addForeign(perconaRestores, "old")
		old.addForeign(externalSecrets, "claimed")
		clean.addForeign(vaultSecrets, "old")
		for _, kind := range []foreignKind{externalSecrets, perconaRestores, clientConfigs, requestsOfCerts} {
			mixed.addForeign(kind, "old")
		}
		databases.applyDatabase()
		databases.ApplySet("orders", generateAll)
		for _, ns := range []namespace{clean, mixed} {
			ns.runSet("app", app)
		}
		databases.EventuallySet("orders").Should(BeReleased())
		gate = databases.Annotations()
		Expect(gate).To(And(HaveKey("certlatch.io/released"), HaveKey("certlatch.io/reserved"), HaveKey("certlatch.io/frozen")))

		for _, kind := range foreignKinds {
			kind.install(c, webhook)
		}
		Eventually(mixed.listForeign).WithArguments(externalSecrets).Should(MatchError(ContainSubstring("conversion webhook")))
		Eventually(databases.listForeign).WithArguments(perconaServers).Should(MatchError(ContainSubstring("conversion webhook")))
		mixed.addForeign(externalSecrets, "new")
		clean.addForeign(vaultSecrets, "new")
	})

	DescribeTable("stops only what depends on it", func(handler http.HandlerFunc, restarts bool, cause string) {
		answerWith(handler)
		if restarts {
			Expect(c.RestartController(ctx)).To(Succeed())
		}
		unknowable, first, second := mixed.addPassword(), clean.addPassword(), old.addPassword()
		waiting = append(waiting, unknowable)
		database, ledger := "carts-"+rand.String(4), "ledger-"+rand.String(4)
		clean.applyDatabase("orders", database)
		clean.ApplySet(database, strings.ReplaceAll(generateAll, "orders", database))
		databases.Apply(ExampleFile("statefulset/statefulset", "ledger", ledger))
		databases.Apply(ExampleFile("statefulset/secretset", "ledger", ledger))
		old.ApplySet("rival", "secrets: [{name: claimed, role: password, source: Generate}, {name: "+first+"-too, role: password, source: Generate}]")

		By("restoring and renewing")
		clean.expectPasswordRestored()
		mixed.expectPasswordRestored()
		before := mixed.Data("tls")
		mixed.kubectl("annotate", "--overwrite", "secretset", "app", v1alpha1.RenewAnnotation+"="+first)
		mixed.EventuallyData("tls").ShouldNot(Equal(before))
		mixed.EventuallySet("app").Should(BeReady())

		By("generating wherever rival writers can be listed")
		clean.EventuallySet(first).Should(BeReady())
		old.EventuallySet(second).Should(BeReady())
		old.EventuallySet("rival").Should(waitBecause("OwnershipConflict", "ExternalSecret claimed"))
		mixed.EventuallySet(unknowable).Should(waitBecause("RequestFailed", "externalsecrets.external-secrets.io", cause))
		Expect(mixed.Data(unknowable)).To(BeEmpty())

		By("releasing other databases, and taking nothing back")
		clean.EventuallySet(database).Should(BeReleased())
		databases.EventuallySet(ledger).Should(BeReleased())
		databases.EventuallySet("orders").Should(waitBecause("RequestFailed", "perconaservermongodbs.psmdb.percona.com", cause))
		now := databases.Annotations()
		// The number of a Secret's list of keys depends on the other Secrets.
		entriesOf := func(list string) []string {
			return strings.Split(regexp.MustCompile(`:\d+(,|$)`).ReplaceAllString(list, ":$1"), ",")
		}
		for key, entries := range gate {
			Expect(entriesOf(now[key])).To(ContainElements(entriesOf(entries)), key)
		}
	},
		Entry("when its webhook begins to answer 500", failToConvert, false, "conversion webhook"),
		Entry("when its webhook hangs as the controller starts", hang, true, "did not answer in time"),
	)

	It("stops a set for unreadable restores only while its database has no data", func() {
		answerWith(failToConvert)
		restoring.applyDatabase()
		restoring.ApplySet("orders", generateAll)
		restoring.EventuallySet("orders").Should(waitBecause("RequestFailed", "perconaservermongodbrestores"))
		restoring.addVolume(ordersVolume)
		restoring.EventuallySet("orders").Should(waitBecause("MaterialLost"))
	})

	It("is missed no longer once it is repaired", func() {
		answerWith(convert)
		databases.EventuallySet("orders").Should(BeReleased())
		for _, name := range waiting {
			mixed.EventuallySet(name).Should(BeReady())
		}
	})

	forbid := func(groups ...string) {
		role := &rbacv1.ClusterRole{}
		Expect(c.Client.Get(ctx, client.ObjectKey{Name: "certlatch"}, role)).To(Succeed())
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(groups, rule.APIGroups[0]) })
		Expect(c.Client.Update(ctx, role)).To(Succeed())
		Expect(c.RestartController(ctx)).To(Succeed())
	}

	It("stops nothing when the role is from before certlatch knew it", func() {
		installWriter(c, "ClusterSecret")
		forbid(vaultSecrets.Group, "clustersecret.io")
		clean.expectPasswordRestored()
		clean.EventuallySet(clean.addPassword()).Should(BeReady())
		Eventually(c.Controller.Log).Should(And(ContainSubstring("vaultstaticsecrets.secrets.hashicorp.com is forbidden"), ContainSubstring("clustersecrets.clustersecret.io is forbidden")))
	})

	It("stops only first writes when certlatch may not list it", func() {
		forbid(externalSecrets.Group)
		clean.expectPasswordRestored()
		clean.EventuallySet(clean.addPassword()).Should(waitBecause("RequestFailed", "externalsecrets", "forbidden"))
		Expect(c.Controller.Log()).NotTo(ContainSubstring("panic"))
	})
})

var _ = Describe("A fault stays where it is", func() {
	It("when the write of one Secret is refused", func() {
		ns := gatedNamespace()
		lift := ns.RefuseSecret(encryptionKey)
		ns.applyDatabase()
		ns.ApplySet("orders", generateAll+", trustBundle: {name: orders-ca}")
		ns.eventuallyStatus("orders", encryptionKey).Should(report("Faulty", "RequestFailed", "company policy"))
		for _, name := range []string{ssl, sslInternal, users, keyFile} {
			ns.eventuallyStatus("orders", name).Should(report("Ready", "Valid"))
			Expect(ns.Data(name)).NotTo(BeEmpty())
		}
		ns.EventuallySet("orders").Should(And(beHeld("RequestFailed", "4 of 5"), HaveCondition("Published", "True", "Published")))
		Eventually(ns.Events).Should(ContainElement(And(HavePrefix("Normal Generated"), ContainSubstring(users))))
		Expect(ns.Events()).NotTo(ContainElement(And(HavePrefix("Normal"), ContainSubstring(encryptionKey+":"), Not(ContainSubstring("WaitingForSecret")))))
		Expect(ns.Annotations()).NotTo(HaveKey("certlatch.io/released"))

		lift()
		ns.awaitRunning()
	})

	It("when a set names more bytes than it may read", func() {
		ns, entries := plainNamespace(), "{name: password, role: password, source: Generate}"
		for i := range 9 {
			name := fmt.Sprint("large-", i)
			ns.putSecret(name, data{"blob": []byte(strings.Repeat("x", 1e6+i))})
			entries += fmt.Sprintf(", {name: %s, role: opaque, keys: [{name: blob}]}", name)
		}
		ns.ApplySet("app", "secrets: ["+entries+"]")
		DeferCleanup(ns.DeleteAll, &corev1.Secret{})
		DeferCleanup(ns.deleteSet, "app")
		ns.EventuallySet("app").Should(waitBecause("LimitExceeded", "large-8", "8 MiB", "9 of 10"))
		ns.expectPasswordRestored()

		ns.putSecret("large-0", data{"blob": []byte("small")})
		ns.EventuallySet("app").Should(BeReady())
	})

	It("when sets ask for more RSA keys than the controller has workers for", func() {
		const crowd, keys = 6, 64
		greedy, modest := plainNamespace(), plainNamespace()
		ask := func(ns namespace, set string, count, bits int) {
			ns.ApplySet(set, certificateEntries(set, count, fmt.Sprintf("privateKey: {algorithm: RSA, size: %d}", bits)))
		}
		DeferCleanup(greedy.DeleteAll, &v1alpha1.SecretSet{})
		for i := range crowd {
			ask(greedy, fmt.Sprint("many-", i), keys, 4096)
		}
		ask(modest, "one", 1, 2048)
		modest.EventuallySet("one").Should(BeReady())
		for i := range crowd {
			Expect(greedy.Set(fmt.Sprint("many-", i))).NotTo(BeReady(), "one key had to wait for all the keys of another set")
		}
		greedy.EventuallyData("many-0-0").ShouldNot(BeEmpty())
		greedy.EventuallySet("many-0").Should(waitBecause("IssuerPending", "is being generated"))
	})
})
