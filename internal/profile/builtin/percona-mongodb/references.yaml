samples:
- spec:
    replsets:
    - &everyKindOfMember {arbiter: {enabled: true}, nonvoting: {enabled: true}, hidden: {enabled: true}}
    sharding: {enabled: true, configsvrReplSet: *everyKindOfMember}
    backup: {enabled: true, storages: {oss: {oss: {serverSideEncryption: {encryptionAlgorithm: AES256}}}}}
    logcollector: {enabled: true}
    vault: {endpointURL: "https://vault"}
- spec: {}
excluded:
- fields: [spec.logcollector.logrotate.extraConfig.name]
  reason: It is the name of a ConfigMap.
