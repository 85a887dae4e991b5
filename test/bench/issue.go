package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	cmutil "github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const (
	certificates = 1000
	perSet       = 4
)

// tally is what the runs of one contender came to.
type tally struct {
	seconds, reads, writes, peakMiB, cpuSeconds samples
	// requests has those of the last run by verb and resource, for each thing.
	requests map[string]float64
}

// count adds what a controller took for so many things in a namespace.
func (t *tally) count(r *rig, process *cluster.Process, account, namespace string, things int) {
	used := usageOf(process)
	t.peakMiB.add(used.peakMiB)
	t.cpuSeconds.add(used.cpuSeconds)
	var reads, writes float64
	t.requests = map[string]float64{}
	share := 1 / float64(things)
	for _, request := range must.Get(r.Requests(account, namespace)) {
		t.requests[request.Verb+" "+request.Object.Resource] += share
		if request.IsRead() {
			reads += share
		} else {
			writes += share
		}
	}
	t.reads.add(reads)
	t.writes.add(writes)
}

func (t *tally) String() string {
	var requests []string
	for _, kind := range slices.Sorted(maps.Keys(t.requests)) {
		requests = append(requests, fmt.Sprintf("%s %.2f", kind, t.requests[kind]))
	}
	return fmt.Sprintf("%s s, %s reads and %s writes each, peak %s MiB, %s s of CPU\n    %s", t.seconds.spread(2),
		t.reads.spread(2), t.writes.spread(2), t.peakMiB.spread(0), t.cpuSeconds.spread(1), strings.Join(requests, ", "))
}

// measureIssue takes the contenders in turn, so that a drift of the machine touches all alike.
// Only one controller runs at a time, as each would watch the other's Secrets.
func measureIssue(r *rig) {
	kubeconfig := certmanager.Install(r.ctx, r.Cluster)
	var floor, theirs, ours tally
	for range *runs {
		r.runFloor(&floor)
		r.runCertManager(kubeconfig, &theirs)
		r.runSets(certificates/perSet, &ours)
	}
	fmt.Printf("%d certificates, to Ready\nfloor         %s s\ncert-manager  %s\ncertlatch     %s\n", certificates, floor.seconds.spread(2), &theirs, &ours)
	fmt.Printf("certlatch has %.1f times cert-manager's speed, and takes %.1f times as long as the floor\n",
		theirs.seconds.median()/ours.seconds.median(), ours.seconds.median()/floor.seconds.median())
}

func host(name string) string { return name + ".example.com" }

// runFloor signs the certificates and creates their Secrets, and does nothing else.
func (r *rig) runFloor(t *tally) {
	namespace := r.namespace(nil)
	authority := must.Get(pki.NewAuthority(pki.Subject{CommonName: "floor"}, must.Get(pki.KeySpec{}.Generate()), time.Now()))
	start := time.Now()
	inParallel(certificates, func(i int) {
		name := fmt.Sprint("tls-", i)
		request := pki.Request{DNSNames: []string{host(name)}, Duration: time.Hour}
		data := must.Get(authority.Issue(request, must.Get(request.Key.Generate()), time.Now()))
		r.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Type: corev1.SecretTypeTLS, Data: data})
	})
	t.seconds.add(time.Since(start).Seconds())
	r.empty(namespace)
}

func (r *rig) runCertManager(kubeconfig string, t *tally) {
	process := must.Get(r.Run(r.ctx, certmanager.Account, nil, must.Get(os.Executable()), "-as-cert-manager", kubeconfig))
	// The first certificate shows that it has started.
	warmUp, _ := r.issueCertificates(1)
	namespace, seconds := r.issueCertificates(certificates)
	t.seconds.add(seconds)
	t.count(r, process, certmanager.Account, namespace, certificates)
	process.Stop()
	for _, used := range []string{warmUp, namespace} {
		r.empty(used, &cmapi.Certificate{}, &cmapi.CertificateRequest{})
	}
}

func (r *rig) issueCertificates(count int) (namespace string, seconds float64) {
	namespace = r.namespace(nil)
	ready := goal[*cmapi.Certificate]{&cmapi.CertificateList{}, count, func(c *cmapi.Certificate) bool {
		return cmutil.CertificateHasCondition(c, cmapi.CertificateCondition{Type: cmapi.CertificateConditionReady, Status: cmmeta.ConditionTrue})
	}}
	return namespace, ready.timed(r, namespace, func() {
		inParallel(count, func(i int) { r.create(newCertificate(namespace, fmt.Sprint("tls-", i))) })
	})
}

func newCertificate(namespace, name string) *cmapi.Certificate {
	return &cmapi.Certificate{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: cmapi.CertificateSpec{
		SecretName: name, DNSNames: []string{host(name)},
		PrivateKey: &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm},
		IssuerRef:  cmmeta.IssuerReference{Kind: cmapi.ClusterIssuerKind, Name: "company-ca"},
	}}
}

// runSets counts writes until the controller is idle, which is some time after the sets are Ready.
func (r *rig) runSets(count int, t *tally) {
	c := r.startController()
	stop := r.profile(c, fmt.Sprint(count, "-sets"))
	namespace, seconds := r.issueSets(count, nil)
	t.seconds.add(seconds)
	c.awaitIdle(r.ctx)
	stop()
	t.count(r, c.Process, "certlatch", namespace, count*perSet)
	c.Stop()
	r.empty(namespace, &v1alpha1.SecretSet{})
}

// issueSets uses the default kind of key if key is nil.
func (r *rig) issueSets(count int, key *v1alpha1.PrivateKey) (namespace string, seconds float64) {
	namespace = r.namespace(nil)
	return namespace, setsAre(v1alpha1.ConditionReady, count).timed(r, namespace, func() {
		inParallel(count, func(i int) { r.create(newSet(namespace, fmt.Sprint("set-", i), v1alpha1.TLS{PrivateKey: key})) })
	})
}

func setsAre(condition string, count int) goal[*v1alpha1.SecretSet] {
	return goal[*v1alpha1.SecretSet]{&v1alpha1.SecretSetList{}, count, func(set *v1alpha1.SecretSet) bool {
		return meta.IsStatusConditionTrue(set.Status.Conditions, condition)
	}}
}

func newSet(namespace, name string, tls v1alpha1.TLS) *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	for i := range perSet {
		secret := fmt.Sprint(name, "-tls-", i)
		tls.DNSNames = []string{host(secret)}
		set.Spec.Secrets = append(set.Spec.Secrets, v1alpha1.SecretEntry{
			Name: v1alpha1.SecretName(secret), Role: v1alpha1.RoleTLS, Source: v1alpha1.SourceGenerate, TLS: new(tls),
		})
	}
	return set
}
