samples:
- spec:
    haproxy: {enabled: true}
    proxysql: {enabled: true}
    logcollector: {enabled: true}
    users: [{name: ann}]
    backup: {schedule: [{storageName: any}]}
excluded:
- fields: ["spec.{pxc,haproxy,proxysql}.{sslSecretName,sslInternalSecretName,vaultSecretName}"]
  reason: The operator overwrites these with the fields of the same names in spec, or never reads them.
