# The K8ssandra operator, 1.32. The strategy has its users, certificates and keystores, and what is laid over
# the cluster's options for a datacenter.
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
- name: local
  value: datacenters.filter(dc, dc.?k8sContext.default('') == '' && dc.?metadata[?'namespace'].default(ns) == ns)
- name: managesSecrets
  value: spec.?secretsProvider.default('') != 'external'
# The datacenters here that encrypt for their clients.
- name: encrypting
  value: >-
    local.filter(dc, spec.?cassandra.?clientEncryptionStores.hasValue() &&
    dc.?config.?cassandraYaml.?client_encryption_options.?enabled.or(
    spec.?cassandra.?config.?cassandraYaml.?client_encryption_options.?enabled) == optional.of(true))
- name: runsMedusa
  value: spec.?medusa.hasValue() && size(local) > 0
- name: medusaHasOneSecret
  value: spec.?medusa.?certificatesSecretRef.?name.default('') != '' && (managesSecrets || size(encrypting) == 0)
- name: running
  value: datacenters.filter(dc, !dc.?stopped.default(false))
# A single Reaper is in the first datacenter that runs.
- name: runsReaper
  value: >-
    spec.?reaper.hasValue() && spec.?reaper.?reaperRef.?name.default('') == '' &&
    running.exists(dc, dc in local && (dc == running[0] || spec.?reaper.?deploymentMode.default('') != 'SINGLE'))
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

supplied:
# Medusa runs in Cassandra's pods.
- field: spec.medusa.storageProperties.storageSecretRef.name
  when: runsMedusa
- field: spec.medusa.certificatesSecretRef.name
  when: runsMedusa && medusaHasOneSecret
  keys: [rootca.crt, client.crt_signed, client.key]
# For Medusa these have PEM: the CA, its certificate and its key.
- field: spec.medusa.clientEncryptionStores.{keystore,truststore,truststorePassword}SecretRef.name
  when: runsMedusa && !medusaHasOneSecret
- field: spec.medusa.serviceProperties.encryption.serverSecretName
  when: runsMedusa
  keys: [tls.crt, tls.key, ca.crt]
# Reaper has pods of its own.
- field: spec.reaper.httpManagement.keystores.name
  when: runsReaper && spec.?reaper.?httpManagement.?enabled.default(true)
  keys: [keystore.jks, truststore.jks]
  reloaded: true
- field: spec.reaper.additionalEnvVars[].valueFrom.secretKeyRef.name
  when: runsReaper
  reloaded: true
# Reaper is given these even if Cassandra does not use them.
- field: spec.cassandra.clientEncryptionStores.{key,trust}store{,Password}SecretRef.name
  when: runsReaper && managesSecrets && size(encrypting) == 0
  reloaded: true

related:
- group: medusa.k8ssandra.io
  version: v1alpha1
  kind: MedusaConfiguration
  resource: medusaconfigurations
  # The cluster's own reference takes the place of this one's.
  names:
  - >-
    ${runsMedusa && spec.?medusa.?storageProperties.?storageSecretRef.?name.default('') == '' ?
    spec.?medusa.?medusaConfigurationRef.?name.default('') : ''}
  supplied:
  - field: spec.storageProperties.storageSecretRef.name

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
  elsewhere: "${size(local) < size(datacenters) ? 'has datacenters in other namespaces or clusters' : ''}"
  passwords:
  # Medusa's would be applied too, but it reads its password only as Cassandra's pod starts.
  - roles: [superuser, reaperUser]
    # One datacenter will do, since they all have the same users.
    applied: status.datacenters.exists(dc, timestamp(status.datacenters[dc].cassandra.usersUpserted) >= change.time)
