# CloudNativePG, 1.30.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: cloudnative-pg}
database:
  group: postgresql.cnpg.io
  version: v1
  kind: Cluster
  resource: clusters
  probe: "{instances: 1}"

variables:
- name: serverCA
  value: spec.?certificates.?serverCASecret.default('')
- name: server
  value: spec.?certificates.?serverTLSSecret.default('')
- name: clientCA
  value: spec.?certificates.?clientCASecret.default('')
- name: replication
  value: spec.?certificates.?replicationTLSSecret.default('')
# The certificates that the operator is to sign for Poolers.
- name: poolerSecrets
  value: status.?poolerIntegrations.?pgBouncerIntegration.?secrets.default([])
- name: method
  value: (['recovery', 'pg_basebackup'].filter(m, spec.?bootstrap[?m].hasValue()) + ['initdb'])[0]
- name: bootstrap
  value: spec.?bootstrap[?method].default({})
- name: isReplica
  value: >-
    has(spec.replica) &&
    spec.replica.?enabled.default(spec.replica.?self.default(name) != spec.replica.?primary.default(''))
# The external clusters that this one starts from or follows. The others may not exist yet.
- name: sources
  value: >-
    spec.?externalClusters.default([]).filter(c, c.?name.default('') in [bootstrap.?source.default(''),
    bootstrap[?'import'].?source.?externalCluster.default(''), isReplica ? spec.replica.?source.default('') : ''])
- name: barmanPlugin
  value: "'barman-cloud.cloudnative-pg.io'"

operator:
  serviceAccounts: [cnpg-manager, cloudnative-pg, cnpg-cloudnative-pg]
  managedBy: cloudnative-pg
  nameLabel: cnpg.io/cluster
  # Never the volume or the Job: before 1.30, one refusal leaves the Cluster unrecoverable.
  children:
  - {version: v1, resource: secrets}
  # The operator creates this Service before either, and it cannot be turned off.
  - {version: v1, resource: services, only: "${name}-rw"}
  ownSecrets: ["${name}-pull"]
  # It reissues a certificate that merely has the default name.
  alsoOwns:
  - "${server == '' ? name + '-server' : ''}"
  - "${replication == '' ? name + '-replication' : ''}"
  - "${(serverCA == '' || clientCA == '') && serverCA != name + '-ca' ? name + '-ca' : ''}"

secrets:
- <<: &reloaded
    labels: {cnpg.io/reload: ""}
    unlabelled: CloudNativePG does not notice when it changes
  role: serverTLS
  field: spec.certificates.serverTLSSecret
  certificate:
    usages: [ServerAuth]
    hosts: ["${name}-rw"]
    names:
    - >-
      ${['rw', 'r', 'ro'].map(s, !(s in spec.?managed.?services.?disabledDefaultServices.default([])),
      serviceNames(name + '-' + s, ns))}
    - >-
      ${spec.?managed.?services.?additional.default([]).map(s,
      serviceNames(s.?serviceTemplate.?metadata.?name.default(''), ns))}
    commonName: "${size(name) <= 61 ? name + '-rw' : ''}"
    verifiedBy: ["${serverCA}"]
    withoutCA: true
    withoutBOM: true
- <<: *reloaded
  role: replicationTLS
  field: spec.certificates.replicationTLSSecret
  certificate:
    usages: [ClientAuth]
    commonName: streaming_replica
    # A line in pg_ident may map another name to that user.
    subjectRequired: "!spec.?postgresql.?pg_ident.default([]).exists(line, line.contains('cnpg_streaming_replica'))"
    verifiedBy: ["${clientCA}"]
    withoutCA: true
    withoutBOM: true
- <<: *reloaded
  role: serverCA
  field: spec.certificates.serverCASecret
  trust:
    signs: serverCA != '' && server == ''
    signsServer: serverCA != '' && server == ''
