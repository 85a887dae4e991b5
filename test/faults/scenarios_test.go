package faults

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
)

// scenario is something that the controller takes several writes to do.
type scenario struct {
	name string
	// certificates names the TLS Secrets. Each scenario also has a password.
	certificates []string
	issuer       *v1alpha1.Issuer
	play         func(*run)
	// want is what it comes to, setup included, however it is disturbed.
	want totals
}

// With two certificates the controller can be stopped between them, and must roll once for both.
var one, two = []string{"db-peer"}, []string{"db-client", "db-peer"}

var scenarios = []*scenario{
	{name: "issue", certificates: two, play: firstIssue, want: totals{Passwords: 1, CAKeys: 1, Keys: 2, Pods: 1}},
	{
		name: "remote", certificates: one, play: remoteIssue, want: totals{Passwords: 1, Keys: 1, Pods: 1},
		issuer: &v1alpha1.Issuer{CertManager: &v1alpha1.CertManagerIssuer{Kind: "ClusterIssuer", Name: "company-ca"}},
	},
	{name: "renewal", certificates: two, play: request(v1alpha1.RenewAnnotation, 1), want: totals{Passwords: 1, CAKeys: 1, Keys: 4, Pods: 2}},
	{name: "rotation", certificates: two, play: request(v1alpha1.RotateAnnotation, 3), want: totals{Passwords: 1, CAKeys: 2, Keys: 4, Pods: 4}},
	{name: "adoption", certificates: one, play: adoption, want: totals{Passwords: 1, Keys: 1, Pods: 1}},
	// There is the provisional material, and the imported.
	{name: "import", certificates: one, play: importing, want: totals{Passwords: 2, CAKeys: 2, Keys: 2, Pods: 1}},
}

func (r *run) plainNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
}

func (r *run) gatedNamespace() *corev1.Namespace {
	namespace := r.plainNamespace()
	namespace.Labels = map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}
	return namespace
}

func (r *run) unfrozenSet() *v1alpha1.SecretSet {
	set := r.set()
	set.Spec.Freeze = &v1alpha1.Freeze{Timeout: &metav1.Duration{}}
	return set
}

// start is the way to a running database that takes the fewest writes: no gate and no freeze.
func start(r *run) {
	r.create(r.plainNamespace(), r.statefulSet(), r.unfrozenSet())
	r.awaitPods(1)
}

func firstIssue(r *run) {
	r.arm()
	r.create(r.gatedNamespace(), r.statefulSet(), r.set())
	r.awaitPods(1)
}

func remoteIssue(r *run) {
	r.arm()
	start(r)
}

// request annotates the set of a running database, which takes so many rolls to follow.
func request(annotation string, rolls int) func(*run) {
	return func(r *run) {
		start(r)
		r.arm()
		r.patch(r.set(), `{"metadata": {"annotations": {%q: "now"}}}`, annotation)
		r.awaitPods(1 + rolls)
	}
}

// adoption gives certlatch a database that runs on Secrets made by hand.
func adoption(r *run) {
	r.create(r.plainNamespace())
	r.byHand = true
	ca := testpki.Root("Example Root")
	content := material{passwordSecret: {"password": []byte("hT4rWq9zLm2Xv7Kd")}}
	for _, secret := range r.certificates {
		content[secret] = ca.Leaf(name, testpki.Names(host)).Data(ca)
	}
	for name, data := range content {
		secret := &corev1.Secret{ObjectMeta: r.meta(name), Data: data}
		secret.Annotations = map[string]string{v1alpha1.OwnerAnnotation: string(v1alpha1.OwnerCertlatch)}
		r.create(secret)
	}
	r.create(r.statefulSet())
	r.await(func() error { return r.started(1) })

	r.arm()
	r.patch(r.gatedNamespace(), `{"metadata": {"labels": {%q: %q}}}`, v1alpha1.GateLabel, v1alpha1.GateEnforce)
	r.create(r.set())
	r.awaitPods(1)
}
