- name: the example
  file: examples/zalando/database.yaml
  needs: >-
    postgres.orders.credentials.postgresql.acid.zalan.do standby.orders.credentials.postgresql.acid.zalan.do
    app.orders.credentials.postgresql.acid.zalan.do orders-tls
  owns: [orders-pooler-u]
  origins:
    invented: >-
      postgres.orders.credentials.postgresql.acid.zalan.do standby.orders.credentials.postgresql.acid.zalan.do
      app.orders.credentials.postgresql.acid.zalan.do
    named: orders-tls
- name: users that get no Secret here, and a pooler
  spec:
    users: {postgres: [], admin: [], cron_admin: [], billing.app: []}
    preparedDatabases: {plain: {}, far: {defaultUsers: true, secretNamespace: billing}}
    enableConnectionPooler: true
    clone: {cluster: other}
  needs: &system postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do
  leaves: [pooler.db.credentials.postgresql.acid.zalan.do]
- name: a user with no login, and streams
  spec: {users: {batch_job: [nologin]}, streams: [{database: a}]}
  needs: >-
    postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do
    batch-job.db.credentials.postgresql.acid.zalan.do fes-user.db.credentials.postgresql.acid.zalan.do
- name: a prepared schema, one of whose users is listed too
  spec:
    users: {a_b_owner_user: []}
    preparedDatabases:
      a: {secretNamespace: shop, schemas: {b: {defaultUsers: true}, c: {defaultUsers: true, defaultRoles: false}}}
  needs: >-
    postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do
    a-b-owner-user.db.credentials.postgresql.acid.zalan.do a-b-reader-user.db.credentials.postgresql.acid.zalan.do
    a-b-writer-user.db.credentials.postgresql.acid.zalan.do
- name: a standby
  spec: {standby: {standby_host: origin}}
  needs: postgres.db.credentials.postgresql.acid.zalan.do! standby.db.credentials.postgresql.acid.zalan.do!
- name: a certificate with its CA
  spec: {tls: {secretName: a, certificateFile: /tls/tls.crt, caFile: ca.crt}}
  needs: postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do a
- name: other files, and a CA in a Secret of its own
  spec: {tls: {secretName: a, certificateFile: server.pem, privateKeyFile: /other/key, caSecretName: b, caFile: root.pem}}
  needs: >-
    postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do
    a/server.pem! b/root.pem!
- name: variables and volumes
  spec:
    env: [{valueFrom: {secretKeyRef: {name: a, key: k}}}]
    sidecars: [{env: [{valueFrom: {secretKeyRef: {name: b, key: k, optional: true}}}]}]
    additionalVolumes: [{volumeSource: {secret: {secretName: c}}}]
  needs: >-
    postgres.db.credentials.postgresql.acid.zalan.do standby.db.credentials.postgresql.acid.zalan.do
    a/k! c!
- name: held
  status: {PostgresClusterStatus: CreateFailed}
  needs: *system
- name: up
  status: {PostgresClusterStatus: Running}
  needs: *system
  ready: true
  started: true
