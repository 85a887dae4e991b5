package profiles

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// mutate stamps every update, as policy engines do. It also does what the round trip through
// cass-operator's types does in its defaulter, from 1.24 to 1.28.
func mutate(_ context.Context, request admission.Request) admission.Response {
	object := &unstructured.Unstructured{}
	must.Do(json.Unmarshal(request.Object.Raw, object))
	stamp := map[string]string{"example.com/stamp": string(request.UID)}
	object.SetLabels(labels.Merge(object.GetLabels(), stamp))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), stamp))
	if template, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "podTemplateSpec"); template != nil {
		must.Do(unstructured.SetNestedField(object.Object, nil, "spec", "podTemplateSpec", "metadata", "creationTimestamp"))
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, must.Get(object.MarshalJSON()))
}

// mutated returns a gated namespace in which a webhook changes every update but those of Secrets and sets.
func mutated(t *testing.T) namespace {
	ns, mock := gated(t), httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(mutate)})
	t.Cleanup(mock.Close)
	registration := ns.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: shop}, webhooks: [{
		name: mutate.example.com, clientConfig: {url: %q, caBundle: %q}, sideEffects: None, admissionReviewVersions: [v1],
		rules: [{operations: [UPDATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}],
		matchConditions: [{name: kinds, expression: "!(request.resource.resource in ['secrets', 'secretsets'])"}],
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}]}`,
		mock.URL, base64.StdEncoding.EncodeToString(testpki.Encode(mock.Certificate()))))
	t.Cleanup(func() { ns.Delete(registration) })
	ns.Eventually(func() (map[string]string, error) {
		object := ns.Object()
		err := ns.Client.Patch(ctx, object, MergePatch("metadata: {labels: {a: b}}"), client.DryRunAll)
		return object.Labels, err
	}).Should(HaveKey("example.com/stamp"))
	return ns
}

func TestADatabaseIsReleasedAndNudgedBesideAMutatingWebhook(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		ns := mutated(t)
		ns.Apply(s.database(), s.set())
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", s.external))
		ns.Apply(s.secret())
		ns.awaitRunning()
		ns.Expect(ns.WritesBy("certlatch", refusedAs("ControllerLimited"))).To(BeEmpty())
	})
}
