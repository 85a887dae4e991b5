# The K8ssandra operator, 1.32. The strategy has its users, certificates, keystores and pods.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: k8ssandra}
database:
  group: k8ssandra.io
  version: v1alpha1
  kind: K8ssandraCluster
  resource: k8ssandraclusters
  probe: "{cassandra: {serverVersion: 4.1.0}}"
strategy: k8ssandra

variables:
- name: datacenters
  value: spec.?cassandra.?datacenters.default([])
- name: clusterLabel
  value: >-
    spec.?cassandra.?clusterName.default(name).replace(' ', '').findAll(r'[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?').join()

operator:
  serviceAccounts: [k8ssandra-operator]
  managedBy: k8ssandra-operator
  nameLabel: k8ssandra.io/cluster-name
  namespaceLabel: k8ssandra.io/cluster-namespace
  children:
  - {version: v1, resource: secrets}
  # This precedes every datacenter, and so holds those in other clusters too.
  - {group: replication.k8ssandra.io, version: v1alpha1, resource: replicatedsecrets}
  - {group: cassandra.datastax.com, version: v1beta1, resource: cassandradatacenters}

status:
  ready: hasCondition(status, 'CassandraInitialized')
  # The datacenters may all be in other clusters, so only the status can tell of them.
  started: hasCondition(status, 'CassandraInitialized') || size(status.?datacenters.default({})) > 0
  idle: size(datacenters) == 0

volumes:
  needSpec: true
  labels:
    cassandra.datastax.com/cluster: ["${clusterLabel}"]
  claimSpecs:
  - spec.cassandra{,.datacenters[]}.storageConfig.cassandraDataVolumeClaimSpec

pods:
  labels:
    app.kubernetes.io/managed-by: cass-operator
    cassandra.datastax.com/cluster: ${clusterLabel}

rollout:
  restart:
    field: [spec, cassandra, metadata, pods, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
  elsewhere: >-
    ${datacenters.exists(dc, dc.?k8sContext.default('') != '' || dc.?metadata[?'namespace'].default(ns) != ns) ?
    'has datacenters in other namespaces or clusters' : ''}
  passwords:
  - roles: [superuser]
    # One datacenter will do, since they all have the same users.
    applied: status.datacenters.exists(dc, timestamp(status.datacenters[dc].cassandra.usersUpserted) >= change.time)
