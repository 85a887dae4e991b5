# The Percona Operator for MongoDB, 1.14 to 1.22.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: percona-mongodb}
database:
  group: psmdb.percona.com
  version: v1
  kind: PerconaServerMongoDB
  resource: perconaservermongodbs
  probe: "{image: probe.invalid/probe}"

variables:
- name: replsets
  value: "size(spec.?replsets.default([])) > 0 ? spec.replsets : [{'name': 'rs0'}]"
- name: sharded
  value: spec.?sharding.?enabled.default(false)
- name: configServers
  value: spec.?sharding.?configsvrReplSet.default({})
- name: usesTLS
  value: >-
    isOlder(spec.?crVersion.default(''), '1.16') ? !spec.?allowUnsafeConfigurations.default(false) :
    spec.?tls.?mode.default('') != 'disabled'
- name: domain
  value: ns + '.' + spec.?clusterServiceDNSSuffix.default('svc.cluster.local')
- name: clusterSet
  value: ns + '.' + spec.?multiCluster.?DNSSuffix.default('svc.clusterset.local')
- name: services
  value: >-
    replsets.map(replset, {'name': name + '-' + replset.?name.default(''), 'size': replset.?size.default(0)}) +
    (sharded ? [{'name': name + '-cfg', 'size': configServers.?size.default(0)}] : [])
# A replica set has at most 50 members.
- name: members
  value: >-
    services.map(s, lists.range(math.greatest(0, math.least(s.size, 50))).map(i,
    s.name + '-' + string(i) + '.' + s.name + '.' + domain))
- name: horizons
  value: >-
    replsets.map(replset, replset.?splitHorizons.default({})).map(pods,
    pods.map(pod, pods[pod].map(horizon, pods[pod][horizon].split(':')[0]))).flatten(2).map(h, string(h)).sort().distinct()
# Those that the operator would put in a certificate of its own.
- name: names
  value: >-
    (['mongos', 'cfg'] + replsets.map(replset, replset.?name.default(''))).map(part,
    ['', '.' + ns, '.' + domain, '.' + clusterSet].map(end, [name + '-' + part + end, '*.' + name + '-' + part + end]))

operator:
  serviceAccounts: [percona-server-mongodb-operator, psmdb-operator]
  fieldManager: percona-server-mongodb-operator
  managedBy: percona-server-mongodb-operator
  nameLabel: app.kubernetes.io/instance
  children:
  - {version: v1, resource: secrets}
  - {group: apps, version: v1, resource: statefulsets}
  # Given these, cert-manager would write the operator's Secrets under its own identity.
  - {group: cert-manager.io, version: v1, resource: issuers}
  - {group: cert-manager.io, version: v1, resource: certificates}
  ownSecrets:
  - internal-${name}-users
  # Before 1.16 a physical restore writes this, whatever the database's name.
  - pbm-config
  prefixes: ["${name}-", "internal-${name}-"]
  credentialKeys: [MONGODB_USER_ADMIN_PASSWORD, encryption-key]

secrets:
- role: ssl
  field: spec.secrets.ssl
  name: ${name}-ssl
  when: usesTLS
  certificate: &certificate
    usages: [ServerAuth, ClientAuth]
    hosts: ["${members}", "${sharded ? name + '-mongos.' + domain : ''}", "${horizons}"]
    names: [localhost, "*.${clusterSet}", "${names}", "${horizons}"]
    organizations: [PSMDB]
    # Either of these fields switches the members from X.509 to the key file.
    member: spec.?secrets.?keyFile.default('') == '' && spec.?tls.?mode.default('') != 'allowTLS'
    joined: true
    withoutBOM: true
# The operator starts without this one, and restarts the pods when it turns up.
- role: sslInternal
  field: spec.secrets.sslInternal
  name: ${name}-ssl-internal
  when: usesTLS
  certificate: *certificate
