apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata: {name: carts, namespace: shop}
spec:
  database: {kind: Dragonfly, name: carts}
  unlisted: Generate
