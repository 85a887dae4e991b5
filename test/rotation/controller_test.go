package rotation

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/node"
)

func TestARotationOutlivesALeaderThatHangsAndComesBack(t *testing.T) {
	ns := gatedAlone(t)
	m := ns.startStatefulSet(secrets(generated))
	old, free := ns.roots("orders-tls"), m.stick("orders-0")
	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.set).Should(beAtStep("Trust", "pod orders-0 is not ready"))

	former := leader()
	process := ns.processOf(former)
	ns.OK(process.Signal(syscall.SIGSTOP))
	free()
	ns.Eventually(ns.set).Should(beAtStep("Switch"))
	ns.Expect(leader()).NotTo(Equal(former))

	// It still has the step Trust in its cache. If its probe has killed it first, this finds nobody.
	_ = process.Signal(syscall.SIGCONT)
	ns.Eventually(kube.Restarts).WithArguments(node.System).Should(HaveKeyWithValue(former, 1))
	ns.expectRolls(3)
	ns.Expect(ns.roots("orders-tls")).To(HaveExactElements(Not(BeElementOf(old))))
	ns.expectAllToHave(m, "orders-tls")
}

// killLeader returns once another process leads.
func (ns *namespace) killLeader() {
	ns.T.Helper()
	former := holder()
	ns.OK(ns.processOf(leader()).Kill())
	ns.Eventually(holder).ShouldNot(Equal(former))
}

func holder() string {
	return *get(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: node.System, Name: "certlatch"}}).Spec.HolderIdentity
}

// leader returns the name of the pod that holds the lease.
func leader() string {
	pod, _, _ := strings.Cut(holder(), "_")
	return pod
}

// processOf looks among the node's processes, which are the only ones that a test can see.
func (ns *namespace) processOf(pod string) *os.Process {
	for _, file := range must.Get(filepath.Glob("/proc/[0-9]*/environ")) {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte("HOSTNAME="+pod+"\x00")) {
			return must.Get(os.FindProcess(must.Get(strconv.Atoi(filepath.Base(filepath.Dir(file))))))
		}
	}
	ns.T.Fatalf("pod %s has no process", pod)
	return nil
}

func (ns *namespace) scaleController(replicas int) {
	ns.T.Helper()
	ns.OK(kube.Do(ctx, node.ScaleController(replicas)))
}

func controllerPods() ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := kube.Client.List(ctx, &pods, client.InNamespace(node.System))
	return pods.Items, err
}
