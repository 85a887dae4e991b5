apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata:
  name: orders
  namespace: shop
spec:
  storage: {size: 100Gi}
  database: orders
  username: orders
  passwordSecretKeyRef: {name: orders-owner, key: password}
  tls:
    enabled: true
    required: true
    serverCASecretRef: {name: orders-server-ca}
    serverCertSecretRef: {name: orders-server-tls}
    clientCASecretRef: {name: orders-client-ca}
    clientCertSecretRef: {name: orders-client-tls}
