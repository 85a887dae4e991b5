apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: certlatch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: certlatch}
subjects:
- {kind: ServiceAccount, name: certlatch, namespace: certlatch-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: certlatch-leader-election
  namespace: certlatch-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [certlatch]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: certlatch-leader-election
  namespace: certlatch-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: certlatch-leader-election}
subjects:
- {kind: ServiceAccount, name: certlatch, namespace: certlatch-system}
---
# Bind this to whoever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
# A set has no secret value, so whoever may view a namespace may see its sets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-cluster-reader: "true"
rules:
- apiGroups: [certlatch.io]
  resources: [secretsets, secretsets/status]
  verbs: [get, list, watch]
---
# A set can copy any Secret of its namespace, so this is only for those who may read and write them
# all, as edit and admin may. The status stays the controller's: other sets and GitOps tools go by it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [certlatch.io]
  resources: [secretsets]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
