- name: defaults
  needs: &all db-secrets db-ssl db-ssl-internal
  owns: [internal-db, db-mysql-init, db-ca-cert]
  leaves: [internal-db-users, db-secrets]
- name: the example
  file: examples/xtradb/database.yaml
  needs: orders-users orders-ssl orders-ssl-internal
- name: every name given
  spec:
    secretsName: a
    sslSecretName: b
    sslInternalSecretName: c
    vaultSecretName: d
    logCollectorSecretName: e
    logcollector: {enabled: true}
    pxc: {envVarsSecret: f, sslSecretName: overwritten}
    haproxy: {enabled: true, envVarsSecret: g}
  needs: a b c d/keyring_vault.conf! e! f! g!
  origins: {namedAndInvented: a b c, named: d e f g}
- name: default names written out
  spec:
    vaultSecretName: db-vault
    logCollectorSecretName: db-log-collector
    logcollector: {enabled: true}
    pxc: {envVarsSecret: db-env-vars-pxc}
    proxysql: {enabled: true, envVarsSecret: db-env-vars-proxysql}
  needs: *all
- name: parts that are off
  spec:
    logCollectorSecretName: logs
    proxysql: {envVarsSecret: variables, sidecars: [{envFrom: [{secretRef: {name: sidecar}}]}]}
  needs: *all
- name: TLS off
  spec: {tls: {enabled: false}, unsafeFlags: {tls: true}}
  needs: db-secrets
- name: TLS that only may be off
  spec: {unsafeFlags: {tls: true}}
  needs: *all
- name: TLS off without the flag, which the operator refuses
  spec: {tls: {enabled: false}}
  needs: *all
- name: unsafe in every way
  spec: {allowUnsafeConfigurations: true, tls: {enabled: true}}
  needs: db-secrets
- name: custom users
  spec:
    users:
    - {name: ann}
    - {name: bob, passwordSecretRef: {name: bobs}}
    - {name: cy@example.com, passwordSecretRef: {name: cys, key: k}}
  needs: db-secrets db-ssl db-ssl-internal db-custom-user-secret/ann bobs/password cys/k
  origins: {invented: db-secrets db-ssl db-ssl-internal db-custom-user-secret, named: bobs cys}
- name: users that the operator passes over
  spec: {users: [{name: root}, {name: ""}, {name: ann, passwordSecretRef: {key: k}}, {name: cy@example.com}]}
  needs: *all
- name: backups
  spec:
    backup:
      schedule: [{storageName: nightly}]
      pitr: {enabled: true, storageName: logs}
      storages:
        nightly: {s3: {credentialsSecret: s3, caBundle: {name: ca, key: k}}}
        logs: {azure: {credentialsSecret: azure}}
        nightly-spare: {s3: {credentialsSecret: unused}}
  needs: db-secrets db-ssl db-ssl-internal s3! azure! ca/k!
- name: sidecars
  spec:
    pxc:
      sidecars: [{env: [{valueFrom: {secretKeyRef: {name: a, key: k}}}]}]
      sidecarVolumes: [{secret: {secretName: b}}, {secret: {secretName: spare, optional: true}}]
  needs: db-secrets db-ssl db-ssl-internal a/k! b!
- name: up
  status: {state: ready}
  needs: *all
  ready: true
