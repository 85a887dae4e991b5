apiVersion: postgres-operator.crunchydata.com/v1beta1
kind: PostgresCluster
metadata:
  name: orders
  namespace: shop
spec:
  postgresVersion: 17
  instances:
  - name: main
    replicas: 2
    dataVolumeClaimSpec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 100Gi}}
  users:
  - {name: app, databases: [orders]}
  customTLSSecret: {name: orders-tls}
  customReplicationTLSSecret: {name: orders-replication-tls}
