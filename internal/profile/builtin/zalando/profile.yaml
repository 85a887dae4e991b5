# Zalando's Postgres operator, 2.0, with its default names for Secrets, labels and system users.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: zalando}
database:
  group: acid.zalan.do
  version: v1
  kind: postgresql
  resource: postgresqls
  probe: "{teamId: probe, numberOfInstances: 1, postgresql: {version: '17'}, volume: {size: 1Gi}}"

variables:
- name: suffix
  value: "'.' + name + '.credentials.postgresql.acid.zalan.do'"
# The Secrets of a prepared database with another secretNamespace may be there.
- name: databases
  value: >-
    spec.?preparedDatabases.default({}).map(db, spec.preparedDatabases[db].?secretNamespace.default(ns) == ns,
    {'name': string(db), 'spec': spec.preparedDatabases[db]})
# Each of these databases and schemas gets three users.
- name: prepared
  value: >-
    databases.map(db, db.spec.?defaultUsers.default(false), string(db.name)) +
    databases.map(db, db.spec.?schemas.default({}).map(schema,
    db.spec.schemas[schema].?defaultUsers.default(false) && db.spec.schemas[schema].?defaultRoles.default(true),
    string(db.name) + '_' + string(schema))).flatten()
# The operator skips admin and cron_admin, and may take what comes before a dot for another namespace.
- name: users
  value: >-
    (spec.?users.default({}).map(user, string(user)).filter(user,
    !(user in ['postgres', 'standby', 'admin', 'cron_admin']) && !user.contains('.')) +
    prepared.map(prefix, ['owner', 'reader', 'writer'].map(role, prefix + '_' + role + '_user')).flatten() +
    (size(spec.?streams.default([])) > 0 ? ['fes_user'] : [])).sort().distinct()
- name: certificateFiles
  value: "[spec.?tls.?certificateFile.default('tls.crt'), spec.?tls.?privateKeyFile.default('tls.key')]"
- name: caFile
  value: spec.?tls.?caFile.default('')
# The keys that it reads from the certificate's Secret. A file with a whole path is in some other volume.
- name: tlsKeys
  value: >-
    (certificateFiles + (spec.?tls.?caSecretName.default('') == '' ? [caFile] : [])).map(file,
    file.startsWith('/tls/') ? file.substring(5) : file).filter(key, key != '' && !key.contains('/'))

operator:
  serviceAccounts: [postgres-operator]
  fieldManager: postgres-operator
  nameLabel: cluster-name
  ownerless: true
  # The Secret of a user with a dot in the name, or of a prepared database, may be for another namespace.
  localSecrets:
    matching: ^[^.]+\.[^.]+\.credentials\.postgresql\.acid\.zalan\.do$
    except: -(owner|reader|writer)-user\.
  # Its first pass begins with a Service, and its resync with the Secrets.
  children:
  - {version: v1, resource: services}
  - {version: v1, resource: secrets}
  - {group: apps, version: v1, resource: statefulsets}
  createsFirst: true
  ownSecrets: ["${name}-pooler-u", "${name}-pooler-repl-u"]
  # An annotation would have it start the pods without reading the passwords or creating the databases. It does
  # those only at its resync, every 30 minutes, or when a spec that it could not read has been mended. The CRD
  # allows a negative number in these fields, and the operator cannot read one.
  wake:
    parent: [spec, patroni]
    keys: [synchronous_node_count, retry_timeout, loop_wait, ttl]
    value: -1
    # While it updates a running database, it may replace the StatefulSet.
    when: "!(status.?PostgresClusterStatus.default('') in ['Running', 'Updating'])"

secrets:
# A standby has the users of its source. It cannot follow that, or its own leader, with other passwords.
- role: superuser
  name: postgres${suffix}
  invented: true
  external: has(spec.standby)
  user: postgres
  labels: &labels {application: spilo, cluster-name: "${name}"}
  keys:
  - {name: username, value: postgres, fixedAs: the user whose Secret this is}
  - {name: password}
- role: standby
  name: standby${suffix}
  invented: true
  external: has(spec.standby)
  user: standby
  labels: *labels
  keys:
  - {name: username, value: standby, fixedAs: the user whose Secret this is}
  - {name: password}
  rotatedWith: nextRotation
# The pooler's user is not among them: the operator deletes its Secret when the pooler is switched off.
- role: password
  forEach: users
  name: ${each.replace('_', '-')}${suffix}
  invented: true
  shownAs: >-
    spec.${spec.?users[?each].hasValue() ? 'users' : each == 'fes_user' ? 'streams' : 'preparedDatabases'}[${each}]
  user: ${each}
  labels: *labels
  # For another user name the operator would replace the password.
  keys:
  - {name: username, value: "${each}", fixedAs: the user whose Secret this is}
  - {name: password}
  rotatedWith: nextRotation

- role: serverTLS
  field: spec.tls.secretName
  when: tlsKeys == ['tls.crt', 'tls.key']
  certificate:
    <<: &certificate
      usages: [ServerAuth]
      # A pooler presents it too, and may be switched on at any time.
      names: ["${['', '-repl', '-pooler', '-pooler-repl'].map(service, serviceNames(name + service, ns))}"]
      commonName: ${name}
    withoutCA: true
- role: serverTLS
  field: spec.tls.secretName
  when: tlsKeys == ['tls.crt', 'tls.key', 'ca.crt']
  certificate: *certificate

supplied:
- field: spec.tls.secretName
  when: "!(tlsKeys in [['tls.crt', 'tls.key'], ['tls.crt', 'tls.key', 'ca.crt']])"
  keys: ["${tlsKeys}"]
- field: spec.tls.caSecretName
  when: caFile != '' && spec.?tls.?secretName.default('') != ''
  keys: ["${caFile.contains('/') ? '' : caFile}"]
- {field: spec, shape: Container}
- {field: "spec.{initContainers,sidecars}[]", shape: Container}
- {field: "spec.additionalVolumes[].volumeSource", shape: Volume}

status:
  ready: status.PostgresClusterStatus == 'Running'
  started: status.PostgresClusterStatus == 'Running'

pods:
  serviceAccounts: [postgres-pod]
  images:
  - field: spec.dockerImage
  - field: spec.{initContainers,sidecars}[].image

rollout:
  # Spilo looks for a new certificate this often.
  reloadsWithin: 5m
  # No passwords are listed. The operator sets a changed one at any time in the next 30 minutes, and shows nothing.
