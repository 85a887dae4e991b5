package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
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

// namespace is one spec's own.
type namespace struct{ Namespace }

func gatedNamespace() namespace { return gatedIn(kube) }

func plainNamespace() namespace { return plainIn(kube) }

func gatedIn(c *cluster.Cluster) namespace { return namespace{NewGatedNamespace(GinkgoTB(), c)} }

func plainIn(c *cluster.Cluster) namespace { return namespace{NewNamespace(GinkgoTB(), c)} }

func (ns namespace) kubectl(args ...string) string {
	GinkgoHelper()
	return must.Get(ns.Kubectl(ctx, "", append(args, "--namespace", ns.Name)...))
}

// applyDatabase applies the example database, at the version of the operator under test.
func (ns namespace) applyDatabase(oldNew ...string) {
	GinkgoHelper()
	if version := os.Getenv("PERCONA_VERSION"); version != "" {
		oldNew = append(oldNew, "1.14.0", version)
	}
	ns.Apply(ExampleFile("percona/database", oldNew...))
}

// putSecret creates a Secret, or replaces its data, as soon as the gate lets it.
func (ns namespace) putSecret(name string, content data) {
	GinkgoHelper()
	Eventually(ns.TryPutSecret).WithArguments(name, content).Should(Succeed())
}

// ungate takes the namespace out of the rules Own and Freeze, so that Secrets can be changed behind certlatch's back.
func (ns namespace) ungate() {
	GinkgoHelper()
	for _, name := range []string{"certlatch-owned", "certlatch-owned-covered", "certlatch-secrets"} {
		binding := &admissionv1.ValidatingAdmissionPolicyBinding{}
		ns.OK(ns.Client.Get(ctx, client.ObjectKey{Name: name}, binding))
		selector := binding.Spec.MatchResources.NamespaceSelector
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{ns.Name}})
		ns.OK(ns.Client.Update(ctx, binding))
	}
}

func (ns namespace) declareOwner(name, owner string) {
	GinkgoHelper()
	ns.Annotate(&corev1.Secret{ObjectMeta: ns.Meta(name)}, "certlatch.io/owner", owner)
}

func (ns namespace) deleteSecrets(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		ns.Delete(&corev1.Secret{ObjectMeta: ns.Meta(name)})
	}
}

func (ns namespace) deleteSet(name string) {
	GinkgoHelper()
	ns.Delete(&v1alpha1.SecretSet{ObjectMeta: ns.Meta(name)})
}

func (ns namespace) addVolume(name string) {
	GinkgoHelper()
	ns.Create(operators.Volume(ns.Meta(name)))
}

func (ns namespace) secretStatus(set, name string) v1alpha1.SecretStatus {
	for _, status := range ns.Set(set).Status.Secrets {
		if status.Name == name {
			return status
		}
	}
	return v1alpha1.SecretStatus{}
}

func (ns namespace) eventuallyStatus(set, name string) AsyncAssertion {
	return Eventually(ns.secretStatus).WithArguments(set, name)
}

func (ns namespace) database(name string) *unstructured.Unstructured {
	GinkgoHelper()
	db := percona.Database(ns.Name, name)
	Expect(ns.Client.Get(ctx, ns.Key(name), db)).To(Succeed())
	return db
}

// refusal is what the API server has answered the operator's refused writes for a database.
func (ns namespace) refusal(name string) func() string {
	return func() string {
		var answers strings.Builder
		for _, write := range must.Get(ns.Writes(percona.Account, ns.Name)) {
			if write.Response.Code == http.StatusForbidden && strings.Contains(write.Object.Name, name) {
				answers.WriteString(write.Response.Message + "\n")
			}
		}
		return answers.String()
	}
}

// operatorWrites lists the operator's successful writes of the kinds that the gate holds.
func (ns namespace) operatorWrites() []string {
	return ns.WritesBy(percona.Account, func(write cluster.Request) bool {
		return write.Landed() && slices.Contains([]string{"secrets", "statefulsets", "issuers", "certificates"}, write.Object.Resource)
	})
}

// limitSecrets creates a quota. It is in force once setUsed has played the part of its controller.
func (ns namespace) limitSecrets(limit string) (quota *corev1.ResourceQuota, setUsed func(string)) {
	secrets := func(count string) corev1.ResourceList {
		return corev1.ResourceList{"secrets": resource.MustParse(count)}
	}
	quota = &corev1.ResourceQuota{ObjectMeta: ns.Meta("secrets"), Spec: corev1.ResourceQuotaSpec{Hard: secrets(limit)}}
	ns.Create(quota)
	return quota, func(used string) {
		quota.Status = corev1.ResourceQuotaStatus{Hard: secrets(limit), Used: secrets(used)}
		Expect(ns.Client.Status().Update(ctx, quota)).To(Succeed())
	}
}

func (ns namespace) pods() []corev1.Pod {
	var list corev1.PodList
	ns.List(&list)
	return list.Items
}

// inBackground starts a command, which is killed if it outlasts the spec.
func inBackground(cmd *exec.Cmd) *gexec.Session {
	session := must.Get(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}
