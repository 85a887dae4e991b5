apiVersion: k8ssandra.io/v1alpha1
kind: K8ssandraCluster
metadata:
  name: orders
  namespace: shop
spec:
  reaper: {}
  cassandra:
    serverVersion: 4.0.13
    superuserSecretRef: {name: orders-superuser}
    config:
      cassandraYaml:
        server_encryption_options: {internode_encryption: all, require_client_auth: true}
    serverEncryptionStores:
      keystoreSecretRef: {name: orders-internode}
      truststoreSecretRef: {name: orders-internode}
    storageConfig:
      cassandraDataVolumeClaimSpec:
        storageClassName: standard
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
    datacenters:
    - metadata: {name: dc1}
      size: 3
