package profiles

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestTheControllerMaySetARestartFieldAndNothingElse(t *testing.T) {
	t.Run("alone", func(t *testing.T) { tryOwnPatches(t, gated) })
	t.Run("beside a mutating webhook", func(t *testing.T) { tryOwnPatches(t, mutated) })
}

func tryOwnPatches(t *testing.T, newNamespace func(*testing.T) namespace) {
	t.Parallel()
	const mark, other = "annotations: {certlatch.io/revision: %s}", "annotations: {example.com/other: %s}"
	account := must.Get(cluster.Connect(must.Get(kube.KubeconfigFor(ctx, "certlatch-system", "certlatch"))))
	controller := client.WithFieldOwner(account, "certlatch")

	// Each is a patch with a place for a value.
	restartFields := map[string]string{
		"statefulset/statefulset": "spec: {template: {metadata: {" + mark + "}}}",
		"scylla/database":         "spec: {forceRedeploymentReason: %s}",
		"cassandra/database":      "spec: {podTemplateSpec: {metadata: {" + mark + "}, spec: {containers: []}}}",
		"k8ssandra/database":      "spec: {cassandra: {metadata: {pods: {" + mark + "}}}}",
		"cloudnativepg/database":  "",
		"percona/database":        "",
		"zalando/database":        "",
	}
	refusedAnywhere := []string{"metadata: {labels: {other: %s}}", "metadata: {" + other + "}", "metadata: {finalizers: [example.com/%s]}"}
	refused := map[string][]string{
		"statefulset/statefulset": {
			"spec: {template: {metadata: {" + other + "}}}", "spec: {template: {metadata: {labels: {other: %s}}}}",
			"spec: {template: {spec: {serviceAccountName: %s}}}", "spec: {replicas: 7, template: {metadata: {" + mark + "}}}",
			"spec: {template: {metadata: {" + mark + "}, spec: {containers: [{name: other, image: registry.invalid/other}]}}}",
			"spec: {template: {metadata: {annotations: {example.com/kept: null, certlatch.io/revision: %s}}}}",
		},
		"scylla/database": {"spec: {version: %s}", "spec: {forceRedeploymentReason: %s, agentVersion: null}", "spec: {datacenter: {name: %s}}"},
		"cassandra/database": {
			"spec: {serverImage: %s}", "spec: {podTemplateSpec: {metadata: {" + other + "}}}", "spec: {podTemplateSpec: {metadata: {labels: {other: %s}}}}",
			"spec: {podTemplateSpec: {metadata: {" + mark + "}, spec: {containers: [{name: other, image: registry.invalid/other}]}}}",
		},
		"k8ssandra/database": {
			"spec: {cassandra: {serverImage: %s}}", "spec: {cassandra: {metadata: {pods: {" + other + "}}}}", "spec: {cassandra: {metadata: {" + other + "}}}",
			"spec: {reaper: null, cassandra: {metadata: {pods: {" + mark + "}}}}",
		},
		"cloudnativepg/database": {"spec: {imageName: %s}", "metadata: {annotations: {cnpg.io/hibernation: %s}}", "metadata: {annotations: {kubectl.kubernetes.io/restartedAt: %s}}"},
		"percona/database":       {"spec: {image: %s}"},
		"zalando/database":       {"spec: {dockerImage: %s}", "spec: {patroni: {ttl: -1, pg_hba: [%s]}}"},
	}
	t.Run("Pooler", func(t *testing.T) {
		ns := newNamespace(t)
		pooler := ns.Apply(poolerManifest)
		ns.Expect(controller.Patch(ctx, pooler, MergePatch("spec: {instances: 7}"))).To(MatchError(ContainSubstring("certlatch-own-patches")))
		ns.OK(controller.Patch(ctx, pooler, MergePatch("metadata: {"+fmt.Sprintf(mark, "first")+"}")))
	})
	for file, restart := range restartFields {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			ns := newNamespace(t)
			db := ns.Parse(ExampleFile(file))[0]
			ns.Create(db)
			if db.GetKind() == "StatefulSet" {
				ns.Patch(db, "spec: {template: {metadata: {annotations: {example.com/kept: kept}}}}")
			}
			// First while the field and those above it are absent, and then while they are there.
			for _, value := range []string{"first", "second"} {
				for _, patch := range append(refused[file], refusedAnywhere...) {
					ns.Eventually(func() error {
						return controller.Patch(ctx, db.DeepCopy(), MergePatch(fmt.Sprintf(patch, value)), client.DryRunAll)
					}).WithTimeout(30*time.Second).Should(MatchError(ContainSubstring("certlatch-own-patches")), patch)
				}
				for _, hidden := range []string{"labels: {other: %s}, managedFields: [{}]", "labels: {other: %s}"} {
					patch := MergePatch("metadata: {" + fmt.Sprintf(hidden, value) + "}")
					for _, manager := range []client.FieldOwner{"certlatch", "another"} {
						ns.Expect(account.Patch(ctx, db.DeepCopy(), patch, manager, client.DryRunAll)).To(MatchError(ContainSubstring("certlatch-own-patches")))
					}
				}
				if restart != "" {
					ns.Expect(controller.Patch(ctx, db, MergePatch(fmt.Sprintf(restart, value)))).To(Succeed())
					ns.Get(db)
					ns.Expect(string(must.Get(db.MarshalJSON()))).To(ContainSubstring(`"`+value+`"`), "the schema drops the field")
				}
			}
		})
	}
}
