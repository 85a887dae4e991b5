# The database, applied only once its Secrets are right.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: orders-database
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: certlatch}
  path: ./examples/flux/orders/database
  dependsOn:
  - name: orders-secrets
  prune: true
  wait: true
  timeout: 30s   # Flux takes no new commit while it waits; it waits again after retryInterval
  interval: 1h
  retryInterval: 30s
  # By itself Flux takes a Percona database for healthy as soon as it exists.
  healthCheckExprs:
  - apiVersion: psmdb.percona.com/v1
    kind: PerconaServerMongoDB
    # Reading status is an error until the operator has written one, so this asks managedFields.
    inProgress: has(metadata.managedFields) && !metadata.managedFields.exists(m, 'f:status' in m.?fieldsV1.orValue({}))
    # The operator reports the gate's refusal as an error, and a Secret that it misses before it meets the gate.
    failed: >-
      status.?state.orValue('') == 'error' &&
      !['certlatch: ', 'is required for unmanaged', 'update secret providers'].exists(wait,
      status.?message.orValue('').contains(wait))
    current: status.?state.orValue('') == 'ready'
