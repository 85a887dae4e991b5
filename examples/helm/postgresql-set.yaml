apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: accounts
  namespace: shop
spec:
  database: {kind: StatefulSet, name: accounts}
  unlisted: Generate
