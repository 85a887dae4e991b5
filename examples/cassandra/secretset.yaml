apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: CassandraDatacenter, name: orders}
  unlisted: Generate         # the two certificates of the management API
  secrets:
  - name: orders-superuser   # wait for your secret store
    role: superuser
