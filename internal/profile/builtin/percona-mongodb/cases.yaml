- name: defaults
  needs: &all >-
    db-ssl db-ssl-internal percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
  owns: [internal-db-users]
  origins:
    invented: db-ssl db-ssl-internal percona-server-mongodb-users db-mongodb-keyfile db-mongodb-encryption-key
- name: every name given
  spec: {secrets: {ssl: a, sslInternal: b, users: c, keyFile: d, encryptionKey: e, vault: f, sse: g, ldapSecret: h}, backup: {enabled: true}}
  needs: a b c d/mongodb-key e/encryption-key f! g! h/ca.crt!
  origins: {namedAndInvented: a b c d e, named: f g h}
- name: unsafe before 1.16
  spec: {crVersion: 1.14.0, allowUnsafeConfigurations: true}
  needs: &plain percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
- name: unsafe in 1.22
  spec: {crVersion: 1.22.0, allowUnsafeConfigurations: true, tls: {mode: requireTLS}}
  needs: *plain
- name: unsafe with no version
  spec: {allowUnsafeConfigurations: true}
  needs: *plain
- name: TLS off, for an old version under a new operator
  spec: {crVersion: 1.15.0, tls: {mode: disabled}}
  needs: *plain
- name: the encryption key's field of 1.14
  spec: {crVersion: 1.14.0, allowUnsafeConfigurations: true, mongod: {security: {encryptionKeySecret: old}}}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key old/encryption-key
  origins: {invented: percona-server-mongodb-users db-mongodb-keyfile, namedAndInvented: old}
- name: both fields for the encryption key
  spec: {allowUnsafeConfigurations: true, mongod: {security: {encryptionKeySecret: old}}, secrets: {encryptionKey: new}}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key new/encryption-key
- name: the field of 1.14 in 1.15
  spec: {crVersion: 1.15.0, mongod: {security: {encryptionKeySecret: old}}}
  needs: *all
- name: keys that 1.23 does without
  spec: {crVersion: 1.23.0, secrets: {vault: token}}
  needs: db-ssl db-ssl-internal percona-server-mongodb-users token!
- name: search in 1.23
  spec: {crVersion: 1.23.0, search: {enabled: true}}
  needs: *all
- name: the key file in 1.23
  spec: {crVersion: 1.23.0, tls: {mode: allowTLS}}
  needs: *all
- name: unmanaged
  spec: {unmanaged: true}
  needs: db-ssl! db-ssl-internal! percona-server-mongodb-users! db-mongodb-keyfile/mongodb-key! db-mongodb-encryption-key/encryption-key
  origins:
    invented: db-ssl db-ssl-internal db-mongodb-keyfile db-mongodb-encryption-key
    neither: percona-server-mongodb-users
- name: users from Vault
  spec: {tls: {mode: disabled}, vault: {endpointURL: "https://v", tlsSecret: ca, syncUsers: {tokenSecret: login}}}
  needs: db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key ca/ca.crt! login/token!
- name: custom users
  spec: {tls: {mode: disabled}, users: [{name: ann}, {name: x, db: $external}, {name: bob, passwordSecretRef: {name: bobs}}]}
  needs: >-
    percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key
    db-custom-user-secret/ann bobs/password
  origins:
    invented: percona-server-mongodb-users db-mongodb-keyfile db-mongodb-encryption-key db-custom-user-secret
    named: bobs
- name: backups
  spec: {tls: {mode: disabled}, backup: {enabled: true, storages: {a: {s3: {credentialsSecret: s3}}, b: {s3: {}}}}}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key s3!
- name: storages by their types
  spec:
    tls: {mode: disabled}
    backup:
      enabled: true
      storages:
        a: {type: minio, minio: {credentialsSecret: minio, caBundle: {name: ca}}, s3: {credentialsSecret: unread}}
        b: {type: filesystem, minio: {caBundle: {name: unread}}}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key minio! ca/ca.crt!
- name: sidecars
  spec:
    tls: {mode: disabled}
    replsets:
    - envFrom: [{secretRef: {name: env}}, {secretRef: {name: unread, optional: true}}]
      sidecars: [{env: [{valueFrom: {secretKeyRef: {name: percona-server-mongodb-users, key: MONGODB_BACKUP_USER}}}]}]
      hidden: {enabled: true, sidecarVolumes: [{secret: {secretName: files}}]}
      arbiter: {sidecarVolumes: [{secret: {secretName: unread}}]}
    sharding:
      mongos: {envFrom: [{secretRef: {name: unread}}]}
      configsvrReplSet: {hidden: {enabled: true, sidecars: [{envFrom: [{secretRef: {name: unread}}]}]}}
    logcollector: {envFrom: [{secretRef: {name: unread}}]}
  needs: percona-server-mongodb-users db-mongodb-keyfile/mongodb-key db-mongodb-encryption-key/encryption-key env! files!
- name: backups that are off
  spec: {tls: {mode: disabled}, secrets: {sse: sse}, backup: {storages: {a: {s3: {credentialsSecret: s3}}}}}
  needs: *plain
- name: up
  status: {state: ready}
  needs: *all
  ready: true
- name: certificates that only the user provides
  spec: {tls: {certManagementPolicy: userProvidedOnly}}
  needs: *all
  origins:
    invented: percona-server-mongodb-users db-mongodb-keyfile db-mongodb-encryption-key
    neither: db-ssl db-ssl-internal
