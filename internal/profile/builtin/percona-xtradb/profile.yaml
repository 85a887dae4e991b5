# The Percona Operator for MySQL that runs XtraDB Cluster, 1.19.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: percona-xtradb}
database:
  group: pxc.percona.com
  version: v1
  kind: PerconaXtraDBCluster
  resource: perconaxtradbclusters
  probe: "{}"

variables:
- name: usesTLS
  value: >-
    !spec.?allowUnsafeConfigurations.default(false) &&
    (spec.?tls.?enabled.orValue(true) != false || !spec.?unsafeFlags.?tls.default(false))
- name: hasProxySQL
  value: spec.?proxysql.?enabled.default(false)
- name: proxies
  value: "[?spec.?haproxy, ?spec.?proxysql].filter(proxy, proxy.?enabled.default(false))"
- name: components
  value: "[spec.?pxc.default({})] + proxies"
# Either certificate may be the one that a client sees, so each has the names of both of the operator's own.
- name: names
  value: >-
    ['pxc', 'haproxy', 'haproxy-replicas', 'proxysql'].map(service,
    ['', '.' + ns, '.' + ns + '.svc', '.' + ns + '.svc.cluster.local'].map(end,
    [name + '-' + service + end] + (service.startsWith('haproxy') ? [] : ['*.' + name + '-' + service + end])))
# The operator reads a storage's Secrets only when it backs up to it.
- name: storagesInUse
  value: >-
    (spec.?backup.?schedule.default([]) + [?spec.?backup.?pitr].filter(pitr, pitr.?enabled.default(false)))
    .map(job, 'spec.backup.storages["' + job.?storageName.default('') + '"]')

operator:
  serviceAccounts: [percona-xtradb-cluster-operator, pxc-operator]
  fieldManager: percona-xtradb-cluster-operator
  managedBy: percona-xtradb-cluster-operator
  nameLabel: app.kubernetes.io/instance
  children:
  - {version: v1, resource: secrets}
  - {group: apps, version: v1, resource: statefulsets}
  # Given these, cert-manager would write the operator's Secrets under its own identity.
  - {group: cert-manager.io, version: v1, resource: issuers}
  - {group: cert-manager.io, version: v1, resource: certificates}
  ownSecrets:
  - internal-${name}
  - ${name}-mysql-init
  - ${name}-ca-cert
  prefixes: ["${name}-"]
  credentialKeys: [xtrabackup]

secrets:
- role: users
  field: spec.secretsName
  name: ${name}-secrets
  completed: true
  invented: true
  keys:
  - {name: root}
  - {name: xtrabackup}
  - {name: monitor}
  # The operator stops at any other, even without ProxySQL.
  - {name: proxyadmin, forbidden: ";:", forbiddenFirst: "*"}
  - {name: operator}
  - {name: replication}
# ProxySQL shows this one to its clients.
- role: ssl
  field: spec.sslSecretName
  name: ${name}-ssl
  invented: true
  when: usesTLS
  type: kubernetes.io/tls
  certificate:
    usages: [ServerAuth]
    names: &names ["${names}", "${spec.?tls.?SANs.default([])}"]
    commonName: ${name}-proxysql
    organizations: [PXC]
    rsa: true
# The nodes show this one to each other and to every client. They would start without it, and a node
# that restarted onto it later could not join the others.
- role: sslInternal
  field: spec.sslInternalSecretName
  name: ${name}-ssl-internal
  invented: true
  when: usesTLS
  type: kubernetes.io/tls
  certificate:
    usages: [ServerAuth, ClientAuth]
    names: *names
    commonName: ${name}-pxc
    organizations: [PXC]
    # ProxySQL offers the nodes only a cipher for RSA.
    rsa: true
    # Before a state transfer, a node verifies its certificate against ca.crt alone.
    intermediatesInCA: true
- role: password
  field: spec.users[].passwordSecretRef.name
  name: "${has(item.passwordSecretRef) ? '' : name + '-custom-user-secret'}"
  invented: secret == name + '-custom-user-secret'
  variables:
  - name: key
    value: "has(item.passwordSecretRef) ? parent.?key.default('password') : item.?name.default('')"
  # The operator passes over a user that it cannot make.
  when: >-
    key.matches('^[-._a-zA-Z0-9]+$') && !(item.?name.default('') in
    ['', 'root', 'xtrabackup', 'monitor', 'proxyadmin', 'operator', 'replication', 'pmmserver', 'pmmserverkey', 'pmmservertoken'])
  user: ${item.?name}
  keys:
  - name: ${key}

