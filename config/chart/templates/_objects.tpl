{{- /* One document, with commonLabels. It takes the root and the object. */}}
{{- define "certlatch.object" }}
  {{- $object := last . }}
  {{- with (first .).Values.commonLabels }}
    {{- $_ := set $object.metadata "labels" (merge (dict) ($object.metadata.labels | default dict) .) }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}

{{- /* The same for YAML that may have several documents. */}}
{{- define "certlatch.objects" }}
  {{- range last . | splitList "\n---\n" | compact }}
    {{- include "certlatch.object" (list (first $) (fromYaml .)) }}
  {{- end }}
{{- end }}

{{- /*
The fields of a dictionary that are set, a line each. After an upgrade with --reuse-values, a value that
is newer than the release is absent, so no template may count on the defaults in values.yaml.
*/}}
{{- define "certlatch.fields" }}
  {{- range $field, $value := . }}
    {{- if or $value (kindIs "bool" $value) (kindIs "float64" $value) (kindIs "int64" $value) }}
{{ $field }}: {{ toJson $value }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Settings in YAML, with the user's values over them. */}}
{{- define "certlatch.overlay" }}
  {{- mergeOverwrite (first . | fromYaml) (last . | default dict) | toJson }}
{{- end }}
