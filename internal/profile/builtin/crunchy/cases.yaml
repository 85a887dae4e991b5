- name: the example
  file: examples/crunchy/database.yaml
  needs: orders-pguser-app/password orders-tls orders-replication-tls
  owns: [pgo-root-cacert, orders-pgbackrest, orders-pgbouncer, orders-monitoring]
  leaves: [orders-cluster-cert, orders-replication-cert]
- name: nothing named
  spec: {postgresVersion: 17}
  needs: db-pguser-db/password
  owns: [db-cluster-cert, db-replication-cert]
- name: no users
  spec: {users: []}
- name: PgBouncer's certificate, and backups in a bucket
  spec:
    users: [{name: a}, {name: postgres}]
    proxy: {pgBouncer: {customTLSSecret: {name: b, items: [{key: tls.crt, path: tls.crt}]}}}
    backups: {pgbackrest: {configuration: [{secret: {name: c}}, {configMap: {name: d}}, {secret: {name: e, optional: true}}]}}
  needs: db-pguser-a/password db-pguser-postgres/password b c!
  origins: {invented: db-pguser-a db-pguser-postgres, named: b c}
- name: a certificate under other keys
  spec: {users: [], customTLSSecret: {name: a, items: [{key: server.pem, path: tls.crt}]}}
  needs: a/server.pem!
- name: started, with no password set yet
  spec: {users: []}
  status: {patroni: {systemIdentifier: "7"}}
  started: true
- name: up
  spec: {users: []}
  status: {patroni: {systemIdentifier: "7"}, usersRevision: a}
  ready: true
  started: true
- name: a standby that is up
  spec: {users: [], standby: {host: origin}}
  status: {patroni: {systemIdentifier: "7"}}
  ready: true
  started: true
