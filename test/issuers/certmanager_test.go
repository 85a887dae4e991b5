package issuers

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/cert-manager/cert-manager/pkg/client/clientset/versioned"
	cmclient "github.com/cert-manager/cert-manager/pkg/client/clientset/versioned/typed/certmanager/v1"
	. "github.com/onsi/gomega"
	"go.step.sm/crypto/pemutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/retry"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	teamIssuer     = "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: team}, spec: {ca: {secretName: team-ca}}}"
	externalIssuer = "certManager: {group: issuers.example.com, kind: ExampleIssuer, name: outside}"
)

// certManager has a CA issuer, which never shortens a certificate. A capped one expires early itself.
var certManager = backend{
	name:    "cert-manager",
	outage:  HaveReason(v1alpha1.ReasonIssuerPending, "Issuer team", "not ready"),
	refusal: HaveReason(v1alpha1.ReasonIssuerFailed, "the request to Issuer team was denied", "by the policy of the test"),
	start: func(b *bench, with setup) *signer {
		issuer := b.caInSecret(with)
		b.Apply(teamIssuer)
		issuer.spec = "certManager: {name: team}"
		setSecretDown := issuer.setDown
		issuer.setDown = func(down bool) {
			setSecretDown(down)
			b.Eventually(func() ([]cmapi.IssuerCondition, error) {
				team, err := certManagerAPI().Issuers(b.Name).Get(ctx, "team", metav1.GetOptions{})
				return team.Status.Conditions, err
			}).Should(ConsistOf(HaveField("Status", map[bool]cmmeta.ConditionStatus{true: "False", false: "True"}[down])))
		}
		issuer.resume = func() { b.setCondition(b.awaitRequest().Name, cmapi.CertificateRequestConditionApproved) }
		if with.paused || with.picky {
			b.AddLabel("approval", "manual")
		}
		b.onRequest(func(request *cmapi.CertificateRequest) {
			issuer.record(message{CSR: string(request.Spec.Request), whole: string(must.Get(json.Marshal(request))) + string(request.Spec.Request)})
			switch csr := must.Get(pemutil.ParseCertificateRequest(request.Spec.Request)); {
			case with.picky && slices.Contains(csr.DNSNames, unwelcome):
				b.setCondition(request.Name, cmapi.CertificateRequestConditionDenied)
			case with.picky:
				b.setCondition(request.Name, cmapi.CertificateRequestConditionApproved)
			}
		})
		return issuer
	},
}

var certManagerAPI = sync.OnceValue(func() cmclient.CertmanagerV1Interface {
	return must.Get(versioned.NewForConfig(kube.Config)).CertmanagerV1()
})

func (b *bench) requestAPI() cmclient.CertificateRequestInterface {
	return certManagerAPI().CertificateRequests(b.Name)
}

func (b *bench) requests() []cmapi.CertificateRequest {
	return must.Get(b.requestAPI().List(ctx, metav1.ListOptions{})).Items
}

func (b *bench) awaitRequest() (request cmapi.CertificateRequest) {
	b.T.Helper()
	b.Eventually(b.requests).Should(And(HaveLen(1), ContainElement(HaveField("Name", HavePrefix(setName)), &request)))
	return request
}

// onRequest sees each new request, however soon it is deleted.
func (b *bench) onRequest(see func(*cmapi.CertificateRequest)) {
	watcher := must.Get(b.requestAPI().Watch(ctx, metav1.ListOptions{ResourceVersion: "0"}))
	var running sync.WaitGroup
	running.Go(func() {
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				see(event.Object.(*cmapi.CertificateRequest))
			}
		}
	})
	b.T.Cleanup(func() { watcher.Stop(); running.Wait() })
}

// setCondition plays an approver, or an external issuer.
func (b *bench) setCondition(name string, kind cmapi.CertificateRequestConditionType, changes ...func(*cmapi.CertificateRequestStatus)) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		request, err := b.requestAPI().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		request.Status.Conditions = slices.DeleteFunc(request.Status.Conditions, func(c cmapi.CertificateRequestCondition) bool { return c.Type == kind })
		request.Status.Conditions = append(request.Status.Conditions,
			cmapi.CertificateRequestCondition{Type: kind, Status: cmmeta.ConditionTrue, Reason: "Test", Message: "by the policy of the test"})
		for _, change := range changes {
			change(&request.Status)
		}
		_, err = b.requestAPI().UpdateStatus(ctx, request, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		b.T.Error(err)
	}
}

// answer plays an external issuer.
func (b *bench) answer(request string, certificate, ca []byte) {
	b.setCondition(request, cmapi.CertificateRequestConditionReady, func(status *cmapi.CertificateRequestStatus) {
		status.Certificate, status.CA = certificate, ca
	})
}

func signedBy(root *testpki.Pair, request cmapi.CertificateRequest) []byte {
	authority := must.Get(pki.ParseAuthority(testpki.PEM(root), root.Data()["tls.key"]))
	return testpki.Encode(must.Get(authority.Sign(must.Get(pemutil.ParseCertificateRequest(request.Spec.Request)), nil, time.Hour, time.Now())))
}

// beforeThePoll is for what a watch must bring about. A pending request is also polled every 30 s.
const beforeThePoll = 20 * time.Second

