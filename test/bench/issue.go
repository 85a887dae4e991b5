package main

import (
	"context"
	"errors"
	"fmt"
	"os"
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
type tally struct{ seconds, writes, peakMiB, cpuSeconds samples }

// count adds what a controller took for so many things in a namespace.
func (t *tally) count(r *rig, process *cluster.Process, account, namespace string, things int) error {
	writes, writesErr := r.Writes(account, namespace)
	used, usageErr := usageOf(process)
	t.writes.add(float64(len(writes)) / float64(things))
	t.peakMiB.add(used.peakMiB)
	t.cpuSeconds.add(used.cpuSeconds)
	return errors.Join(writesErr, usageErr)
}

func (t *tally) String() string {
	return fmt.Sprintf("%s s, %s writes each, peak %s MiB, %s s of CPU", t.seconds.spread(2), t.writes.spread(2), t.peakMiB.spread(0), t.cpuSeconds.spread(1))
}

// measureIssue takes the contenders in turn, so that a drift of the machine touches all alike.
// Only one controller runs at a time, as each would watch the other's Secrets.
func measureIssue(ctx context.Context, r *rig) error {
	kubeconfig, err := certmanager.Install(ctx, r.Cluster)
	if err != nil {
		return err
	}
	var floor, theirs, ours tally
	for range *runs {
		if err := errors.Join(r.runFloor(ctx, &floor), r.runCertManager(ctx, kubeconfig, &theirs), r.runSets(ctx, certificates/perSet, &ours)); err != nil {
			return err
		}
	}
	fmt.Printf("%d certificates, to Ready\nfloor         %s s\ncert-manager  %s\ncertlatch     %s\n", certificates, floor.seconds.spread(2), &theirs, &ours)
	fmt.Printf("certlatch has %.1f times cert-manager's speed, and takes %.1f times as long as the floor\n",
		theirs.seconds.median()/ours.seconds.median(), ours.seconds.median()/floor.seconds.median())
	return nil
}

func host(name string) string { return name + ".example.com" }

// runFloor signs the certificates and creates their Secrets, and does nothing else.
func (r *rig) runFloor(ctx context.Context, t *tally) error {
	namespace, namespaceErr := r.namespace(ctx, nil)
	authority, err := pki.NewAuthority(pki.Subject{CommonName: "floor"}, must.Get(pki.KeySpec{}.Generate()), time.Now())
	if err := errors.Join(namespaceErr, err); err != nil {
		return err
	}
	start := time.Now()
	err = inParallel(certificates, func(i int) error {
		name := fmt.Sprint("tls-", i)
		request := pki.Request{DNSNames: []string{host(name)}, Duration: time.Hour}
		data, err := authority.Issue(request, must.Get(request.Key.Generate()), time.Now())
		if err != nil {
			return err
		}
		return r.user.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Type: corev1.SecretTypeTLS, Data: data})
	})
	t.seconds.add(time.Since(start).Seconds())
	return errors.Join(err, r.empty(ctx, namespace))
}

func (r *rig) runCertManager(ctx context.Context, kubeconfig string, t *tally) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process, err := r.Run(ctx, certmanager.Account, nil, self, "-as-cert-manager", kubeconfig)
	if err != nil {
		return err
	}
	defer process.Stop()
	// The first certificate shows that it has started.
	warmUp, _, err := r.issueCertificates(ctx, 1)
	if err != nil {
		return err
	}
	namespace, seconds, err := r.issueCertificates(ctx, certificates)
	t.seconds.add(seconds)
	err = errors.Join(err, t.count(r, process, certmanager.Account, namespace, certificates))
	process.Stop()
	for _, used := range []string{warmUp, namespace} {
		err = errors.Join(err, r.empty(ctx, used, &cmapi.Certificate{}, &cmapi.CertificateRequest{}))
	}
	return err
}

func (r *rig) issueCertificates(ctx context.Context, count int) (namespace string, seconds float64, err error) {
	if namespace, err = r.namespace(ctx, nil); err != nil {
		return "", 0, err
	}
	ready := goal[*cmapi.Certificate]{&cmapi.CertificateList{}, count, func(c *cmapi.Certificate) bool {
		return cmutil.CertificateHasCondition(c, cmapi.CertificateCondition{Type: cmapi.CertificateConditionReady, Status: cmmeta.ConditionTrue})
	}}
	seconds, err = ready.timed(ctx, r, namespace, func() error {
		return inParallel(count, func(i int) error {
			return r.user.Create(ctx, newCertificate(namespace, fmt.Sprint("tls-", i)))
		})
	})
	return namespace, seconds, err
}

func newCertificate(namespace, name string) *cmapi.Certificate {
	return &cmapi.Certificate{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: cmapi.CertificateSpec{
		SecretName: name, DNSNames: []string{host(name)},
		PrivateKey: &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm},
		IssuerRef:  cmmeta.IssuerReference{Kind: cmapi.ClusterIssuerKind, Name: "company-ca"},
	}}
}

// runSets counts writes until the controller is idle, which is some time after the sets are Ready.
func (r *rig) runSets(ctx context.Context, count int, t *tally) error {
	c, err := r.startController(ctx)
	if err != nil {
		return err
	}
	defer c.Stop()
	namespace, seconds, err := r.issueSets(ctx, count, nil)
	if err != nil {
		return err
	}
	t.seconds.add(seconds)
	err = errors.Join(c.awaitIdle(ctx), t.count(r, c.Process, "certlatch", namespace, count*perSet))
	c.Stop()
	return errors.Join(err, r.empty(ctx, namespace, &v1alpha1.SecretSet{}))
}

// issueSets uses the default kind of key if key is nil.
func (r *rig) issueSets(ctx context.Context, count int, key *v1alpha1.PrivateKey) (namespace string, seconds float64, err error) {
	if namespace, err = r.namespace(ctx, nil); err != nil {
		return "", 0, err
	}
	seconds, err = setsAre(v1alpha1.ConditionReady, count).timed(ctx, r, namespace, func() error {
		return inParallel(count, func(i int) error {
			return r.user.Create(ctx, newSet(namespace, fmt.Sprint("set-", i), v1alpha1.TLS{PrivateKey: key}))
		})
	})
	return namespace, seconds, err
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
