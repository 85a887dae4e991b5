# mariadb-operator, 26.6.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: mariadb}
database:
  group: k8s.mariadb.com
  version: v1alpha1
  kind: MariaDB
  resource: mariadbs
  probe: "{storage: {size: 1Gi}}"

variables:
- name: galera
  value: spec.?galera.?enabled.default(false)
- name: replicates
  value: spec.?replication.?enabled.default(false)
# The part of the spec that describes the cluster, or '' for a single server.
- name: topology
  value: "galera ? 'galera' : replicates ? 'replication' : ''"
# With no spec.tls at all the operator turns TLS on, and names nothing.
- name: tls
  value: "spec.?tls.?enabled.default(false) ? spec.tls : {}"
- name: domain
  value: ns + '.svc.cluster.local'
- name: restores
  value: has(spec.bootstrapFrom) && !hasCondition(status, 'BackupRestored')
- name: backup
  value: "restores ? spec.bootstrapFrom.?backupRef.default({}) : {}"

operator:
  serviceAccounts: [mariadb-operator]
  fieldManager: mariadb-operator
  nameLabel: app.kubernetes.io/instance
  children:
  - {version: v1, resource: secrets}
  - {group: apps, version: v1, resource: statefulsets}
  # Galera and a physical restore fill the first volume before there is a StatefulSet.
  - {group: batch, version: v1, resource: jobs}
  - {group: cert-manager.io, version: v1, resource: certificates}
  ownSecrets: ["internal-${name}", "${name}-ca-bundle", "${name}-metrics-config"]
  # It reissues a certificate that merely has the default name.
  alsoOwns:
  - "${['server', 'client'].map(side, !(side + 'CertSecretRef' in tls), name + '-' + side + '-cert')}"
  - >-
    ${['server', 'client'].exists(side, !(side + 'CASecretRef' in tls) && !(side + 'CertIssuerRef' in tls)) ?
    name + '-ca' : ''}
  neighbours:
    firstSuffix: -root
    # These are a MaxScale's.
    suffixes: [-admin, -client, -server, -monitor, -sync, -metrics]

secrets:
- <<: &password
    labels: &watched {k8s.mariadb.com/watch: ""}
    invented: parent.?name.default('') == '' || parent.?generate.default(false)
    keys: &passwordKey
    # The operator puts it between quotes in SQL, and escapes nothing.
    - {name: "${parent.?key.default('password')}", forbidden: "'\\"}
  role: root
  field: spec.rootPasswordSecretKeyRef.name
  name: ${name}-root
  when: "!spec.?rootEmptyPassword.default(false)"
  user: root
  unlabelled: &unnoticed mariadb-operator does not notice when it changes
- <<: *password
  role: user
  field: spec.passwordSecretKeyRef.name
  name: "${has(spec.username) && !has(spec.passwordHashSecretKeyRef) && !has(spec.passwordPlugin) ? name + '-password' : ''}"
  user: ${spec.?username}
  unlabelled: *unnoticed
- <<: *password
  role: metrics
  field: spec.metrics.passwordSecretKeyRef.name
  name: ${name}-metrics-password
  when: spec.?metrics.?enabled.default(false)
  reloaded: true
  unlabelled: *unnoticed
- <<: *password
  role: replication
  field: spec.replication.replica.replPasswordSecretKeyRef.name
  name: ${name}-repl-password
  when: replicates
# Galera has a use for this only towards another cluster, and never generates it.
- role: replication
  field: spec.galera.replPasswordSecretKeyRef.name
  labels: *watched
  keys: *passwordKey
  when: galera && spec.?multiCluster.?enabled.default(false)
- <<: *password
  role: agent
  field: spec.{galera,replication}.agent.basicAuth.passwordSecretKeyRef.name
  name: ${name}-agent-auth
  when: path.startsWith('spec.' + topology + '.') && spec[topology].?agent.?basicAuth.?enabled.default(false)

- <<: &certificate
    labels: *watched
    unlabelled: *unnoticed
    when: size(tls) > 0
  role: serverTLS
  field: spec.tls.serverCertSecretRef.name
  certificate:
    usages: [ServerAuth]
    # The operator logs in at these.
    hosts:
    - "${name + (topology == '' ? '.' : '-primary.') + domain}"
    - >-
      ${lists.range(topology == '' ? 0 : math.greatest(0, math.least(spec.?replicas.default(1), 100))).map(i,
      name + '-' + string(i) + '.' + name + '-internal.' + domain)}
    names:
    - "${['', '-primary', '-secondary'].map(service, serviceNames(name + service, ns))}"
    - "${serviceNames('*.' + name + '-internal', ns)}"
    - "${tls.?serverCertAdditionalNames.default([])}"
    - localhost
    verifiedBy: ["${tls.?serverCASecretRef.?name}"]
    withoutCA: true
    withoutBOM: true
