package e2e

import (
	"fmt"
	"maps"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// fixture is what a release left in a namespace. See internal/store/testdata/README.md.
type fixture struct {
	velero
	orders *store.Store
	// delivered has the Secrets that certlatch wrote, less any certificate that is too old by now.
	delivered map[string]data
	// current is whether the certificates are valid, and far from their renewal.
	current bool
}

// theInputs are the Secrets that others write.
const theInputs part = "inputs"

func loadFixture(format int) fixture {
	GinkgoHelper()
	// The certificates name their namespace.
	ns := namespace{NamespaceNamed(GinkgoTB(), kube, fmt.Sprint("store-", format))}
	ns.Create(ns.GatedObject())

	text := []byte(ReadFile("internal", "store", "testdata", fmt.Sprintf("v%d.yaml", format)))
	var objects unstructured.UnstructuredList
	var secrets corev1.SecretList
	Expect(yaml.Unmarshal(text, &objects)).To(Succeed())
	Expect(yaml.Unmarshal(text, &secrets)).To(Succeed())

	f := fixture{velero: velero{ns: ns, objects: map[part][]unstructured.Unstructured{}}, delivered: map[string]data{}}
	for i, object := range objects.Items {
		group := theInputs
		switch _, isStore := store.SetOf(object.GetName()); {
		case object.GetKind() == "SecretSet":
			group = theSet
		case object.GetKind() == "PersistentVolumeClaim":
			group = theVolumes
		case isStore:
			group = theStore
		case object.GetLabels()[v1alpha1.SetLabel] != "" && object.GetAnnotations()[v1alpha1.OwnerAnnotation] != "external":
			group = theSecrets
			f.delivered[object.GetName()] = secrets.Items[i].Data
		}
		f.objects[group] = append(f.objects[group], object)
		if object.GetName() == ordersStore {
			f.orders = must.Get(store.Decode(&secrets.Items[i]))
		}
	}
	Expect(f.delivered).To(HaveLen(8))

	leaf := leafOf(f.delivered[ssl]).Leaf()
	f.current = time.Now().After(leaf.NotBefore) && time.Since(leaf.NotBefore) < time.Until(leaf.NotAfter)
	if !f.current {
		f.dropCertificates()
	}
	return f
}

func (f fixture) dropCertificates() {
	maps.DeleteFunc(f.delivered, func(_ string, content data) bool { return content["tls.crt"] != nil })
}

func (f fixture) awaitSameBytes() {
	GinkgoHelper()
	f.ns.EventuallySet("app").Should(And(BeReady(), beAllValid()))
	if f.current {
		f.ns.EventuallySet("orders").Should(BeReleased())
	}
	for name, content := range f.delivered {
		f.ns.EventuallyData(name).Should(Equal(content), name)
	}
}

var _ = DescribeTable("What a release wrote opens whole", Label("backup"), func(format int, export string) {
	f := loadFixture(format)
	ns := f.ns

	By("taking over a running database")
	f.restore(theVolumes, theStore, theSecrets, theInputs)
	ns.skip("PerconaServerMongoDB/orders")
	ns.applyDatabase()
	Eventually(ns.StatefulSets).Should(HaveLen(2))
	ns.skip("")
	f.restore(theSet)
	ns.EventuallySet("orders").Should(HaveField("Status.Secrets", HaveLen(7)))
	f.awaitSameBytes()

	By("restoring every Secret from the store")
	for name := range f.delivered {
		ns.deleteSecrets(name)
	}
	f.awaitSameBytes()
	Expect(ns.OwnWrites()).NotTo(ContainElement(MatchRegexp("/(orders-backup|app-source|app-given-up)$")))
	if f.current {
		Expect(must.Get(store.Decode(ns.Secret(ordersStore)))).To(And(HaveField("Authority", f.orders.Authority), HaveField("Previous", Equal(f.orders.Previous))))
		Expect(ns.Set("orders").Status.Rotation != nil).To(Equal(f.orders.Rotation != nil), "whether a rotation is under way")
	}
	recovered := func(set, secret, key string) string {
		session := ns.certlatch("recover", set, "-n", ns.Name, "--secret", secret, "--value", "1", "--key", key)
		Expect(session).To(gexec.Exit(0))
		return string(session.Out.Contents())
	}
	Expect(recovered("app", "app-login", "password")).To(Equal("a-stray-edit"))
	if export == "" {
		return
	}

	By("importing its export beside the old volume")
	ns.wipe()
	f.restore(theVolumes, theInputs)
	testdata := cluster.Path("internal", "cli", "backup", "testdata")
	Expect(safe{identity: testdata + "/identity.txt", file: testdata + "/" + export}.restore(ns)).To(exitWith(0, "/app: restored", "/orders: restored", "the CA"))
	Expect(must.Get(store.Decode(ns.Secret(ordersStore)))).To(And(HaveField("Authority", f.orders.Authority), HaveField("Previous", Equal(f.orders.Previous))))
	f.restore(theSet)
	ns.applyDatabase()
	// With no pod to wait for, the rotation goes on.
	f.dropCertificates()
	f.awaitSameBytes()
	const key = "MONGODB_BACKUP_PASSWORD"
	Expect(recovered("orders", users, key)).To(BeEquivalentTo(f.orders.Secrets[users].Displaced[0].Data[key]))
},
	Entry("store 1", 1, ""),
	Entry("store 2, export 1", 2, "store-2.age"),
	Entry("store 3, export 1", 3, "store-3.age"),
	Entry("store 4, export 1", 4, "store-4.age"),
	Entry("store 5, export 1", 5, "store-5.age"),
	Entry("store 6, export 1", 6, "store-6.age"),
)
