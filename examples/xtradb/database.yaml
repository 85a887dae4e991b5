apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata:
  name: orders
  namespace: shop
spec:
  crVersion: 1.19.0
  secretsName: orders-users
  upgradeOptions:
    apply: disabled
  pxc:
    size: 3
    image: percona/percona-xtradb-cluster:8.4.7-7.1
    volumeSpec:
      persistentVolumeClaim:
        resources:
          requests: {storage: 6Gi}
  haproxy:
    enabled: true
    size: 2
    image: percona/haproxy:2.8.17
