apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: PostgresCluster, name: orders}
  unlisted: Generate   # both certificates
  secrets:
  - name: orders-pguser-app
    role: password
    from: {name: orders-app-password}   # wait for your secret store
    keys: [{name: password}]
