{{- /* What an additional installation appends to the names of its cluster-scoped objects. */}}
{{- define "certlatch.suffix" }}
{{- if .Values.additional }}
  {{- if not .Values.namespaces }}{{ fail "additional is set, so namespaces must list those that no other installation has" }}{{ end }}
  {{- print "-" .Release.Namespace }}
{{- end }}
{{- end }}
