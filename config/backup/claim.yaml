apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: certlatch-backup
  # Pruning the job must not delete its exports.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
