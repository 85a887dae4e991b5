# The Percona Operator for MongoDB, 1.14 to 1.23.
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
  value: "!has(spec.replsets) ? [{}] : size(spec.?replsets.default([])) > 0 ? spec.replsets : [{'size': 3}]"
- name: replsetNames
  value: lists.range(size(replsets)).map(i, replsets[i].?name.default('rs' + string(i)))
- name: sharded
  value: spec.?sharding.?enabled.default(false)
- name: configServers
  value: spec.?sharding.?configsvrReplSet.default({})
# Without crVersion the operator's own version counts, which may be any.
- name: version
  value: spec.?crVersion.default('')
- name: from123
  value: version != '' && !isOlder(version, '1.23')
- name: unsafe
  value: spec.?allowUnsafeConfigurations.default(false)
- name: usesTLS
  value: "!unsafe && spec.?tls.?mode.default('') != 'disabled'"
# Either of these fields switches the members from X.509 to the key file.
- name: prefersKeyFile
  value: spec.?secrets.?keyFile.default('') != '' || spec.?tls.?mode.default('') == 'allowTLS'
- name: searches
  value: spec.?search.?enabled.default(false)
- name: backsUp
  value: spec.?backup.?enabled.default(false)
# An unmanaged cluster joins members elsewhere.
- name: unmanaged
  value: spec.?unmanaged.default(false)
# 1.15 dropped this field, and before that spec.secrets.encryptionKey outranks it.
- name: usesFormerKeyField
  value: >-
    spec.?mongod.?security.?encryptionKeySecret.default('') != '' && spec.?secrets.?encryptionKey.default('') == '' &&
    (version == '' || isOlder(version, '1.15'))
- name: domain
  value: ns + '.' + spec.?clusterServiceDNSSuffix.default('svc.cluster.local')
- name: clusterSet
  value: ns + '.' + spec.?multiCluster.?DNSSuffix.default('svc.clusterset.local')
# Before 1.16 the operator raises a size that is not safe.
- name: services
  value: >-
    (lists.range(size(replsets)).map(i, {'name': replsetNames[i], 'spec': replsets[i]}) +
    (sharded ? [{'name': 'cfg', 'spec': configServers}] : [])).map(s,
    {'name': name + '-' + s.name, 'spec': s.spec, 'size': s.spec.?size.default(0)}).map(s,
    {'name': s.name, 'spec': s.spec, 'size': unsafe || !isOlder(version, '1.16') ? s.size :
    s.spec.?arbiter.?enabled.default(false) ? math.greatest(s.size, 4) :
    s.size < 2 ? 3 : s.size + 1 - s.size % 2})
# A replica set has at most 50 members, and one Service for all kinds of them.
- name: members
  value: >-
    services.map(s, ([{'infix': '-', 'size': s.size}] +
    [['arbiter', '-arbiter-'], ['nonvoting', '-nv-'], ['hidden', '-hidden-']]
    .filter(kind, s.spec[?kind[0]].?enabled.default(false))
    .map(kind, {'infix': kind[1], 'size': s.spec[kind[0]].?size.default(0)}))
    .map(pods, lists.range(math.greatest(0, math.least(pods.size, 50))).map(i,
    s.name + pods.infix + string(i) + '.' + s.name + '.' + domain)))
# Overrides replace a pod's horizons or add to them, if the replica set has any.
- name: horizons
  value: >-
    replsets.filter(replset, size(replset.?splitHorizons.default({})) > 0)
    .map(replset, {'own': replset.splitHorizons, 'overrides': replset.?replsetOverrides.default({})}).map(r,
    r.own.map(pod, r.own[pod].filter(horizon, !r.overrides[?pod].?horizons[?horizon].hasValue())
    .map(horizon, r.own[pod][horizon])) +
    r.overrides.map(pod, r.overrides[pod].?horizons.default({})).map(all, all.map(horizon, all[horizon])))
    .flatten(2).map(address, string(address).split(':')[0]).sort().distinct()
# Those that the operator would put in a certificate of its own.
- name: names
  value: >-
    (['mongos', 'cfg'] + replsetNames + (searches ? replsetNames.map(replset, replset + '-search') : [])).map(part,
    ['', '.' + ns, '.' + domain, '.' + clusterSet].map(end, [name + '-' + part + end, '*.' + name + '-' + part + end]))
# A sidecar that reads one of these is no reason to think that someone else supplies it.
- name: described
  value: >-
    [spec.?secrets.?ssl.default(name + '-ssl'), spec.?secrets.?sslInternal.default(name + '-ssl-internal'),
    spec.?secrets.?users.default('percona-server-mongodb-users'),
    spec.?secrets.?keyFile.default(name + '-mongodb-keyfile'),
    usesFormerKeyField ? spec.mongod.security.encryptionKeySecret :
    spec.?secrets.?encryptionKey.default(name + '-mongodb-encryption-key')] +
    spec.?users.default([]).map(user, user.?passwordSecretRef.?name.default(name + '-custom-user-secret'))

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
  invented: &issues spec.?tls.?certManagementPolicy.default('') != 'userProvidedOnly'
  when: usesTLS
  crossSite: unmanaged
  certificate: &certificate
    usages: [ServerAuth, ClientAuth]
    hosts: ["${members}", "${sharded ? name + '-mongos.' + domain : ''}", "${horizons}"]
    names: [localhost, "*.${clusterSet}", "${names}", "${horizons}"]
    organizations: [PSMDB]
    member: "!prefersKeyFile"
    joined: true
    withoutBOM: true
