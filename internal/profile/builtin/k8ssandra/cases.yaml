- name: the example
  file: examples/k8ssandra/database.yaml
  needs: orders-superuser orders-reaper orders-reaper-ui orders-internode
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
- name: a shared Reaper in another namespace, where the operator looks for its certificates
  spec: {reaper: {reaperRef: {name: shared, namespace: far}, encryption: {serverCertName: a, clientCertName: b}}}
  needs: db-superuser
- name: what Reaper's pod mounts and reads
  spec:
    auth: false
    cassandra: {datacenters: [{metadata: {name: a}}]}
    reaper: &reaper
      httpManagement: {keystores: {name: k}}
      additionalEnvVars:
      - valueFrom: {secretKeyRef: {name: e, key: token}}
      - valueFrom: {secretKeyRef: {name: unused, key: token, optional: true}}
  needs: db-superuser k! e/token!
- name: a single Reaper in another cluster
  spec:
    auth: false
    cassandra: {datacenters: [{stopped: true}, {k8sContext: east}, {metadata: {name: a}}]}
    reaper: {<<: *reaper, deploymentMode: SINGLE}
  needs: db-superuser
- name: Reaper over JMX
  spec: {auth: false, cassandra: {datacenters: [{}]}, reaper: {httpManagement: {enabled: false, keystores: {name: k}}}}
  needs: db-superuser
- name: stores that only Reaper uses
  spec:
    auth: false
    reaper: {}
    cassandra: {datacenters: [{}], clientEncryptionStores: {keystoreSecretRef: {name: k}, truststoreSecretRef: {name: t}}}
  needs: db-superuser k! t!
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
  origins: {invented: db-superuser, named: s}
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
- name: Medusa's storage through a MedusaConfiguration
  spec: &configured {cassandra: {datacenters: [{}]}, medusa: {medusaConfigurationRef: {name: shared}}}
  others: &shared
  - {kind: MedusaConfiguration, metadata: {name: shared}, spec: {storageProperties: {storageSecretRef: {name: s3}}}}
  needs: db-superuser db-medusa s3!
- name: a MedusaConfiguration that has not arrived
  spec: *configured
  needs: db-superuser db-medusa
  awaits: [MedusaConfiguration shared]
- name: storage of its own beside a MedusaConfiguration
  spec:
    cassandra: {datacenters: [{}]}
    medusa: {medusaConfigurationRef: {name: shared}, storageProperties: {storageSecretRef: {name: own}}}
  others: *shared
  needs: db-superuser db-medusa own!
- name: Medusa's certificates
  spec:
    cassandra: {datacenters: [{}]}
    medusa:
      serviceProperties: {encryption: {serverSecretName: grpc, clientSecretName: unused}}
      clientEncryptionStores: &pem
        keystoreSecretRef: {name: a, key: ca.crt}
        keystorePasswordSecretRef: {name: unused}
        truststoreSecretRef: {name: b, key: tls.crt}
        truststorePasswordSecretRef: {name: b, key: tls.key}
  needs: db-superuser db-medusa a/ca.crt! b/tls.crt! b/tls.key! grpc!
- name: Medusa's older field comes first
  spec: {cassandra: {datacenters: [{}]}, medusa: {certificatesSecretRef: {name: old}, clientEncryptionStores: *pem}}
  needs: db-superuser db-medusa old!
- name: Medusa's older field with an external provider of secrets
  spec:
    secretsProvider: external
    medusa: {certificatesSecretRef: {name: unused}}
    cassandra:
      datacenters: [{config: {cassandraYaml: {client_encryption_options: {enabled: true}}}}]
      clientEncryptionStores: *stores
- name: a datacenter's volumes and variables replace the cluster's of the same name
  spec:
    cassandra:
      extraVolumes:
        volumes: [{name: v, secret: {secretName: unused}}, {name: w, secret: {secretName: a}}]
        pvcs: [{name: x, volumeSource: {secret: {secretName: b}}}]
      containers:
      - name: cassandra
        env:
        - {name: A, valueFrom: {secretKeyRef: {name: unused, key: k}}}
        - {name: B, valueFrom: {secretKeyRef: {name: c, key: k}}}
        envFrom: [{secretRef: {name: unused}}]
      datacenters:
      - &own
        extraVolumes: {volumes: [{name: v, secret: {secretName: d}}]}
        storageConfig: {additionalVolumes: [{name: z, volumeSource: {secret: {secretName: e}}}]}
        containers: [{name: cassandra, env: [{name: A, value: plain}], envFrom: [{secretRef: {name: f}}]}]
        initContainers: [{name: first, envFrom: [{secretRef: {name: g}}]}]
      - *own
      - {k8sContext: east, initContainers: [{name: first, envFrom: [{secretRef: {name: unused}}]}]}
  needs: db-superuser d! a! b! e! g! c/k! f!
- name: every datacenter has its own certificates for the management API
  spec:
    cassandra:
      managementApiAuth: {manual: {clientSecretName: unused, serverSecretName: unused}}
      datacenters: [{managementApiAuth: {manual: {clientSecretName: a, serverSecretName: b}}}]
  needs: db-superuser a b
  origins: {invented: db-superuser, named: a b}
- name: up
  status: {conditions: [{type: CassandraInitialized, status: "True"}]}
  needs: db-superuser
  ready: true
  started: true
- name: users under other names, and Reaper's certificates
  spec:
    cassandra: {superuserSecretRef: {name: a}, datacenters: [{}]}
    reaper: {uiUserSecretRef: {name: b}, encryption: {serverCertName: c, clientCertName: d}}
  needs: a db-reaper b c d
  origins: {invented: db-reaper, namedAndInvented: a b, named: c d}
