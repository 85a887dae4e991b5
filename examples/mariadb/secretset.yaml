apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: MariaDB, name: orders}
  unlisted: Generate     # the password of root, both certificates, and the CAs that verify them
  secrets:
  - name: orders-owner   # wait for your secret store
    role: user
