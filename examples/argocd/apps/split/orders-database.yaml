# In a wave after orders-secrets. Argo CD retries a refused object only once the rest of its wave is
# healthy, and a held database never is. If this comes first by other means, the gate holds it.
# Leave out CreateNamespace=true, which would make the Namespace without the gate's label.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders-database
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/certlatch.git
    targetRevision: main
    path: examples/argocd/orders/database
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
