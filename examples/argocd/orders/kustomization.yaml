apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- secrets
- database
patches:
# After what it waits for, which is in the default wave, 0. Argo CD retries a refused object only once
# the rest of its wave is healthy, so a SecretSet beside a refused Certificate would wait for ever.
- patch: |
    apiVersion: certlatch.io/v1alpha1
    kind: SecretSet
    metadata:
      name: orders
      namespace: shop
      annotations:
        argocd.argoproj.io/sync-wave: "1"
