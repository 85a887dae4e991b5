apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: dc1
spec:
  clusterName: carts
  serverType: cassandra
  serverVersion: 4.0.1
  configBuilderImage: datastax/cass-config-builder:1.0-ubi7
  superuserSecretName: carts-admin
  size: 3
  storageConfig: {}
---
apiVersion: v1
kind: Secret
metadata:
  name: carts-admin
stringData: {username: admin, password: hunter2-Xq81LmPz7}
