- name: the example
  file: examples/k8ssandra/database.yaml
  needs: orders-superuser orders-internode orders-reaper orders-reaper-ui
- name: Reaper and Medusa
  spec: {cassandra: {clusterName: Shop}, reaper: {}, medusa: {}}
  needs: shop-superuser shop-reaper shop-reaper-ui shop-medusa
- name: Reaper with no login to its pages
  spec: {reaper: {uiUserSecretRef: {name: ""}}}
  needs: db-superuser db-reaper
- name: no authentication
  spec: {auth: false, reaper: {}}
  needs: db-superuser
- name: a shared Reaper
  spec: {reaper: {reaperRef: {name: shared}}}
  needs: db-superuser
- name: a shared Reaper with TLS
  spec: {reaper: {reaperRef: {name: shared}, encryption: {serverCertName: a, clientCertName: b}}}
  needs: db-superuser a b
- name: stores that nothing uses
  spec:
    cassandra:
      datacenters: [{metadata: {name: a}}]
      serverEncryptionStores: &stores {keystoreSecretRef: {name: s}, truststoreSecretRef: {name: s}}
  needs: db-superuser
- name: one datacenter encrypts
  spec:
    cassandra:
      datacenters:
      - {}
      - config: &internode {cassandraYaml: {server_encryption_options: {internode_encryption: all}}}
      serverEncryptionStores: *stores
  needs: db-superuser s
- name: an external provider of secrets
  spec:
    secretsProvider: external
    cassandra: {datacenters: [{metadata: {name: a}}], config: *internode, serverEncryptionStores: *stores}
- name: Medusa's storage
  spec: {cassandra: {datacenters: [{metadata: {name: a}}]}, medusa: {storageProperties: {storageSecretRef: {name: s3}}}}
  needs: db-superuser db-medusa s3!
- name: Medusa's storage in another cluster
  spec: {cassandra: {datacenters: [{k8sContext: east}]}, medusa: {storageProperties: {storageSecretRef: {name: s3}}}}
  needs: db-superuser db-medusa
- name: up
  status: {conditions: [{type: CassandraInitialized, status: "True"}]}
  needs: db-superuser
  ready: true
  started: true
