- name: the example
  file: examples/rabbitmq/database.yaml
  needs: orders-admin orders-erlang-cookie/.erlang.cookie orders-tls orders-tls
  origins: {invented: orders-erlang-cookie, named: orders-admin orders-tls orders-tls}
- name: defaults
  spec: {}
  needs: db-default-user db-erlang-cookie/.erlang.cookie
  origins: {invented: db-default-user db-erlang-cookie}
- name: a user from Vault
  spec: {secretBackend: {vault: {role: db, defaultUserPath: secret/data/db}}}
  needs: db-erlang-cookie/.erlang.cookie
- name: the CA of its clients
  spec: {tls: {secretName: a, caSecretName: clients}}
  needs: db-default-user db-erlang-cookie/.erlang.cookie a clients!
- name: a CA without a certificate, which the operator ignores
  spec: {tls: {caSecretName: clients}}
  needs: db-default-user db-erlang-cookie/.erlang.cookie
- name: definitions that an override mounts
  spec:
    override: {statefulSet: {spec: {template: {spec: {volumes: [{name: a, secret: {secretName: definitions}}]}}}}}
  status: {conditions: [{type: AllReplicasReady, status: "True"}]}
  needs: db-default-user db-erlang-cookie/.erlang.cookie definitions!
  ready: true
