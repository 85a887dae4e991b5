apiVersion: scylla.scylladb.com/v1
kind: ScyllaCluster
metadata:
  name: orders
  namespace: shop
spec:
  version: 2025.1.2
  agentVersion: 3.5.0
  datacenter:
    name: dc1
    racks:
    - name: a
      members: 3
      storage: {capacity: 100Gi}
      resources:
        limits: {cpu: 2, memory: 8Gi}
      scyllaAgentConfig: orders-agent-config
      # A certificate of your own. The rack's scyllaConfig gives ScyllaDB the paths.
      volumes:
      - name: tls
        secret: {secretName: orders-tls}
      volumeMounts:
      - {name: tls, mountPath: /etc/scylla/tls}
