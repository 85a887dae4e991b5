# The Namespace, the Certificate and the SecretSet. It is ready once the SecretSet is.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: orders-secrets
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: certlatch}
  path: ./examples/flux/orders/secrets
  dependsOn:
  - name: certlatch
  prune: true
  wait: true
  timeout: 30s   # Flux takes no new commit while it waits; it waits again after retryInterval
  interval: 1h
  retryInterval: 30s
