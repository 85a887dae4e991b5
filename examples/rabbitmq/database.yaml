apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata:
  name: orders
  namespace: shop
spec:
  replicas: 3
  persistence: {storage: 100Gi}
  secretBackend:
    externalSecret: {name: orders-admin}
  tls:
    secretName: orders-tls
    caSecretName: orders-tls
    disableNonTLSListeners: true
