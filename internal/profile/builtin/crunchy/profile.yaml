# Crunchy Data's PGO, 6.0. Every release since 5.0 serves v1beta1.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: crunchy}
database:
  group: postgres-operator.crunchydata.com
  version: v1beta1
  kind: PostgresCluster
  resource: postgresclusters
  probe: >-
    {postgresVersion: 17,
    instances: [{dataVolumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}

variables:
- name: server
  value: spec.?customTLSSecret.?name.default('')
- name: replication
  value: spec.?customReplicationTLSSecret.?name.default('')
# With no list, there is one user of the database's name, if that can be a user's.
- name: users
  value: >-
    has(spec.users) ? spec.users.map(user, user.?name.default('')) :
    size(name) <= 63 && !name.contains('.') ? [name] : []
# A projection may give the usual files from other keys. certlatch then only waits for those.
- name: renamesServer
  value: spec.?customTLSSecret.?items.default([]).exists(i, i.?key != i.?path)
- name: renamesPooler
  value: spec.?proxy.?pgBouncer.?customTLSSecret.?items.default([]).exists(i, i.?key != i.?path)

operator:
  serviceAccounts: [pgo]
  fieldManager: postgrescluster-controller
  nameLabel: postgres-operator.crunchydata.com/cluster
  # The Service comes before all but the Jobs that move old directories. Secrets are not held, because the first
  # is the CA of the whole namespace, and to refuse that would stop the operator for the neighbours too.
  children:
  - {version: v1, resource: services, only: "${name}-pods"}
  - {group: batch, version: v1, resource: jobs}
  - {group: apps, version: v1, resource: statefulsets}
  regenerates: true
  ownSecrets: [pgo-root-cacert, "${name}-pgbackrest", "${name}-pgbouncer", "${name}-monitoring"]
  alsoOwns:
  - "${server == '' ? name + '-cluster-cert' : ''}"
  - "${replication == '' ? name + '-replication-cert' : ''}"

secrets:
- role: password
  forEach: users
  name: ${name}-pguser-${each}
  invented: true
  shownAs: spec.users[${each}]
  user: ${each}
  keys:
  - {name: password}
  labels:
    postgres-operator.crunchydata.com/cluster: ${name}
    postgres-operator.crunchydata.com/pguser: ${each}
  unlabelled: the operator does not see it, and would write another password over it
  labelsRequired: true
  takenOver: true
  operatorKeys: [verifier, user, host, port, dbname, uri, jdbc-uri,
    pgbouncer-host, pgbouncer-port, pgbouncer-uri, pgbouncer-jdbc-uri]
  # This is what it sets in the database.
  cachedKeys: [verifier]

# Each of these two is checked against the other's ca.crt.
- role: serverTLS
  field: spec.customTLSSecret.name
  when: "!renamesServer"
  certificate:
    usages: [ServerAuth]
    # Only PgBouncer checks the name.
    hosts: ["${spec.?proxy.?pgBouncer.hasValue() ? name + '-primary' : ''}"]
    names: ["${['-primary', '-replicas', '-ha'].map(service, serviceNames(name + service, ns))}"]
    commonName: "${size(name) <= 56 ? name + '-primary' : ''}"
    verifiedBy: ["${replication}"]
- role: replicationTLS
  field: spec.customReplicationTLSSecret.name
  certificate:
    usages: [ClientAuth]
    commonName: _crunchyrepl
    subjectRequired: "true"
    verifiedBy: ["${renamesServer ? '' : server}"]
- role: pgBouncerTLS
  field: spec.proxy.pgBouncer.customTLSSecret.name
  when: "!renamesPooler"
  reloaded: true
  certificate:
    usages: [ServerAuth]
    names: ["${serviceNames(name + '-pgbouncer', ns)}"]
    commonName: "${size(name) <= 54 ? name + '-pgbouncer' : ''}"

supplied:
- {field: spec.customTLSSecret.name, when: renamesServer}
- {field: spec.proxy.pgBouncer.customTLSSecret.name, when: renamesPooler, reloaded: true}
- field: spec.{backups.pgbackrest.configuration,config.files,instrumentation.config.files}[].secret.name
- field: spec.dataSource.pgbackrest.configuration[].secret.name
- field: spec.instrumentation.config.environmentVariables[].valueFrom.secretKeyRef.name
- field: spec.monitoring.pgmonitor.exporter.{configuration[].secret,customTLSSecret}.name
- {field: "spec.instances[].containers[]", shape: Container}
- {field: "spec.proxy.pgBouncer.containers[]", shape: Container, reloaded: true}
- {field: "spec.{proxy.pgBouncer,userInterface.pgAdmin}.config.files[].secret.name", reloaded: true}
- {field: spec.userInterface.pgAdmin.config.ldapBindPassword.name, reloaded: true}

status:
  # The operator sets the passwords once the primary is up. A standby takes none.
  ready: >-
    status.?patroni.?systemIdentifier.default('') != '' &&
    (status.?usersRevision.default('') != '' || spec.?standby.?enabled.default(has(spec.standby)))
  # It has no StatefulSet while a backup is restored in place.
  started: status.?patroni.?systemIdentifier.default('') != ''
  idle: spec.?paused.default(false)

pods:
  labels: {postgres-operator.crunchydata.com/cluster: "${name}", postgres-operator.crunchydata.com/data: postgres}
  serviceAccounts: ["${name}-instance"]
  pullSecrets: ["${spec.?imagePullSecrets.default([]).map(s, s.?name)}"]
  images:
  - field: spec.{image,backups.pgbackrest.image,proxy.pgBouncer.image}

# There is no restore here, because the operator sets the passwords itself after one.

rollout:
  # A container beside PostgreSQL looks for a new certificate this often.
  reloadsWithin: 5s
  passwords:
  - roles: [password]
    # It writes a new verifier and sets that in the database in one pass. It keeps one that is there, even
    # if another writer has changed the password.
    applied: scramAccepts(change.data.verifier, change.data.password)
