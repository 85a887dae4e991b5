# Optional, and needs the Prometheus Operator's CRDs. See docs/reference/metrics.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: certlatch-system
labels:
- pairs:
    app.kubernetes.io/name: certlatch
resources:
- scraper.yaml
- servicemonitor.yaml
- prometheusrule.yaml
configMapGenerator:
- name: certlatch-dashboard
  files: [certlatch.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    # Grafana's sidecar loads the ConfigMaps that have this label.
    labels: {grafana_dashboard: "1"}
