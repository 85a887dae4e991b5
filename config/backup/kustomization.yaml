# Optional: exports every store each hour. It needs the ConfigMap certlatch-backup, whose key
# recipients.txt has your age public keys. See docs/guides/backup.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: certlatch-system
labels:
- pairs:
    app.kubernetes.io/name: certlatch-backup
  includeTemplates: true
resources:
- access.yaml
- claim.yaml
- cronjob.yaml
