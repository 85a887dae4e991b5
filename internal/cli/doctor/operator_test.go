package doctor

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/profile"
)

func TestARefusalFromBeforeTheReleaseIsNoFault(t *testing.T) {
	db := &profile.Database{PodLabels: map[string]string{"app": "ledger"}}
	workload := appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: ptr.To[int32](1)}}
	workload.Spec.Template.Labels = db.PodLabels
	for message, faults := range map[string]int{"in any words [certlatch:Held]": 0, "exceeded quota": 1} {
		e := &evidence{
			workloads: []appsv1.StatefulSet{workload},
			events:    eventIndex{workload.UID: {{Reason: "FailedCreate", Message: message}}},
		}
		NewWithT(t).Expect(e.workloadsOf(db)).To(HaveLen(faults), message)
	}
}
