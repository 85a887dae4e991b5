apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: RabbitmqCluster, name: orders}
  unlisted: Generate     # the certificate and the Erlang cookie
  secrets:
  - name: orders-admin   # wait for your secret store
    role: defaultUser
