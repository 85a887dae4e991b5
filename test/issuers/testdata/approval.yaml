# cert-manager's webhook keeps its approver from signers that it has no right to. The webhook does
# not run here, so this does the same for the namespaces that ask for it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: manual-approval}
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {approval: manual}
    resourceRules:
    - {apiGroups: [cert-manager.io], apiVersions: [v1], operations: [UPDATE], resources: [certificaterequests/status]}
  validations:
  - expression: >-
      request.userInfo.username != 'system:serviceaccount:cert-manager:cert-manager' ||
      !object.status.?conditions.orValue([]).exists(c, c.type == 'Approved' && c.reason == 'cert-manager.io')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: manual-approval}
spec:
  policyName: manual-approval
  validationActions: [Deny]
