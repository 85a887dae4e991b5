apiVersion: dragonflydb.io/v1alpha1
kind: Dragonfly
metadata: {name: carts, namespace: shop}
spec:
  replicas: 2
  authentication:
    passwordFromSecret: {name: carts-login, key: password}
  tlsSecretRef: {name: carts-tls}
