fullnameOverride: cache
auth:
  existingSecret: cache-password
master:
  podLabels:
    certlatch.io/set: cache
replica:
  replicaCount: 1
  podLabels:
    certlatch.io/set: cache
