{{- define "certlatch.disruption" }}
{{- $limit := dict }}
{{- range $field, $value := pick .Values.podDisruptionBudget "minAvailable" "maxUnavailable" }}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $limit $field $value }}{{ end }}
{{- end }}
{{- if gt (len $limit) 1 }}{{ fail "podDisruptionBudget has both minAvailable and maxUnavailable; remove one" }}{{ end -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: certlatch
spec:
  {{- include "certlatch.fields" ($limit | default (dict "maxUnavailable" (int64 1))) | indent 2 }}
  unhealthyPodEvictionPolicy: {{ .Values.podDisruptionBudget.unhealthyPodEvictionPolicy | default "AlwaysAllow" }}
  selector:
    matchLabels:
      app.kubernetes.io/name: certlatch
{{- end }}
{{- if (.Values.podDisruptionBudget).enabled }}
{{- include "certlatch.objects" (list . (include "certlatch.disruption" .)) }}
{{- end }}
