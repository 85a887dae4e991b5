{{- /* What an additional installation appends to the names of its cluster-scoped objects. */}}
{{- define "certlatch.suffix" }}
{{- if .Values.additional }}
  {{- if not .Values.namespaces }}{{ fail "additional is set, so namespaces must list those that no other installation has" }}{{ end }}
  {{- print "-" .Release.Namespace }}
{{- end }}
{{- end }}

{{- /*
The listed namespaces, less those that are known not to exist: a Role for one would fail the whole
release. A parent chart may be about to make them, and helm template sees no cluster.
*/}}
{{- define "certlatch.presentNamespaces" }}
  {{- $present := list }}
  {{- $known := and .Values.namespaces .Chart.IsRoot (lookup "v1" "Namespace" "" "kube-system") }}
  {{- range .Values.namespaces }}
    {{- if or (not $known) (eq . $.Release.Namespace) (lookup "v1" "Namespace" "" .) }}
      {{- $present = append $present . }}
    {{- end }}
  {{- end }}
  {{- toJson $present }}
{{- end }}
