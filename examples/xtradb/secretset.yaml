apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: PerconaXtraDBCluster, name: orders}
  unlisted: Generate        # both certificates
  secrets:
  - name: orders-users      # wait for your secret store
    role: users
