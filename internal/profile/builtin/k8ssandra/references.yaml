samples:
- spec:
    reaper: {}
    medusa: {medusaConfigurationRef: {name: shared}}
    cassandra:
      datacenters: [{metadata: {name: here}}, {metadata: {name: there}, k8sContext: east}]
  others:
  - {kind: MedusaConfiguration, metadata: {name: shared}}
  - {kind: ClientConfig, metadata: {name: east}, spec: {kubeConfigSecret: {name: access}}}
- spec:
    cassandra:
      datacenters: [{metadata: {name: here}}]
      config:
        cassandraYaml: {server_encryption_options: {internode_encryption: all}, client_encryption_options: {enabled: true}}
      serverEncryptionStores: &stores {keystoreSecretRef: {name: a}, truststoreSecretRef: {name: b}}
      clientEncryptionStores: *stores
      managementApiAuth: &manual {manual: {clientSecretName: c, serverSecretName: d}}
- spec: {cassandra: {datacenters: [{managementApiAuth: *manual}]}}
excluded:
- fields:
  - spec.{medusa,reaper,stargate}.containerImage.pullSecretRef
  - spec.reaper.initContainerImage.pullSecretRef
  - spec.cassandra.datacenters[].stargate{,.racks[]}.containerImage.pullSecretRef
  reason: A pod starts without a pull secret that is missing. The role pullSecret is for those who want to wait.
- fields:
  - spec.cassandra{,.datacenters[]}.jmxInitContainerImage.pullSecretRef
  - spec.reaper.jmxUserSecretRef
  - spec.medusa.clientEncryptionStores.keystorePasswordSecretRef
  reason: The operator never reads it.
- fields: [spec.medusa.serviceProperties.encryption.clientSecretName]
  reason: No pod mounts it. The operator reads it only to call a Medusa that already runs, as for a backup.