- role: users
  field: spec.secrets.users
  name: percona-server-mongodb-users
  # With spec.vault the operator fills the Secret from Vault.
  when: spec.?vault.?endpointURL.default('') == ''
  # An unmanaged cluster joins members elsewhere, and must use their passwords.
  external: spec.?unmanaged.default(false)
  keys:
  - {name: MONGODB_BACKUP_USER, value: backup}
  - {name: MONGODB_BACKUP_PASSWORD}
  - {name: MONGODB_CLUSTER_ADMIN_USER, value: clusterAdmin}
  - {name: MONGODB_CLUSTER_ADMIN_PASSWORD}
  - {name: MONGODB_CLUSTER_MONITOR_USER, value: clusterMonitor}
  - {name: MONGODB_CLUSTER_MONITOR_PASSWORD}
  - {name: MONGODB_DATABASE_ADMIN_USER, value: databaseAdmin}
  - {name: MONGODB_DATABASE_ADMIN_PASSWORD}
  # The operator pastes this user into a JavaScript string.
  - {name: MONGODB_USER_ADMIN_USER, value: userAdmin, forbidden: '"\'}
  - {name: MONGODB_USER_ADMIN_PASSWORD, forbidden: '"\'}
- role: keyFile
  field: spec.secrets.keyFile
  name: ${name}-mongodb-keyfile
  keys:
  - {name: mongodb-key, format: KeyFile}
- role: encryptionKey
  field: spec.secrets.encryptionKey
  name: ${name}-mongodb-encryption-key
  keys:
  - {name: encryption-key, format: EncryptionKey}
- role: password
  field: spec.users[].passwordSecretRef.name
  name: ${name}-custom-user-secret
  when: item.?db.default('') != '$external'
  user: ${item.?name}
  keys:
  - name: "${has(item.passwordSecretRef) ? parent.?key.default('password') : item.?name.default('')}"

supplied:
- field: spec.secrets.{vault,sse}
- field: spec.secrets.ldapSecret
  keys: [ca.crt]
- field: spec.backup.storages.*.{s3,minio,gcs,azure}.credentialsSecret
  when: spec.?backup.?enabled.default(false)

status:
  ready: status.?state.default('') == 'ready'

volumes:
  labels:
    app.kubernetes.io/managed-by: [percona-server-mongodb-operator]
    app.kubernetes.io/instance: ["${name}"]
  namePrefixes: ["mongod-data-${name}-"]
  claimSpecs:
  - spec.replsets[].volumeSpec.persistentVolumeClaim

pods:
  labels:
    app.kubernetes.io/managed-by: percona-server-mongodb-operator
    app.kubernetes.io/instance: ${name}
  serviceAccounts:
  - "${sharded ? spec.sharding.?mongos.?serviceAccountName.default('default') : ''}"
  - >-
    ${(replsets + (sharded ? [configServers] : [])).map(replset,
    ([replset] + [?replset.?arbiter, ?replset.?nonvoting, ?replset.?hidden].filter(pods, pods.?enabled.default(false)))
    .map(pods, pods.?serviceAccountName.default('default')))}
  pullSecrets: ["${spec.?imagePullSecrets.default([]).map(s, s.?name)}"]
  images:
  - field: spec.image
  - field: spec.{backup,pmm}.image
    when: parent.?enabled.default(false)

restore:
  group: psmdb.percona.com
  version: v1
  kind: PerconaServerMongoDBRestore
  resource: perconaservermongodbrestores
  pending: other.spec.clusterName == name && !(other.?status.?state.default('') in ['ready', 'error'])

rollout:
  podHashes:
    ssl: percona.com/ssl-hash
    sslInternal: percona.com/ssl-internal-hash
  elsewhere: >-
    ${spec.?unmanaged.default(false) || replsets.exists(replset, size(replset.?externalNodes.default([])) > 0) ?
    'has members in another cluster' : ''}
  receipt: internal-${name}-users
  passwords:
  - roles: [users]
    applied: change.keys.all(key, change.data[key] == change.receipt[key])
  - roles: [password]
    applied: change.annotations['percona.com/' + name + '-' + change.user + '-hash'] == sha256(change.data[change.keys[0]])
