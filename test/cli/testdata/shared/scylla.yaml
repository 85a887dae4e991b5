apiVersion: scylla.scylladb.com/v1
kind: ScyllaCluster
metadata:
  name: events
spec:
  version: 5.4.3
  agentVersion: 3.2.6
  datacenter:
    name: east
    racks:
    - name: a
      members: 3
      scyllaAgentConfig: scylla-agent-config
      storage: {capacity: 5Gi}
      resources: {limits: {cpu: 1, memory: 1Gi}}
