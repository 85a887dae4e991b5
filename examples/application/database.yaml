apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: orders
  namespace: shop
spec:
  instances: 3
  storage: {size: 100Gi}
  certificates:
    serverCASecret: orders-server-ca
    serverTLSSecret: orders-server-tls
