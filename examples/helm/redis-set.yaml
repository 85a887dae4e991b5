apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: cache
  namespace: shop
spec:
  database: {kind: StatefulSet, name: cache-master}
  unlisted: Generate
