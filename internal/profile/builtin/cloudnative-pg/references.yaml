samples:
- spec:
    enableSuperuserAccess: true
    plugins: [{name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: store}}]
  others: [{kind: ObjectStore, metadata: {name: store}}]
- spec:
    bootstrap: {recovery: {source: origin}}
    externalClusters: [{name: origin}]
excluded:
- fields: ["spec.monitoring.customQueriesSecret[].name"]
  reason: An instance that cannot read it logs that, and runs without those metrics.
- fields: ["spec.tablespaces[].owner.name"]
  reason: It is the name of a role in the database.