# The pods start without the first three, and charts write out their default names whether those exist or not.
supplied:
- field: spec.vaultSecretName
  when: spec.vaultSecretName != name + '-vault'
  keys: [keyring_vault.conf]
- field: spec.logCollectorSecretName
  when: spec.?logcollector.?enabled.default(false) && spec.logCollectorSecretName != name + '-log-collector'
- field: spec.{pxc,haproxy,proxysql}.envVarsSecret
  when: >-
    (path.startsWith('spec.pxc.') || parent.?enabled.default(false)) &&
    parent.envVarsSecret != name + '-env-vars-' + path.split('.')[1]
- field: spec.{pxc,haproxy,proxysql}.sidecars[]
  shape: Container
  when: &runs path.startsWith('spec.pxc.') || spec[path.split('.')[1]].?enabled.default(false)
- field: spec.{pxc,haproxy,proxysql}.sidecarVolumes[]
  shape: Volume
  when: *runs
- field: spec.backup.storages.*.s3.credentialsSecret
  when: &inUse storagesInUse.exists(storage, path.startsWith(storage))
  keys: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY]
  reloaded: true
- field: spec.backup.storages.*.azure.credentialsSecret
  when: *inUse
  keys: [AZURE_STORAGE_ACCOUNT_NAME, AZURE_STORAGE_ACCOUNT_KEY]
  reloaded: true
- field: spec.backup.storages.*.{s3.caBundle,containerOptions.env[].valueFrom.secretKeyRef}.name
  when: *inUse
  reloaded: true

status:
  ready: status.?state.default('') == 'ready'
  # With this annotation the operator does nothing until someone takes it away.
  idle: "'percona.com/issue-vault-token' in metadata.?annotations.default({})"

volumes:
  # Before 1.16 a claim has no label managed-by. Those of ProxySQL hold nothing that it cannot make again.
  labels:
    app.kubernetes.io/name: [percona-xtradb-cluster]
    app.kubernetes.io/instance: ["${name}"]
    app.kubernetes.io/component: [pxc]
  namePrefixes: ["datadir-${name}-pxc-"]
  claimSpecs:
  - spec.pxc.volumeSpec.persistentVolumeClaim

pods:
  # HAProxy has no certificate, and so is never restarted for one. ProxySQL is followed like any reader.
  labels:
    app.kubernetes.io/name: percona-xtradb-cluster
    app.kubernetes.io/instance: ${name}
    app.kubernetes.io/component: pxc
  serviceAccounts: ["${components.map(c, c.?serviceAccountName.default('default'))}"]
  pullSecrets: ["${components.map(c, c.?imagePullSecrets.default([]).map(s, s.?name))}"]
  images:
  - field: spec.pxc.image
  - field: spec.{haproxy,proxysql,logcollector,pmm}.image
    when: parent.?enabled.default(false)

restore:
  group: pxc.percona.com
  version: v1
  kind: PerconaXtraDBClusterRestore
  resource: perconaxtradbclusterrestores
  # From 1.18 on, a restore gives the data the present passwords.
  pending: >-
    isOlder(spec.?crVersion.default(''), '1.18') && other.spec.pxcCluster == name &&
    !(other.?status.?state.default('') in ['Succeeded', 'Failed'])

rollout:
  podHashes:
    ssl: percona.com/ssl-hash
    sslInternal: percona.com/ssl-internal-hash
  elsewhere: "${size(spec.?pxc.?replicationChannels.default([])) > 0 ? 'replicates to or from another cluster' : ''}"
  receipt: internal-${name}
  passwords:
  # Without ProxySQL, nothing has the password of proxyadmin, and the operator leaves its copy as it is.
  - roles: [users]
    applied: change.keys.all(key, (key == 'proxyadmin' && !hasProxySQL) || change.data[key] == change.receipt[key])
  - roles: [password]
    applied: change.annotations['percona.com/' + name + '-' + change.user + '-hash'] == sha256(change.data[change.keys[0]])
