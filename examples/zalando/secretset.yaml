apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: postgresql, name: orders}
  unlisted: Generate   # the certificate, and the passwords of postgres and standby
  secrets:
  - name: app.orders.credentials.postgresql.acid.zalan.do   # wait for your secret store
    role: password
