samples: [{spec: {}}]
excluded:
- fields: [spec.backups.pgbackrest.repoHost.sshSecret]
  reason: The operator no longer reads it.
- fields: [spec.databaseInitSQL, "spec.instrumentation.metrics.customQueries.add[].queries"]
  reason: It is a ConfigMap.
