apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: Cluster, name: orders}
  unlisted: Generate     # both certificates, and the CAs that verify them
  secrets:
  - name: orders-owner   # wait for your secret store
    role: app