- <<: *certificate
  role: clientTLS
  field: spec.tls.clientCertSecretRef.name
  certificate:
    usages: [ClientAuth]
    names: ["${name}-client"]
    commonName: "${size(name) <= 57 ? name + '-client' : ''}"
    # A node that joins is known by this name when it is sent the data.
    subjectRequired: galera && tls.?galeraSSTEnabled.default(false)
    verifiedBy: ["${tls.?clientCASecretRef.?name}"]
    withoutCA: true
    withoutBOM: true
# Galera's nodes present each certificate at both ends of a connection.
- role: serverTLS
  field: spec.tls.serverCertSecretRef.name
  when: galera && size(tls) > 0
  certificate: {usages: [ClientAuth], withoutCA: true}
- role: clientTLS
  field: spec.tls.clientCertSecretRef.name
  when: galera && size(tls) > 0
  certificate: {usages: [ServerAuth], withoutCA: true}
- <<: *certificate
  role: serverCA
  field: spec.tls.serverCASecretRef.name
  variables:
  - name: signs
    value: has(tls.serverCASecretRef) && !has(tls.serverCertSecretRef) && !has(tls.serverCertIssuerRef)
  external: has(tls.serverCertIssuerRef)
  trust: {signs: signs, signsServer: signs}
- <<: *certificate
  role: clientCA
  field: spec.tls.clientCASecretRef.name
  external: has(tls.clientCertIssuerRef)
  trust:
    signs: has(tls.clientCASecretRef) && !has(tls.clientCertSecretRef) && !has(tls.clientCertIssuerRef)

supplied:
- field: spec.{passwordHashSecretKeyRef,passwordPlugin.pluginNameSecretKeyRef,passwordPlugin.pluginArgSecretKeyRef}.name
  reloaded: true
- field: spec{,.initContainers[],.sidecarContainers[]}
  shape: Container
- field: spec.{galera,replication}.{agent,initContainer}
  shape: Container
  when: path.startsWith('spec.' + topology + '.')
- field: spec.volumes[]
  shape: Volume
- field: "spec.bootstrapFrom.{s3.accessKeyIdSecretKeyRef,s3.secretAccessKeySecretKeyRef,s3.sessionTokenSecretKeyRef,\
    s3.ssec.customerKeySecretKeyRef,s3.tls.caSecretKeyRef,azureBlob.storageAccountKey,azureBlob.tls.caSecretKeyRef}.name"
  # They are read once, and may be deleted afterwards.
  when: restores
  reloaded: true

related:
- group: k8s.mariadb.com
  version: v1alpha1
  kind: PointInTimeRecovery
  resource: pointintimerecoveries
  names:
  - ${spec.?pointInTimeRecoveryRef.?name}
  - "${restores ? spec.bootstrapFrom.?pointInTimeRecoveryRef.?name.default('') : ''}"
  supplied: &storage
  - field: "spec.storage.{s3.accessKeyIdSecretKeyRef,s3.secretAccessKeySecretKeyRef,s3.sessionTokenSecretKeyRef,\
      s3.ssec.customerKeySecretKeyRef,s3.tls.caSecretKeyRef,azureBlob.storageAccountKey,azureBlob.tls.caSecretKeyRef}.name"
    reloaded: true
# Of a PhysicalBackup, the operator copies these fields into spec.bootstrapFrom.
- group: k8s.mariadb.com
  version: v1alpha1
  kind: Backup
  resource: backups
  names: ["${backup.?kind.default('Backup') == 'Backup' ? backup.?name.default('') : ''}"]
  supplied: *storage

status:
  ready: hasCondition(status, 'Ready')
  # A StatefulSet that a restore brought has neither an owner nor a label.
  started: status.?replicas.default(0) > 0
  idle: spec.?suspend.default(false)

volumes:
  labels:
    app.kubernetes.io/name: [mariadb]
    app.kubernetes.io/instance: ["${name}"]
  # A backup has the passwords of its time, and the operator must log in with root's.
  fromBackup: restores

pods:
  labels:
    app.kubernetes.io/name: mariadb
    app.kubernetes.io/instance: ${name}
  serviceAccounts: ["${spec.?serviceAccountName.default(name)}"]
  pullSecrets: ["${spec.?imagePullSecrets.default([]).map(s, s.?name)}"]
  images:
  - field: spec.image

restore:
  group: k8s.mariadb.com
  version: v1alpha1
  kind: Restore
  resource: restores
  pending: >-
    other.spec.mariaDbRef.name == name && other.spec.?database.default('') == '' &&
    !hasCondition(other.?status.default({}), 'Complete')

rollout:
  # The operator restarts the pods for a new certificate or CA too, but not when a CA has gone.
  restart:
    field: [spec, podMetadata, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
  receipt: internal-${name}
  passwords:
  - roles: [root]
    applied: change.data[change.keys[0]] == change.receipt[change.keys[0]]
  - roles: [user, metrics]
