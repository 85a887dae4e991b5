apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: orders
  namespace: shop
spec:
  clusterName: retail
  serverType: cassandra
  serverVersion: 4.0.13
  size: 3
  superuserSecretName: orders-superuser
  managementApiAuth:
    manual:
      clientSecretName: orders-management-client
      serverSecretName: orders-management-server
  storageConfig:
    cassandraDataVolumeClaimSpec:
      storageClassName: standard
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 100Gi}