- <<: *reloaded
  role: clientCA
  field: spec.certificates.clientCASecret
  # It also signs the certificates of Poolers and DatabaseRoles.
  trust:
    signs: clientCA != '' && replication == ''
    maySign: clientCA != ''
    requested: >-
      ${clientCA == '' || size(poolerSecrets) == 0 ? '' : "a Pooler's certificate in Secret " +
      strings.quote(poolerSecrets[0]) + ', and manages the Cluster no further while it cannot'}

- <<: *reloaded
  role: app
  field: spec.bootstrap.{initdb,recovery,pg_basebackup}.secret.name
  name: ${name}-app
  invented: &unnamed parent.?name.default('') == ''
  variables:
  - name: database
    value: bootstrap.?database.default('app')
  # A replica has its source's users, and an import of a whole server makes none unless asked.
  when: >-
    path.startsWith('spec.bootstrap.' + method + '.') && !isReplica &&
    (bootstrap[?'import'].?type.default('') != 'monolith' || bootstrap.?database.default('') != '')
  user: ${bootstrap.?owner.default(database)}
  type: kubernetes.io/basic-auth
  keys:
  - name: username
    value: ${bootstrap.?owner.default(database)}
    # Until the resource arrives, the owner is a guess.
    fixedAs: "${arrived ? 'the owner of the database' : ''}"
  - name: password
  derivedFromSpec: true
  # The bytes are the operator's, except that it does not escape pgpass.
  derived: &connection
  - {name: user, template: "{{ .username }}"}
  - {name: host, template: "${name}-rw"}
  - {name: port, template: "5432"}
  - {name: dbname, template: "${database}"}
  - name: pgpass
    template: "${name}-rw:5432:{{ .dbname | pgpass }}:{{ .username | pgpass }}:{{ .password | pgpass }}\n"
  - name: uri
    template: postgresql://{{ .username | userinfo }}:{{ .password | userinfo }}@${name}-rw.${ns}:5432/${escapePath(database)}
  - name: jdbc-uri
    template: "jdbc:postgresql://${name}-rw.${ns}:5432/${escapePath(database)}\
      ?password={{ .password | urlquery }}&user={{ .username | urlquery }}"
  - name: fqdn-uri
    template: "postgresql://{{ .username | userinfo }}:{{ .password | userinfo }}\
      @${name}-rw.${ns}.svc.cluster.local:5432/${escapePath(database)}"
    guess: true
  - name: fqdn-jdbc-uri
    template: "jdbc:postgresql://${name}-rw.${ns}.svc.cluster.local:5432/${escapePath(database)}\
      ?password={{ .password | urlquery }}&user={{ .username | urlquery }}"
    guess: true
- <<: *reloaded
  role: superuser
  field: spec.superuserSecret.name
  name: ${name}-superuser
  invented: *unnamed
  variables:
  - {name: database, value: "'*'"}
  when: spec.?enableSuperuserAccess.default(false)
  user: postgres
  type: kubernetes.io/basic-auth
  keys:
  - {name: username, value: postgres, fixedAs: the only superuser that the operator manages}
  - {name: password}
  derived: *connection
- <<: *reloaded
  role: password
  field: spec.managed.roles[].passwordSecret.name
  when: item.?ensure.default('') != 'absent'
  user: ${item.?name}
  type: kubernetes.io/basic-auth
  keys:
  - {name: username, value: "${item.?name}", fixedAs: the name of the role}
  - {name: password}

supplied:
- field: "spec.backup.barmanObjectStore.{endpointCA,\
    azureCredentials.connectionString,azureCredentials.storageAccount,azureCredentials.storageKey,\
    azureCredentials.storageSasToken,googleCredentials.applicationCredentials,s3Credentials.accessKeyId,\
    s3Credentials.region,s3Credentials.secretAccessKey,s3Credentials.sessionToken}.name"
- field: spec.externalClusters[].{password,sslCert,sslKey,sslRootCert}.name
  when: item in sources
