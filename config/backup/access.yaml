apiVersion: v1
kind: ServiceAccount
metadata:
  name: certlatch-backup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch-backup
rules:
# RBAC cannot tell stores from other Secrets. The job lists names, and reads only the stores.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list]
# It records each export in status.export.
- apiGroups: [certlatch.io]
  resources: [secretsets/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: certlatch-backup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: certlatch-backup}
subjects:
- {kind: ServiceAccount, name: certlatch-backup, namespace: certlatch-system}