# The operator starts without this one, and restarts the pods when it turns up.
- role: sslInternal
  field: spec.secrets.sslInternal
  name: ${name}-ssl-internal
  invented: *issues
  when: usesTLS
  crossSite: unmanaged
  certificate: *certificate
- role: users
  field: spec.secrets.users
  name: percona-server-mongodb-users
  completed: true
  invented: "!unmanaged"
  # With spec.vault the operator fills the Secret from Vault.
  when: spec.?vault.?endpointURL.default('') == ''
  crossSite: unmanaged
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
  invented: true
  # Earlier operators mount it whether or not the members use it, and so do the pods for search.
  when: "!from123 || prefersKeyFile || !usesTLS || searches"
  crossSite: unmanaged
  keys:
  - {name: mongodb-key, format: KeyFile}
- role: encryptionKey
  field: spec.secrets.encryptionKey
  name: ${name}-mongodb-encryption-key
  invented: true
  # Earlier operators make one even if the key is in Vault.
  when: "!usesFormerKeyField && !(from123 && spec.?secrets.?vault.default('') != '')"
  keys: &encryptionKey
  - {name: encryption-key, format: EncryptionKey}
- role: encryptionKey
  field: spec.mongod.security.encryptionKeySecret
  invented: true
  when: usesFormerKeyField
  keys: *encryptionKey
- role: password
  field: spec.users[].passwordSecretRef.name
  name: ${name}-custom-user-secret
  invented: secret == name + '-custom-user-secret'
  when: item.?db.default('') != '$external'
  user: ${item.?name}
  keys:
  - name: "${has(item.passwordSecretRef) ? parent.?key.default('password') : item.?name.default('')}"

supplied:
- field: spec.secrets.vault
- field: spec.secrets.sse
  when: backsUp
- field: spec.secrets.ldapSecret
  keys: [ca.crt]
- field: spec.vault.tlsSecret
  when: &usesVault spec.vault.?endpointURL.default('') != ''
  keys: [ca.crt]
- field: spec.vault.syncUsers.tokenSecret
  when: *usesVault
  keys: [token]
# Only the section that a storage's type names is read.
- field: spec.backup.storages.*.{s3,minio}.credentialsSecret
  when: backsUp && path.contains('].' + item.?type.default('')) && !has(parent.serverSideEncryption)
  keys: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY]
# Encryption takes a Secret here, even if the pods log in with a role of their own.
- field: spec.backup.storages.*.{s3,minio}.credentialsSecret
  when: backsUp && path.contains('].' + item.?type.default('')) && has(parent.serverSideEncryption)
- field: spec.backup.storages.*.azure.credentialsSecret
  when: &ofItsType backsUp && path.contains('].' + item.?type.default(''))
  keys: [AZURE_STORAGE_ACCOUNT_NAME, AZURE_STORAGE_ACCOUNT_KEY]
- field: spec.backup.storages.*.{gcs,oss}.credentialsSecret
  when: *ofItsType
- field: spec.backup.storages.*.oss.serverSideEncryption.secretName
  when: >-
    backsUp && item.?type.default('oss') == 'oss' &&
    parent.?encryptionAlgorithm.default('') != '' && parent.?encryptionKeyId.default('') == ''
- field: spec.backup.storages.*.minio.caBundle.name
  when: backsUp && item.?type.default('minio') == 'minio' && !(parent.name in described)
  keys: ["${parent.?key.default('ca.crt')}"]
- field: spec.{replsets[],sharding.configsvrReplSet,sharding.mongos}{,.sidecars[]}
  shape: Container
  when: &isRead >-
    (sharded || !path.startsWith('spec.sharding.')) &&
    !(parent.?secretName.default(parent.?name.default('')) in described)
- field: spec.{replsets[],sharding.configsvrReplSet,sharding.mongos}.sidecarVolumes[]
  shape: Volume
  when: *isRead
- field: spec.{replsets[],sharding.configsvrReplSet}.{arbiter,nonvoting,hidden}.sidecars[]
  shape: Container
  when: &isReadByEnabledPods >-
    (path.startsWith('spec.replsets') ? [items[0]] : sharded ? [configServers] : []).exists(replset,
    ['arbiter', 'nonvoting', 'hidden'].exists(kind,
    path.contains('.' + kind + '.') && replset[kind].?enabled.default(false))) &&
    !(parent.?secretName.default(parent.?name.default('')) in described)
- field: spec.{replsets[],sharding.configsvrReplSet}.{arbiter,nonvoting,hidden}.sidecarVolumes[]
  shape: Volume
  when: *isReadByEnabledPods
- field: spec.logcollector
  shape: Container
  when: spec.logcollector.?enabled.default(false) && !(parent.name in described)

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
  - field: spec.{backup,pmm,logcollector,search}.image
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
    ${unmanaged || replsets.exists(replset, size(replset.?externalNodes.default([])) > 0) ?
    'has members in another cluster' : ''}
  receipt: internal-${name}-users
  passwords:
  - roles: [users]
    applied: change.keys.all(key, change.data[key] == change.receipt[key])
  - roles: [password]
    applied: change.annotations['percona.com/' + name + '-' + change.user + '-hash'] == sha256(change.data[change.keys[0]])
