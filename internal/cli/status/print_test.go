package status

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

func TestTextFromTheClusterStaysText(t *testing.T) {
	g := NewWithT(t)
	now := time.Now()
	report := Report{time: now, Items: []item{{Set: "app", Verdict: notReady, Message: "a\nb", Secrets: []v1alpha1.SecretStatus{
		{Name: "tls", Role: "a\tb", State: v1alpha1.SecretFaulty, Message: "\x1b[2Jgone", Expiry: &metav1.Time{Time: now.Add(-5 * time.Hour)}},
	}}}}
	var out strings.Builder
	g.Expect(report.WriteText(&out)).To(Succeed())
	g.Expect(out.String()).To(Equal("" +
		"SecretSet app: NotReady: a�b\n" +
		"  SECRET  ROLE  OWNER  STATE   REASON  EXPIRES\n" +
		"  tls     a�b          Faulty          5h ago\n" +
		"  - �[2Jgone\n"))
}