func arrivesLate(b *bench, install func()) {
	issuer := b.caInSecret(setup{})
	b.ask("certManager: {name: team}", forHost)
	b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, "cert-manager is not installed"))
	install()
	b.Eventually(b.requests).WithTimeout(beforeThePoll).Should(HaveLen(1))
	b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, "Issuer team, which does not exist"))
	b.Apply(teamIssuer)
	b.awaitCertificate(issuer.root)
}

var certManagerCases = map[string]func(*bench){
	"cert-manager's request waits for approval, and goes when it is done": func(b *bench) {
		issuer := certManager.start(b, setup{paused: true})
		b.ask(issuer.spec, forHost)
		request := b.awaitRequest()
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, request.Name+" is waiting for approval"))
		b.Expect(request.Labels).To(HaveKeyWithValue(v1alpha1.SetLabel, setName))
		b.Expect(metav1.IsControlledBy(&request, b.Set(setName))).To(BeTrue())
		b.Expect(b.awaitQuiet()).NotTo(ContainElement(MatchRegexp("^(update|patch) certificaterequests")))

		b.ask(issuer.spec, "dnsNames: [next."+host+"]")
		b.Eventually(b.requests).Should(ConsistOf(HaveField("Name", Not(Equal(request.Name)))))
		bystander := &cmapi.CertificateRequest{ObjectMeta: metav1.ObjectMeta{Name: "bystander", Labels: request.Labels}, Spec: request.Spec}
		approved := b.awaitRequest().Name
		must.Get(b.requestAPI().Create(ctx, bystander, metav1.CreateOptions{}))
		b.setCondition(approved, cmapi.CertificateRequestConditionApproved)
		b.Eventually(b.delivered).WithTimeout(beforeThePoll).ShouldNot(BeNil())
		b.Eventually(b.requests).Should(ConsistOf(HaveField("Name", "bystander")))
		b.Consistently(b.requests).Should(HaveLen(1))
	},

	"cert-manager's request is not trusted with another CSR": func(b *bench) {
		b.AddLabel("approval", "manual")
		b.ask(externalIssuer, forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, "waiting for approval", "approveSignerNames"))
		// With the webhook this would take deleting the request, and making another of its name.
		request := b.awaitRequest()
		request.Spec.Request = append(request.Spec.Request, '\n')
		must.Get(b.requestAPI().Update(ctx, &request, metav1.UpdateOptions{}))
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is someone else's"))
	},

	"an external issuer may sign without an approval": func(b *bench) {
		root := testpki.Root("Example Root CA")
		b.AddLabel("approval", "manual")
		b.ask(externalIssuer, forHost)
		request := b.awaitRequest()
		b.setCondition(request.Name, cmapi.CertificateRequestConditionReady, func(status *cmapi.CertificateRequestStatus) {
			status.Conditions[0].Status, status.Conditions[0].Reason = cmmeta.ConditionFalse, cmapi.CertificateRequestReasonPending
		})
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, "is waiting for ExampleIssuer outside", "by the policy of the test"))
		b.answer(request.Name, signedBy(root, request), testpki.PEM(root))
		b.awaitCertificate(root.Certificate)
	},

	"cert-manager's SelfSigned issuer gets no key": func(b *bench) {
		b.Apply("{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: itself}, spec: {selfSigned: {}}}")
		b.ask("certManager: {name: itself}", forHost)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "Issuer itself is SelfSigned and needs the private key"))
		b.Eventually(b.requests).Should(BeEmpty())
	},

	"an external issuer's answer is checked": func(b *bench) {
		root := testpki.Root("Example Root CA")
		var request cmapi.CertificateRequest
		// Each request has a duration of its own, by which it is told from the one before.
		askFor := func(issuer string, duration time.Duration) {
			b.ask(issuer, forHost+", duration: "+duration.String())
			b.Eventually(b.requests).Should(ContainElement(HaveField("Spec.Duration.Duration", duration), &request))
			b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerPending, request.Name+" is approved, and ExampleIssuer outside has not answered"))
		}

		askFor(externalIssuer, time.Hour)
		b.answer(request.Name, testpki.PEM(root.Leaf(host, testpki.Names(host))), testpki.PEM(root))
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "did not answer with a certificate for the key in the request"))
		askFor(externalIssuer, 2*time.Hour)
		b.answer(request.Name, []byte("no certificate"), nil)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "something other than PEM"))
		askFor(externalIssuer, 3*time.Hour)
		b.setCondition(request.Name, cmapi.CertificateRequestConditionInvalidRequest)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "finds the request invalid", "by the policy of the test"))
		askFor(externalIssuer, 4*time.Hour)
		b.setCondition(request.Name, cmapi.CertificateRequestConditionReady, func(status *cmapi.CertificateRequestStatus) {
			ready := &status.Conditions[len(status.Conditions)-1]
			ready.Status, ready.Reason = cmmeta.ConditionFalse, cmapi.CertificateRequestReasonFailed
		})
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "ExampleIssuer outside failed to sign", "by the policy of the test"))
		askFor(externalIssuer, 5*time.Hour)
		b.answer(request.Name, signedBy(root, request), nil)
		b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "gave no CA", "trust", "To spare the issuer's allowance"))

		b.putTrust("root", testpki.PEM(root))
		askFor(externalIssuer[:len(externalIssuer)-1]+", trust: {configMap: {name: root}}}", 6*time.Hour)
		b.answer(request.Name, signedBy(root, request), nil)
		b.awaitCertificate(root.Certificate)
	},
}
