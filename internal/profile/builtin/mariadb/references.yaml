samples:
- spec:
    metrics: {enabled: true}
    tls: {enabled: true}
    galera: {enabled: true, agent: {basicAuth: {enabled: true}}}
    multiCluster: {enabled: true}
    pointInTimeRecoveryRef: {name: archive}
    bootstrapFrom: {backupRef: {name: old}}
  others: [{kind: PointInTimeRecovery, metadata: {name: archive}}, {kind: Backup, metadata: {name: old}}]
- spec:
    replication: {enabled: true, agent: {basicAuth: {enabled: true}}}
excluded:
- fields: ["spec.{connection,primaryConnection,secondaryConnection}"]
  reason: The operator writes this Secret, from the user's password.
- fields: ["spec{,.bootstrapFrom}.pointInTimeRecoveryRef"]
  reason: It names a PointInTimeRecovery, whose Secrets are covered.
- fields: [spec.bootstrapFrom.volumeSnapshotRef, "spec.tls.{server,client}CertIssuerRef"]
  reason: They name a VolumeSnapshot and issuers of cert-manager.
- fields: [spec.replication.replica.bootstrapFrom.physicalBackupTemplateRef]
  reason: It names a PhysicalBackup, which is first used when a running database gains or repairs a replica.
- kind: PointInTimeRecovery
  fields: [spec.physicalBackupRef]
  reason: It names a PhysicalBackup. For a restore, the operator copies its Secrets into spec.bootstrapFrom.
