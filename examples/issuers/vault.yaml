apiVersion: v1
kind: ServiceAccount
metadata:
  name: vault-login
  namespace: shop
  annotations:
    certlatch.io/issuer-url: https://vault.example.com:8200
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vault-login
  namespace: shop
rules:
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [vault-login]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vault-login
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vault-login}
subjects:
- {kind: ServiceAccount, name: certlatch, namespace: certlatch-system}
---
apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: app
  namespace: shop
spec:
  issuer:
    vault:
      url: https://vault.example.com:8200
      serverTrust:
        configMap: {name: vault-ca}
      role: shop
      auth:
        kubernetes: {role: shop, serviceAccountName: vault-login}
  secrets:
  - name: app-tls
    role: tls
    source: Generate
    tls:
      dnsNames: [app.shop.svc.cluster.local]
