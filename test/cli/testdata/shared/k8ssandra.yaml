apiVersion: k8ssandra.io/v1alpha1
kind: K8ssandraCluster
metadata:
  name: stock
spec:
  cassandra:
    serverVersion: 4.1.8
    datacenters:
    - {metadata: {name: dc1}, size: 3}
    - {metadata: {name: dc2}, size: 3, k8sContext: west}
