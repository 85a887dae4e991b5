- name: the example
  file: examples/cassandra/database.yaml
  needs: orders-superuser orders-management-client orders-management-server
- name: a cluster's name is sanitised
  spec: {clusterName: My_Cluster 2}
  needs: my-cluster-superuser
  leaves: [db-keystore]
  origins: {invented: my-cluster-superuser}
- name: users and a configuration
  spec: {superuserSecretName: a, users: [{secretName: b}], configSecret: c}
  needs: a b c/config!
  origins: {named: a b c}
- name: the operator's copy of a configuration has either name of the datacenter
  spec: {clusterName: shop, datacenterName: DC_East, configSecret: c}
  needs: shop-superuser c/config!
  owns: [shop-db-config, shop-dc-east-config]
- name: the management API
  spec: {superuserSecretName: a, managementApiAuth: {manual: {clientSecretName: b, serverSecretName: c}}}
  needs: a b c
- name: what the pods mount and read
  spec:
    superuserSecretName: a
    storageConfig: {additionalVolumes: [{volumeSource: {secret: {secretName: b}}}]}
    podTemplateSpec: {spec: {containers: [{env: [{valueFrom: {secretKeyRef: {name: c, key: k}}}]}]}}
  needs: a b! c/k!
- name: the operator's own keystore
  spec: {config: {cassandra-yaml: {server_encryption_options: {keystore: /etc/encryption/node-keystore.jks}}}}
  needs: db-superuser
  owns: [db-keystore, db-ca-keystore]
- name: up
  status: {conditions: [{type: Initialized, status: "True"}]}
  needs: db-superuser
  ready: true
