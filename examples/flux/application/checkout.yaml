# It is ready once the application's pods are, which is after the database's set has shared its Secrets.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: checkout
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: certlatch}
  path: ./examples/flux/checkout
  dependsOn:
  - name: certlatch
  prune: true
  wait: true
  timeout: 30s
  interval: 1h
  retryInterval: 30s
