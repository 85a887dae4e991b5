apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata:
  name: orders
  namespace: shop
  annotations:
    # After the SecretSet.
    argocd.argoproj.io/sync-wave: "2"
spec:
  crVersion: 1.14.0
  image: percona/percona-server-mongodb:6.0.4-3
  upgradeOptions:
    apply: disabled
  secrets:
    users: orders-users
  replsets:
  - name: rs0
    size: 3
    volumeSpec: &volume
      persistentVolumeClaim:
        resources:
          requests: {storage: 3Gi}
  sharding:
    enabled: true
    configsvrReplSet:
      size: 3
      volumeSpec: *volume
    mongos:
      size: 3
