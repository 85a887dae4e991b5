# Health checks for every kind of database. Copy the entries that you need into the Kustomization
# that applies the database, or use this file as a patch on it, as docs/guides/flux.md shows.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: orders-database
  namespace: flux-system
spec:
  healthCheckExprs:
  - apiVersion: psmdb.percona.com/v1
    kind: PerconaServerMongoDB
    # Reading status is an error until the operator has written one, so this asks managedFields.
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # The operator reports the gate's refusal as an error, and a Secret that it misses before it meets the gate.
    failed: >-
      status.?state.orValue('') == 'error' &&
      !['certlatch: ', 'is required for unmanaged', 'update secret providers'].exists(wait,
      status.?message.orValue('').contains(wait))
    current: status.?state.orValue('') == 'ready'

  - apiVersion: pxc.percona.com/v1
    kind: PerconaXtraDBCluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    failed: >-
      status.?state.orValue('') == 'error' &&
      !status.?message.orValue([]).exists(text, text.contains('certlatch: ') || text.contains('invalid proxyadmin'))
    current: status.?state.orValue('') == 'ready'

  - apiVersion: scylla.scylladb.com/v1
    kind: ScyllaCluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    failed: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Degraded' && c.status == 'True' && !c.?message.orValue('').contains('certlatch: '))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
      !status.conditions.exists(c, c.type in ['Progressing', 'Degraded'] && c.status == 'True')

  - apiVersion: cassandra.datastax.com/v1beta1
    kind: CassandraDatacenter
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    failed: status.?conditions.orValue([]).exists(c, c.type == 'Valid' && c.status == 'False')
    current: >-
      status.?cassandraOperatorProgress.orValue('') == 'Ready' &&
      status.?conditions.orValue([]).exists(c, c.type in ['Ready', 'Stopped'] && c.status == 'True')

  - apiVersion: k8ssandra.io/v1alpha1
    kind: K8ssandraCluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # Before the first start an error is often a Secret that has yet to arrive.
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'CassandraInitialized' && c.status == 'True') &&
      !(status.?error.orValue('') in ['', 'None']) && !status.error.contains('certlatch: ')
    current: >-
      status.?error.orValue('') in ['', 'None'] &&
      status.?conditions.orValue([]).exists(c, c.type == 'CassandraInitialized' && c.status == 'True') &&
      status.?datacenters.orValue({}).all(name,
      status.datacenters[name].?cassandra.?cassandraOperatorProgress.orValue('') == 'Ready' &&
      status.datacenters[name].cassandra.?conditions.orValue([]).exists(c, c.type in ['Ready', 'Stopped'] && c.status == 'True'))

  - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    failed: >-
      status.?phase.orValue('') in ['Cluster is unrecoverable and needs manual intervention',
      'Cluster has incomplete or invalid image catalog', 'Invalid cluster definition']
    current: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')

  - apiVersion: acid.zalan.do/v1
    kind: postgresql
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # The gate's refusal looks like any other failure, and the operator tries each again at its resync.
    failed: status.?PostgresClusterStatus.orValue('') == 'Invalid'
    current: status.?PostgresClusterStatus.orValue('') == 'Running'

  - apiVersion: postgres-operator.crunchydata.com/v1beta1
    kind: PostgresCluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # The operator pauses by itself if the backups leave the spec without its annotation.
    failed: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Progressing' && c.status == 'False' && c.?message.orValue('').contains('spec.backups'))
    current: >-
      status.?patroni.?systemIdentifier.orValue('') != '' &&
      status.?instances.orValue([]).exists(set, set.?replicas.orValue(0) > 0) &&
      status.instances.all(set, set.?readyReplicas.orValue(0) == set.?replicas.orValue(0) &&
      set.?updatedReplicas.orValue(0) == set.?replicas.orValue(0))

  - apiVersion: k8s.mariadb.com/v1alpha1
    kind: MariaDB
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # Until it has a ready pod, an error is often the gate's refusal, or a Secret that has yet to arrive.
    failed: >-
      status.?replicas.orValue(0) > 0 &&
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.?reason.orValue('') == 'Failed')
    current: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Ready' && (c.status == 'True' || c.?reason.orValue('') == 'Suspended'))

  - apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # A TLSError is a wait for a certificate. Until there is a StatefulSet, an Error is often the gate's refusal.
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ReconcileSuccess' && c.status == 'False' &&
      c.reason != 'TLSError' &&
      (c.reason != 'Error' || status.conditions.exists(p, p.type == 'AllReplicasReady' && p.status != 'Unknown')))
    current: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ReconcileSuccess' && c.status == 'True') &&
      status.conditions.exists(c,
      c.type == 'AllReplicasReady' && (c.status == 'True' || c.?reason.orValue('') == 'ScaledToZero'))