- field: "spec.externalClusters[].barmanObjectStore.{endpointCA,\
    azureCredentials.connectionString,azureCredentials.storageAccount,azureCredentials.storageKey,\
    azureCredentials.storageSasToken,googleCredentials.applicationCredentials,s3Credentials.accessKeyId,\
    s3Credentials.region,s3Credentials.secretAccessKey,s3Credentials.sessionToken}.name"
  when: item in sources
- field: spec.bootstrap.recovery.backup.endpointCA.name
  when: "!has(status.currentPrimary)"
- field: spec.postgresql.ldap.bindSearchAuth.bindPassword.name
- field: spec.bootstrap.initdb.postInit{,Application,Template}SQLRefs.secretRefs[].name
  # They are read once, and may be deleted afterwards.
  when: method == 'initdb' && !has(status.currentPrimary)
- field: spec
  shape: Container
- field: spec.projectedVolumeTemplate.sources[].secret.name

related:
- group: barmancloud.cnpg.io
  version: v1
  kind: ObjectStore
  resource: objectstores
  names:
  - >-
    ${(spec.?plugins.default([]) + sources.map(c, c.?plugin.default({}))).map(p,
    p.?name.default('') == barmanPlugin && p.?enabled.default(true), p.?parameters.?barmanObjectName)}
  supplied:
  - field: "spec.configuration.{endpointCA,\
      azureCredentials.connectionString,azureCredentials.storageAccount,azureCredentials.storageKey,\
      azureCredentials.storageSasToken,googleCredentials.applicationCredentials,s3Credentials.accessKeyId,\
      s3Credentials.region,s3Credentials.secretAccessKey,s3Credentials.sessionToken}.name"
  - field: spec.instanceSidecarConfiguration
    shape: Container

status:
  # The condition Initialized is no use: it is true before initdb has run.
  ready: hasCondition(status, 'Ready')
  # Volumes alone are not workloads. After a restore they come first, and the Secrets may not have.
  started: >-
    hasCondition(status, 'Ready') || status.?jobCount.default(0) > 0 || status.?currentPrimary.default('') != '' ||
    size(status.?instancesStatus.default({})) > 0
  signing: size(poolerSecrets) > 0

pods:
  count: ${spec.?instances.default(0)}
  serviceAccounts: ["${spec.?serviceAccountName.default(name)}"]
  # They reach the pods through the account, and the operator does not touch one that is named.
  pullSecrets:
  - "${spec.?serviceAccountName.default('') == '' ? spec.?imagePullSecrets.default([]).map(s, s.?name) : []}"
  images:
  - field: spec.imageName

# There is no restore here, because the operator sets the passwords itself after a recovery.

rollout:
  # Never a restart: that of the primary cuts off every client.
  reloads:
    serverTLS: ${status.secretsResourceVersion.serverSecretVersion}
    serverCA: ${status.secretsResourceVersion.serverCaSecretVersion}
    replicationTLS: ${status.secretsResourceVersion.replicationSecretVersion}
    clientCA: ${status.secretsResourceVersion.clientCaSecretVersion}
  poolers:
    group: postgresql.cnpg.io
    version: v1
    kind: Pooler
    resource: poolers
    podLabel: cnpg.io/poolerName
    belongs: other.spec.cluster.name == name
    loaded:
    - >-
      ${['serverCA', 'serverTLS', 'clientCA', 'clientTLS'].map(use, other.?status.?secrets[?use].default({})).map(told,
      told.?name.default('') + '=' + told.?version.default(''))}
  # These are the versions of which the operator has told the primary. Only for a managed role does that report back.
  passwords:
  - roles: [app]
    applied: status.secretsResourceVersion.applicationSecretVersion == change.resourceVersion
  - roles: [superuser]
    applied: status.secretsResourceVersion.superuserSecretVersion == change.resourceVersion
  - roles: [password]
    applied: status.managedRolesStatus.passwordStatus[change.user].resourceVersion == change.resourceVersion
