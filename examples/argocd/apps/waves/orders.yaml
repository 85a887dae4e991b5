# The Namespace and the Certificate in wave 0, the SecretSet in wave 1, and the database in wave 2.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/certlatch.git
    targetRevision: main
    path: examples/argocd/orders
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions:
    - SkipDryRunOnMissingResource=true
    retry:
      # About 50 minutes, which outlasts the 30-minute freeze of a first start.
      limit: 20
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
      refresh: true   # each retry takes the newest commit
