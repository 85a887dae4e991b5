# cass-operator, 1.16 to 1.32.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: cassandra}
database:
  group: cassandra.datastax.com
  version: v1beta1
  kind: CassandraDatacenter
  resource: cassandradatacenters
  probe: "{clusterName: probe, serverType: cassandra, serverVersion: 4.1.0, size: 1, storageConfig: {}}"

variables:
# The operator keeps only these parts of a name, for an object's name and for a label.
- name: inName
  value: r'[a-z]([-a-z0-9]*[a-z0-9])?'
- name: inLabel
  value: r'[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?'
- name: cluster
  value: spec.?clusterName.default(name).lowerAscii().replace('_', '-').findAll(inName).join()
- name: clusterLabel
  value: spec.?clusterName.default('').replace(' ', '').findAll(inLabel).join()
- name: otherName
  value: spec.?datacenterName.default('')
# Versions differ in which of a datacenter's names they build others from.
- name: datacenters
  value: >-
    [name, otherName].map(n, n != '', n.lowerAscii().replace('_', '-').findAll(inName).join()).distinct()
# Its label has one of those up to 1.19.0, its name in Cassandra with the case kept up to 1.22, and then its own name.
- name: datacenterLabels
  value: (datacenters + [name, otherName].map(n, n != '', n.replace(' ', '').findAll(inLabel).join())).distinct()
- name: hosts
  value: >-
    datacenters.map(dc, serviceNames(cluster + '-' + dc + '-service', ns) +
    serviceNames('*.' + cluster + '-' + dc + '-all-pods-service', ns))
- name: parentName
  value: metadata.?labels[?'k8ssandra.io/cluster-name'].default('')
- name: manual
  value: spec.?managementApiAuth.?manual.default({})
- name: makesKeystore
  value: >-
    ['server', 'client'].exists(side, spec.?config[?'cassandra-yaml'][?(side + '_encryption_options')].?keystore ==
    optional.of('/etc/encryption/node-keystore.jks'))

operator:
  serviceAccounts: [cass-operator-controller-manager, cass-operator, k8ssandra-operator-cass-operator]
  managedBy: cass-operator
  nameLabel: cassandra.datastax.com/datacenter
  # The operator makes its superuser only after the StatefulSets.
  children:
  - {group: apps, version: v1, resource: statefulsets}
  regenerates: true
  # Before 1.20 only a change of its spec wakes the operator for a datacenter.
  secretTrigger: cassandra.datastax.com/datacenter
  alsoOwns:
  - "${spec.?configSecret.default('') != '' ? datacenters.map(dc, cluster + '-' + dc + '-config') : []}"
  - "${makesKeystore ? [name + '-ca-keystore', name + '-keystore'] : []}"
  # K8ssandra supplies every Secret that it names, and this operator makes a superuser if it names none.
  - "${parentName != '' && spec.?superuserSecretName.default('') == '' ? cluster + '-superuser' : ''}"

parent:
  group: k8ssandra.io
  kind: K8ssandraCluster
  name: ${parentName}
  namespace: ${metadata.?labels[?'k8ssandra.io/cluster-namespace']}

secrets:
- role: superuser
  field: spec.superuserSecretName
  name: ${cluster}-superuser
  invented: spec.?superuserSecretName.default('') == ''
  keys: &login
  - {name: username, value: "${secret}"}
  - {name: password, syntax: Bcrypt}
- role: password
  field: spec.users[].secretName
  keys: *login
# The operator verifies the client's certificate as a server's, and the probes present the server's as a client's.
- role: managementApiClient
  field: spec.managementApiAuth.manual.clientSecretName
  certificate:
    usages: [ServerAuth, ClientAuth]
    names: [localhost, "${hosts}"]
    verifiedBy: ["${manual.?serverSecretName}"]
    pkcs8: true
    withoutBOM: true
  trust: {}
  type: kubernetes.io/tls
  typeRequired: true
- role: managementApiServer
  field: spec.managementApiAuth.manual.serverSecretName
  certificate:
    usages: [ServerAuth, ClientAuth]
    names: [localhost, "${hosts}"]
    verifiedBy: ["${manual.?clientSecretName}"]
    pkcs8: true
    withoutBOM: true
  trust: {}
  type: kubernetes.io/tls
  typeRequired: true
- role: configSecret
  field: spec.configSecret
  external: true
  keys:
  - {name: config, format: Opaque, syntax: JSONObject}

supplied:
- field: spec.storageConfig.additionalVolumes[].volumeSource
  shape: Volume
- field: spec.podTemplateSpec.spec
  shape: Pod

status:
  ready: hasCondition(status, 'Initialized')

volumes:
  needSpec: true
  labels:
    cassandra.datastax.com/cluster: ["${clusterLabel}"]
    cassandra.datastax.com/datacenter: ["${datacenterLabels}"]
  claimSpecs:
  - spec.storageConfig.cassandraDataVolumeClaimSpec

pods:
  labels:
    app.kubernetes.io/managed-by: cass-operator
    cassandra.datastax.com/cluster: ${clusterLabel}
    cassandra.datastax.com/datacenter: "${size(datacenterLabels) == 1 ? optional.of(name) : optional.none()}"
  labelChoices:
    cassandra.datastax.com/datacenter: ["${datacenterLabels}"]
  serviceAccounts:
  - >-
    ${spec.?serviceAccountName.default(spec.?serviceAccount.default(
    spec.?podTemplateSpec.?spec.?serviceAccountName.default(spec.?podTemplateSpec.?spec.?serviceAccount.default(''))))}
  pullSecrets:
  - ${spec.?podTemplateSpec.?spec.?imagePullSecrets.default([]).map(s, s.?name)}
  images:
  - field: spec.{server,configBuilder,systemLogger}Image
  - field: spec.podTemplateSpec.spec.{initContainers,containers}[].image

rollout:
  restart:
    field: [spec, podTemplateSpec, metadata, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
    podSpec: [spec, podTemplateSpec, spec]
  elsewhere: "${parentName != '' ? 'is one datacenter of K8ssandraCluster ' + parentName : ''}"
  passwords:
  - roles: [superuser, password]
    applied: timestamp(status.usersUpserted) >= change.time
