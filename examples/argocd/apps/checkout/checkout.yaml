# In the last wave, because it is not healthy until the database's set has its Secrets.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: checkout
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/certlatch.git
    targetRevision: main
    path: examples/argocd/checkout
  destination:
    server: https://kubernetes.default.svc
    namespace: checkout
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions:
    - SkipDryRunOnMissingResource=true
    retry:
      limit: 20
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
      refresh: true
