package faults

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// material is the data of the database's Secrets, by name.
type material map[string]map[string][]byte

func (r *run) read(reader client.Reader) (material, error) {
	var secrets corev1.SecretList
	err := reader.List(r.ctx, &secrets, client.InNamespace(r.namespace))
	content := material{}
	for _, secret := range secrets.Items {
		if secret.Name != store.Name(name) {
			content[secret.Name] = secret.Data
		}
	}
	return content, err
}

// accepts verifies the certificates of one pod with the CAs of another.
func (m material) accepts(other material) error {
	for secret := range m {
		if secret == passwordSecret {
			continue
		}
		pair, err := tls.X509KeyPair(other[secret]["tls.crt"], other[secret]["tls.key"])
		if err == nil {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(m[secret]["ca.crt"])
			_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", secret, err)
		}
	}
	return nil
}

// totals counts the different values that were ever written, and the pods that were started.
type totals struct{ Passwords, CAKeys, Keys, Pods int }

func (r *run) totals(g Gomega) totals {
	passwords, caKeys, keys := sets.New[string](), sets.New[string](), sets.New[string]()
	note := func(data map[string][]byte) {
		passwords.Insert(string(data["password"]))
		keys.Insert(string(data["tls.key"]))
	}
	for _, secret := range r.tap.secrets {
		note(secret.Data)
		if secret.Name != store.Name(name) {
			continue
		}
		stored, err := store.Decode(secret)
		g.Expect(err).NotTo(HaveOccurred())
		if stored.Authority != nil {
			caKeys.Insert(string(stored.Authority.Key))
		}
		for _, record := range stored.Secrets {
			note(record.Data)
			if record.Signing != nil {
				keys.Insert(string(record.Signing.Key))
			}
		}
	}
	return totals{passwords.Delete("").Len(), caKeys.Len(), keys.Delete("").Len(), len(r.loaded)}
}

// verify checks what holds of every run, and returns its final state, less what is random.
func (r *run) verify(g Gomega) []string {
	g.Expect(r.err).NotTo(HaveOccurred())
	r.tap.locked(func() { g.Expect(r.totals(g)).To(Equal(r.want), "after the writes %v", r.tap.writes) })

	delivered, err := r.read(kube.Client)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.loaded[len(r.loaded)-1]).To(Equal(delivered), "the pod must have the Secrets as they are")
	for i, pod := range r.loaded {
		before := r.loaded[max(i-1, 0)]
		g.Expect(errors.Join(pod.accepts(before), before.accepts(pod))).To(Succeed(), "pod %d and the one before it", i+1)
	}
	return slices.Concat(r.secretsState(g), r.setState(g), r.gateState(g))
}

func (r *run) secretsState(g Gomega) (lines []string) {
	var secrets corev1.SecretList
	g.Expect(kube.Client.List(r.ctx, &secrets, client.InNamespace(r.namespace))).To(Succeed())
	at := slices.IndexFunc(secrets.Items, func(s corev1.Secret) bool { return s.Name == store.Name(name) })
	g.Expect(at).NotTo(Equal(-1), "there must be a store")
	stored, err := store.Decode(&secrets.Items[at])
	g.Expect(err).NotTo(HaveOccurred())
	lines = append(lines, fmt.Sprintf("store: CA %t, previous CA %t, rotation %t, freeze %t, %d requests met",
		stored.Authority != nil, stored.Previous != nil, stored.Rotation != nil, stored.Freeze != nil, len(stored.Asked)))

	for _, secret := range slices.Delete(secrets.Items, at, at+1) {
		record := stored.Secrets[secret.Name]
		g.Expect(record).To(HaveField("Data", secret.Data), "the store must have %s", secret.Name)
		lines = append(lines, fmt.Sprintf("%s: %s, %v, %v, %d CAs; %s, served %t, due %t, signing %t, %d displaced",
			secret.Name, secret.Type, secret.Labels, slices.Sorted(maps.Keys(secret.Data)), bytes.Count(secret.Data["ca.crt"], []byte("BEGIN")),
			record.History, record.Served, record.Due, record.Signing != nil, len(record.Displaced)))
	}
	return lines
}

func (r *run) setState(g Gomega) (lines []string) {
	set := &v1alpha1.SecretSet{}
	g.Expect(r.get(kube.Client, set)).To(Succeed())
	for _, c := range set.Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s: %s, %s", c.Type, c.Status, c.Reason))
	}
	for _, s := range set.Status.Secrets {
		lines = append(lines, fmt.Sprintf("%s: %s, %s, %s", s.Name, s.Owner, s.State, s.Reason))
	}
	requests := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "cert-manager.io/v1", Kind: "CertificateRequestList"}}
	g.Eventually(func() ([]metav1.PartialObjectMetadata, error) {
		err := kube.Client.List(r.ctx, requests, client.InNamespace(r.namespace))
		return requests.Items, err
	}, time.Minute).Should(BeEmpty(), "no CertificateRequest may be left")
	return lines
}

func (r *run) gateState(g Gomega) []string {
	sts, namespace := &appsv1.StatefulSet{}, &corev1.Namespace{}
	g.Expect(r.get(kube.Client, sts)).To(Succeed())
	g.Eventually(func() (map[string]string, error) {
		namespace = &corev1.Namespace{}
		err := kube.Client.Get(r.ctx, client.ObjectKey{Name: r.namespace}, namespace)
		return namespace.Annotations, err
	}, time.Minute).ShouldNot(HaveKey("certlatch.io/frozen"))
	return []string{
		// Each change of the pod template is a roll, even one that the pod was too slow to follow.
		fmt.Sprintf("StatefulSet: generation %d", sts.Generation),
		strings.ReplaceAll(fmt.Sprint("Namespace: ", namespace.Annotations), string(sts.UID), "UID"),
	}
}
