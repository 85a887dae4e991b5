package faults

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// behindProxy returns a namespace, and starts a controller whose caches pauseWatches can hold back.
func behindProxy(t *testing.T) Namespace {
	kubeconfig := throughProxy(t, must.Get(kube.KubeconfigFor(t.Context(), "certlatch-system", "certlatch")), "behind")
	controller := must.Get(kube.Run(context.Background(), "certlatch", nil, cluster.Path("bin", "certlatch"),
		"controller", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"))
	t.Cleanup(controller.Stop)
	ns := NewNamespace(t, kube)
	ns.SetDefaultEventuallyTimeout(time.Minute)
	ns.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	return ns
}

func pauseWatches(t *testing.T) (resume func()) {
	watches.Lock()
	resume = sync.OnceFunc(watches.Unlock)
	t.Cleanup(resume)
	return resume
}

// A restore brings a Secret without its store, and the set right after it.
func TestASecretThatTheCacheHasNotSeenIsNotGeneratedAgain(t *testing.T) {
	ns := behindProxy(t)
	generate := func(name string) {
		ns.ApplySet(name, "secrets: [{name: "+name+", role: password, source: Generate}]")
		ns.EventuallySet(name).Should(HaveField("Status.Secrets", HaveLen(1)))
	}
	generate("before")

	resume := pauseWatches(t)
	restored := ns.ProbeSecret("restored")
	restored.Data = map[string][]byte{"username": []byte("restored"), "password": []byte("hT4rWq9zLm2Xv7Kd")}
	store.Mark(restored, "restored")
	ns.Create(restored)
	generate("meanwhile")
	generate("restored")
	resume()

	ns.EventuallySet("restored").Should(BeReady())
	ns.Expect(ns.Data("restored")).To(Equal(restored.Data))
	ns.Expect(must.Get(store.Decode(ns.Secret(store.Name("restored")))).Secrets["restored"].Data).To(Equal(restored.Data))
}

func TestARivalThatTheCacheHasNotSeenIsFoundAmongMany(t *testing.T) {
	ns := behindProxy(t)
	certificate := func(number int, secret string) string {
		return fmt.Sprintf("{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web-%d}, "+
			"spec: {secretName: %s, commonName: a, issuerRef: {name: absent}}}", number, secret)
	}
	isRefused := func(name string) {
		ns.ApplySet(name, "secrets: [{name: "+name+", role: password, source: Generate}]")
		ns.EventuallySet(name).Should(HaveCondition("Ready", "False", "OwnershipConflict", "Certificate web-"))
		ns.Expect(ns.Client.Get(t.Context(), client.ObjectKey{Namespace: ns.Name, Name: name}, &corev1.Secret{})).
			To(MatchError(apierrors.IsNotFound, "not found"))
	}
	for number := range 30 {
		ns.Apply(certificate(number, fmt.Sprint("web-", number)))
	}
	isRefused("web-29")

	pauseWatches(t)
	ns.Apply(certificate(1, "renamed"))
	isRefused("renamed")
	ns.Apply(certificate(30, "added"))
	isRefused("added")
}
