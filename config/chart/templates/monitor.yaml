{{- /*
The scrape cannot verify the endpoint's self-signed certificate, so it presents a token that may read
metrics and nothing else, not that of Prometheus.
*/}}
{{- define "certlatch.monitor" }}
{{- $name := dict "app.kubernetes.io/name" "certlatch" }}
{{- $suffix := include "certlatch.suffix" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: certlatch-scraper
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $name }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: certlatch-scraper
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $name }}
  annotations:
    kubernetes.io/service-account.name: certlatch-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: certlatch-scraper{{ $suffix }}
  labels: {{ toJson $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: certlatch-metrics-reader{{ $suffix }}}
subjects:
- {kind: ServiceAccount, name: certlatch-scraper, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) $name (.Values.serviceMonitor.labels | default dict) | toJson }}
spec:
  selector:
    matchLabels: {{ toJson $name }}
  jobLabel: app.kubernetes.io/name
  endpoints:
  - port: metrics
    scheme: https
    honorLabels: true
    authorization:
      credentials: {name: certlatch-scraper, key: token}
    tlsConfig:
      insecureSkipVerify: true
    {{- include "certlatch.fields" (omit .Values.serviceMonitor "enabled" "labels") | indent 4 }}
{{- end }}
{{- if (.Values.serviceMonitor).enabled }}
{{- include "certlatch.objects" (list . (include "certlatch.monitor" .)) }}
{{- end }}
