- name: the example
  file: examples/cloudnativepg/database.yaml
  needs: orders-server-tls orders-replication-tls orders-server-ca orders-client-ca orders-owner
- name: defaults
  spec: {}
  needs: db-app
  owns: [db-server, db-replication, db-ca, db-pull]
- name: a certificate with its CA, and the superuser
  spec: {certificates: {serverTLSSecret: a, serverCASecret: a}, enableSuperuserAccess: true}
  needs: a a db-app db-superuser
  origins: {invented: db-app db-superuser, named: a a}
- name: a certificate under the default name
  spec: {certificates: {serverCASecret: ca, serverTLSSecret: db-server}}
  needs: db-server ca db-app
  owns: [db-ca]
  leaves: [db-server]
- name: a CA under the default name
  spec: {certificates: {serverCASecret: db-ca}}
  needs: db-ca db-app
  leaves: [db-ca]
- name: a recovery
  spec: {superuserSecret: {name: unused}, bootstrap: {recovery: {secret: {name: a}}}}
  needs: a
- name: an import of a whole server
  spec: {bootstrap: {initdb: {import: {type: monolith}}}}
- name: an import of one database
  spec:
    bootstrap: {initdb: {import: {type: microservice, source: {externalCluster: legacy}}}}
    externalClusters: [{name: legacy, password: {name: legacy-login, key: password}}]
  needs: db-app legacy-login/password!
- name: managed roles
  spec:
    managed:
      roles: [{name: a, passwordSecret: {name: a}}, {name: b, ensure: absent, passwordSecret: {name: b}}, {name: c}]
  needs: db-app a
  origins: {invented: db-app, named: a}
- name: backups
  spec: {backup: {barmanObjectStore: {s3Credentials: {accessKeyId: {name: s3, key: id}}, tags: {name: x, key: z}}}}
  needs: db-app s3/id!
  origins: {invented: db-app, named: s3}
- name: a replica
  spec:
    replica: {enabled: true}
    bootstrap: {pg_basebackup: {source: a}}
    externalClusters: [{name: a, password: {name: a, key: k}}, {name: b, password: {name: b, key: k}}]
  needs: a/k!
- name: LDAP and variables
  spec:
    postgresql: {ldap: {bindSearchAuth: {bindPassword: {name: ldap, key: k}}}}
    envFrom: [{secretRef: {name: env}}, {secretRef: {name: absent, optional: true}}]
  needs: db-app ldap/k! env!
- name: scripts that are yet to run
  spec: &scripts {bootstrap: {initdb: {postInitApplicationSQLRefs: {secretRefs: [{name: sql, key: k}]}}}}
  needs: db-app sql/k!
- name: scripts that have run
  spec: *scripts
  status: {currentPrimary: db-1, conditions: [{type: Ready, status: "True"}]}
  needs: db-app
  ready: true
  started: true
- name: a recovery through the Barman Cloud plugin
  spec: &recovery
    bootstrap: {recovery: {source: archive}}
    externalClusters:
    - {name: archive, plugin: {name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: old}}}
    - {name: unused, plugin: {name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: unused}}}
  others:
  - kind: ObjectStore
    metadata: {name: old}
    spec: {configuration: {s3Credentials: {accessKeyId: {name: s3, key: id}, secretAccessKey: {name: s3, key: secret}}}}
  - kind: ObjectStore
    metadata: {name: unused}
    spec: {configuration: {s3Credentials: {accessKeyId: {name: unused, key: id}}}}
  needs: db-app s3/id! s3/secret!
- name: an ObjectStore that has not arrived
  spec: *recovery
  needs: db-app
  awaits: [ObjectStore old]
- name: plugins that are off, or of another kind
  spec:
    plugins:
    - {name: barman-cloud.cloudnative-pg.io, enabled: false, parameters: {barmanObjectName: a}}
    - {name: other.example.com, parameters: {barmanObjectName: b}}
  needs: db-app
- name: default names written out
  spec: {enableSuperuserAccess: true, superuserSecret: {name: db-superuser}, bootstrap: {initdb: {secret: {name: db-app}}}}
  needs: db-app db-superuser
  origins: {named: db-app db-superuser}
