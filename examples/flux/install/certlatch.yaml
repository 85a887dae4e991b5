# certlatch has a Kustomization to itself, because its CRD and the gate must precede any database.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: certlatch
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: certlatch}
  path: ./config/default
  prune: true
  wait: true
  timeout: 30s   # Flux takes no new commit while it waits; it waits again after retryInterval
  interval: 1h
  retryInterval: 30s
  images:
  - name: registry.invalid/certlatch
    newName: registry.example.com/platform/certlatch
    newTag: your-tag
