apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: K8ssandraCluster, name: orders}
  unlisted: Generate         # the Java keystores, and Reaper's two users
  secrets:
  - name: orders-superuser   # wait for your secret store
    role: superuser
