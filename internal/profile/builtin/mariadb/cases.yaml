- name: the example
  file: examples/mariadb/database.yaml
  needs: orders-root/password orders-owner/password orders-server-tls orders-client-tls orders-server-ca orders-client-ca
  leaves: [orders-ca]
- name: defaults
  spec: {}
  needs: db-root/password
  owns: [internal-db, db-ca, db-ca-bundle, db-server-cert, db-client-cert, db-metrics-config]
- name: no root password, and a user with a hash
  spec: {rootEmptyPassword: true, username: app, passwordHashSecretKeyRef: {name: hash, key: k}}
  needs: hash/k!
- name: two passwords in one Secret
  spec: {rootPasswordSecretKeyRef: {name: a, key: root, generate: true}, passwordSecretKeyRef: {name: a, key: app}}
  needs: a/root a/app
  origins: {namedAndInvented: a, named: a}
- name: a user, metrics and replication by default
  spec: {username: app, metrics: {enabled: true}, replication: {enabled: true, agent: {basicAuth: {enabled: true}}}}
  needs: db-root/password db-password/password db-metrics-password/password db-repl-password/password db-agent-auth/password
  origins: {invented: db-root db-password db-metrics-password db-repl-password db-agent-auth}
- name: features that are off
  spec:
    metrics: {passwordSecretKeyRef: {name: a, key: k}}
    galera: {agent: {basicAuth: {enabled: true}, envFrom: [{secretRef: {name: b}}]}}
    tls: {serverCASecretRef: {name: c}, serverCertSecretRef: {name: d}}
  needs: db-root/password
- name: Galera, whose certificates serve twice
  spec:
    galera: {enabled: true}
    tls: {enabled: true, serverCASecretRef: {name: ca}, serverCertSecretRef: {name: db-server-cert}}
  needs: db-root/password db-server-cert db-server-cert ca
  owns: [db-ca, db-client-cert]
  leaves: [db-server-cert]
- name: certificates from cert-manager
  spec:
    tls: {enabled: true, serverCertIssuerRef: {name: a}, clientCertIssuerRef: {name: a}, serverCASecretRef: {name: roots}}
  needs: db-root/password roots!
  owns: [db-server-cert, db-client-cert]
- name: a backup that is yet to be restored
  spec: &restore {bootstrapFrom: {backupRef: {name: old}, s3: {accessKeyIdSecretKeyRef: {name: a, key: id}}}}
  others:
  - {kind: Backup, metadata: {name: old}, spec: {storage: {s3: {secretAccessKeySecretKeyRef: {name: b, key: k}}}}}
  needs: db-root/password a/id! b/k!
- name: a backup that has been restored
  spec: *restore
  status: {replicas: 1, conditions: [{type: BackupRestored, status: "True"}, {type: Ready, status: "True"}]}
  needs: db-root/password
  ready: true
  started: true
- name: an archive that has not arrived
  spec: {pointInTimeRecoveryRef: {name: archive}}
  needs: db-root/password
  awaits: [PointInTimeRecovery archive]
- name: Galera's password for another cluster
  spec: {galera: {enabled: true, replPasswordSecretKeyRef: {name: a, key: k, generate: true}}, multiCluster: {enabled: true}}
  needs: db-root/password a/k
  origins: {invented: db-root, named: a}
