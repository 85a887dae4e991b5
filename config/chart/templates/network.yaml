{{- define "certlatch.network" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: certlatch
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: certlatch
  policyTypes: [Ingress, Egress]
  ingress: {{ .Values.networkPolicy.ingress | default (fromYamlArray "[{ports: [{port: metrics}]}]") | toJson }}
  egress: {{ .Values.networkPolicy.egress | default (list dict) | toJson }}
{{- end }}
{{- if (.Values.networkPolicy).enabled }}
{{- include "certlatch.objects" (list . (include "certlatch.network" .)) }}
{{- end }}
