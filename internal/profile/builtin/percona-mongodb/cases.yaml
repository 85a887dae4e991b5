- name: defaults
  needs: &all >-
    db-ssl db-ssl-internal percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
  owns: [internal-db-users]
- name: every name given
  spec: {secrets: {ssl: a, sslInternal: b, users: c, keyFile: d, encryptionKey: e, vault: f, sse: g, ldapSecret: h}}
  needs: a b c d/mongodb-key e/encryption-key f! g! h/ca.crt!
- name: unsafe before 1.16
  spec: {crVersion: 1.14.0, allowUnsafeConfigurations: true}
  needs: &plain percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
- name: unsafe in 1.22
  spec: {crVersion: 1.22.0, allowUnsafeConfigurations: true}
  needs: *all
- name: unmanaged
  spec: {tls: {mode: disabled}, unmanaged: true}
  needs: percona-server-mongodb-users! db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
- name: users from Vault
  spec: {tls: {mode: disabled}, vault: {endpointURL: "https://v"}}
  needs: db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
- name: custom users
  spec: {tls: {mode: disabled}, users: [{name: ann}, {name: x, db: $external}, {name: bob, passwordSecretRef: {name: bobs}}]}
  needs: >-
    percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
    db-custom-user-secret/ann bobs/password
- name: backups
  spec: {tls: {mode: disabled}, backup: {enabled: true, storages: {a: {s3: {credentialsSecret: s3}}, b: {s3: {}}}}}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key s3!
- name: backups that are off
  spec: {tls: {mode: disabled}, backup: {storages: {a: {s3: {credentialsSecret: s3}}}}}
  needs: *plain
- name: up
  status: {state: ready}
  needs: *all
  ready: true
