package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testpki"
)

// webhookMock refuses everything, as an operator's webhook may refuse a probe. Under /eks it plays
// the proxy through which a managed control plane calls webhooks.
func webhookMock(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || r.URL.Path == "/eks" {
		http.Error(w, "Address is not allowed", http.StatusInternalServerError)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "too few racks"}}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// The operator is being installed, and no database exists.
func unreachableWebhook(n namespace) {
	mock := httptest.NewUnstartedServer(http.HandlerFunc(webhookMock))
	mock.Config.ErrorLog = log.New(io.Discard, "", 0)
	mock.StartTLS()
	defer mock.Close()
	trust := testpki.Encode(mock.Certificate())

	var registration client.Object
	register := func(url string, trust []byte, groups ...string) {
		var webhooks string
		for _, group := range groups {
			webhooks += fmt.Sprintf(`{name: validate.%s, clientConfig: {url: %q, caBundle: %q}, sideEffects: None, admissionReviewVersions: [v1],
				rules: [{operations: [CREATE], apiGroups: [%[1]s], apiVersions: ["*"], resources: ["*"]}],
				namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}},`, group, url, base64.StdEncoding.EncodeToString(trust))
		}
		registration = n.Apply("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: shop}, webhooks: [" + webhooks + "]}")
	}

	// Each probe must get past its kind's schema to reach a validating webhook.
	groups := []string{"psmdb.percona.com", "scylla.scylladb.com", "cassandra.datastax.com", "k8ssandra.io", "postgresql.cnpg.io"}
	parts := []string{"Faulty (WebhookUnreachable)", "connection refused", "On EKS with a custom CNI the usual fix is host networking"}
	for _, group := range groups {
		parts = append(parts, fmt.Sprintf("error: the API server cannot reach the webhook validate.%s, so a dry run", group))
	}
	register("https://127.0.0.1:1", trust, groups...)
	defer n.Delete(registration)
	n.Eventually(n.doctor).Should(says(1, parts...))

	register(mock.URL+"/eks", trust, "k8ssandra.io")
	n.Eventually(n.doctor).Should(says(1, "Address is not allowed", "the control plane has no route to pods", "hostNetwork: true"))
	register(mock.URL, nil, "k8ssandra.io")
	n.Eventually(n.doctor).Should(And(says(1, "x509", "caBundle"), omits("hostNetwork")))
	register(mock.URL, trust, groups...)
	n.Eventually(n.doctor).Should(says(0, ": Fine (it has no database and no SecretSet)"))
}
