package gitops

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/kubectl/pkg/cmd/util"
	"sigs.k8s.io/cli-utils/pkg/apply"
	"sigs.k8s.io/cli-utils/pkg/apply/event"
	"sigs.k8s.io/cli-utils/pkg/common"
	"sigs.k8s.io/cli-utils/pkg/inventory"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// runApplier starts the real cli-utils applier. The channel gets its faults once it has finished.
func runApplier(objects []*unstructured.Unstructured) <-chan error {
	GinkgoHelper()
	factory := util.NewFactory(&genericclioptions.ConfigFlags{KubeConfig: &kube.Kubeconfig, CacheDir: new(GinkgoT().TempDir())})
	inventories := must.Get(inventory.ClusterClientFactory{StatusPolicy: inventory.StatusPolicyNone}.NewClient(factory))
	applier := must.Get(apply.NewApplierBuilder().WithFactory(factory).WithInventoryClient(inventories).Build())
	record, objects, err := inventory.SplitUnstructureds(objects)
	Expect(err).NotTo(HaveOccurred())

	running, cancel := context.WithCancel(ctx)
	DeferCleanup(cancel)
	events := applier.Run(running, inventory.WrapInventoryInfoObj(record), objects, apply.ApplierOptions{
		ServerSideOptions: common.ServerSideOptions{ServerSideApply: true, ForceConflicts: true, FieldManager: "cli-utils"},
		InventoryPolicy:   inventory.PolicyAdoptIfNoInventory,
		ReconcileTimeout:  time.Minute,
		PruneTimeout:      time.Minute,
	})
	done := make(chan error, 1)
	go func() {
		var faults error
		for e := range events {
			faults = errors.Join(faults, e.ErrorEvent.Err, e.ApplyEvent.Error)
			if e.WaitEvent.Status == event.ReconcileTimeout || e.WaitEvent.Status == event.ReconcileFailed || e.PruneEvent.Status == event.PruneFailed {
				faults = errors.Join(faults, fmt.Errorf("%v", e))
			}
		}
		done <- faults
	}()
	return done
}

var _ = Describe("The recipe for", func() {
	var s shop
	BeforeEach(func() { s = newShop() })

	It("kubectl applies everything at once, and returns when the database is ready", func() {
		restoreIssuer := withoutIssuer()
		script := s.documented("guides/own-secrets.md", "Without Argo CD or Flux")
		// A failed spec must not leave kubectl waiting.
		script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		Expect(script.Start()).To(Succeed())
		DeferCleanup(func() {
			if CurrentSpecReport().Failed() {
				_ = syscall.Kill(-script.Process.Pid, syscall.SIGKILL)
			}
		})
		done := make(chan error, 1)
		go func() { done <- script.Wait() }()

		s.expectHeld()
		restoreIssuer()
		Eventually(s.databaseStatus).Should(HavePrefix("initializing"))
		Consistently(done, time.Second).ShouldNot(Receive())
		s.finishBootstrap()
		Eventually(done).Should(Receive(Succeed()))
	})

	It("cli-utils applies the database after its Secrets, and prunes no key", func() {
		restoreIssuer := withoutIssuer()
		done := runApplier(s.build("examples/recipes/cli-utils"))
		Eventually(s.condition("Ready")).Should(HavePrefix("WaitingForSecret"))
		Consistently(s.database, time.Second).Should(BeNil())

		restoreIssuer()
		Eventually(done).Should(Receive(Succeed()))
		s.finishBootstrap()
		keys := s.keys()

		By("pruning everything")
		// The applier's update of the Namespace can lose a race with certlatch's, and is left to its next run.
		Eventually(func() error {
			record := inventory.FindInventoryObj(s.build("examples/recipes/cli-utils"))
			return <-runApplier([]*unstructured.Unstructured{record})
		}).Should(Succeed())
		Expect(s.set()).To(BeNil())
		Expect(s.database()).To(BeNil())
		Expect(find("v1", "Namespace", client.ObjectKey{Name: s.Name})).To(And(Not(BeNil()), HaveField("GetDeletionTimestamp()", BeNil())))
		Expect(s.keys()).To(Equal(keys))
	})
})
