{{- range .Values.extraObjects }}
{{- include "certlatch.object" (list $ (deepCopy .)) }}
{{- end }}
