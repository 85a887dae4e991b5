package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const gateWrites = 1000

// idlePolicy shows the least that any policy on Secrets can cost.
const idlePolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: idle}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
  matchConditions: [{name: never, expression: "false"}]
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: idle}
spec:
  policyName: idle
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {idle-policy: "true"}}}
`

// writeTimes has microseconds.
type writeTimes struct{ creates, updates samples }

// measureGate writes in turn to a namespace with a released database, and to one with no set and no label.
func measureGate(r *rig) {
	must.Do(r.Do(r.ctx, operators.InstallCRDs(operators.Percona)))
	must.Get(r.Kubectl(r.ctx, idlePolicy, "create", "--filename", "-"))
	c := r.startController()
	plain, labelled, unlabelled, bootstrapping := r.namespace(nil), r.hold(gated), r.hold(nil), r.hold(gated)
	for _, db := range []*unstructured.Unstructured{labelled, unlabelled, bootstrapping} {
		r.release(db)
		if db != bootstrapping {
			must.Do(r.user.Status().Patch(r.ctx, db, client.RawPatch(types.MergePatchType, []byte(`{"status": {"state": "ready"}}`))))
		}
	}
	c.awaitIdle(r.ctx)
	c.Stop()
	fmt.Printf("What the gate, with every profile, adds to the median of %d writes of an unrelated Secret\n", gateWrites)
	r.compareWrites("with the label and a set", plain, labelled.GetNamespace())
	r.compareWrites("with a set alone", plain, unlabelled.GetNamespace())
	r.compareWrites("during a freeze", plain, bootstrapping.GetNamespace())
	r.compareWrites("one policy that does nothing", plain, r.namespace(map[string]string{"idle-policy": "true"}))
	before := r.policyChecks()
	r.compareWrites("with neither", plain, r.namespace(nil))
	fmt.Printf("Policies that the API server ran for the writes with neither: %.0f\n", r.policyChecks()-before)
}

// policyChecks counts how often the API server has evaluated the match conditions of a policy.
func (r *rig) policyChecks() (count float64) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families := must.Get(parser.TextToMetricFamilies(strings.NewReader(must.Get(r.Kubectl(r.ctx, "", "get", "--raw", "/metrics")))))
	for _, metric := range families["apiserver_admission_match_condition_evaluation_seconds"].GetMetric() {
		count += float64(metric.GetHistogram().GetSampleCount())
	}
	if count == 0 {
		must.Do(errors.New("the API server does not count its evaluations"))
	}
	return count
}

func (r *rig) compareWrites(policies, plain, gated string) {
	var creates, updates samples
	var with, without writeTimes
	for range *runs {
		with, without = writeTimes{}, writeTimes{}
		for range gateWrites {
			without.write(r, plain)
			with.write(r, gated)
		}
		creates.add(100 * (with.creates.median()/without.creates.median() - 1))
		updates.add(100 * (with.updates.median()/without.updates.median() - 1))
	}
	fmt.Printf("%s: create %s%% of %.0f µs, update %s%% of %.0f µs\n",
		policies, creates.spread(1), without.creates.median(), updates.spread(1), without.updates.median())
}

func (t *writeTimes) write(r *rig, namespace string) {
	secret := smallSecret(namespace, "unrelated")
	start := time.Now()
	r.create(secret)
	t.creates.add(float64(time.Since(start).Microseconds()))
	secret.Data["password"] = []byte(rand.Text())
	start = time.Now()
	must.Do(r.user.Update(r.ctx, secret))
	t.updates.add(float64(time.Since(start).Microseconds()))
	must.Do(r.user.Delete(r.ctx, secret))
}

// smallSecret looks as if kubectl had applied it.
func smallSecret(namespace, name string) *corev1.Secret {
	password := rand.Text()
	return &corev1.Secret{Data: map[string][]byte{"username": []byte(name), "password": []byte(password)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop"},
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: fmt.Sprintf(
			`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q,"namespace":%q},"stringData":{"username":%[1]q,"password":%[3]q}}`, name, namespace, password)},
	}}
}
