package faults

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// A restore brings a Secret without its store, and the set right after it.
func TestASecretThatTheCacheHasNotSeenIsNotGeneratedAgain(t *testing.T) {
	kubeconfig := throughProxy(t, must.Get(kube.KubeconfigFor(t.Context(), "certlatch-system", "certlatch")), "behind")
	controller := must.Get(kube.Run(t.Context(), "certlatch", nil, cluster.Path("bin", "certlatch"),
		"controller", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"))
	defer controller.Stop()
	ns := NewNamespace(t, kube)
	generate := func(name string) {
		ns.ApplySet(name, "secrets: [{name: "+name+", role: password, source: Generate}]")
		ns.EventuallySet(name).Should(HaveField("Status.Secrets", HaveLen(1)))
	}
	generate("before")

	secretsWatch.Lock()
	resume := sync.OnceFunc(secretsWatch.Unlock)
	defer resume()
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
