apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: orders
  namespace: shop
spec:
  instances: 3
  storage: {size: 100Gi}
  bootstrap:
    initdb:
      database: orders
      owner: orders
      secret: {name: orders-owner}
  certificates:
    serverCASecret: orders-server-ca
    serverTLSSecret: orders-server-tls
    clientCASecret: orders-client-ca
    replicationTLSSecret: orders-replication-tls
