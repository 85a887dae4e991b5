# Once a database has pods the real operator dials them, and blocks for as long as that takes.
# With no kubelet they would never answer, so they are not created.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-percona-pods}
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: percona-server-mongodb-operator}
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  validations:
  - expression: "false"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-percona-pods}
spec:
  policyName: no-percona-pods
  validationActions: [Deny]
---
# Before it uses cert-manager, operator 1.22 tests its webhook by a dry run. It gives up if there is
# none, and goes ahead if there is one whose Service is missing.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: cert-manager-is-starting}
webhooks:
- name: webhook.cert-manager.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: cert-manager, name: cert-manager-webhook}
  matchConditions:
  - {name: dry-run, expression: request.dryRun}
  rules:
  - {apiGroups: [cert-manager.io], apiVersions: [v1], operations: [CREATE], resources: [certificaterequests]}
