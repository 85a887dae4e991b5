apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: shared
  namespace: shop
spec:
  secrets:
  - name: shared-ca
    role: ca
    source: Generate
---
apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: app
  namespace: shop
spec:
  issuer:
    ca: {name: shared-ca}
  secrets:
  - name: app-tls
    role: tls
    source: Generate
    tls:
      dnsNames: [app.shop.svc.cluster.local]
