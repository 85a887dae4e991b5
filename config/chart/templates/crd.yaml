{{- /* A template, not a file in crds/, so that an upgrade updates it. An uninstall keeps it, and so the SecretSets. */}}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- if not .Values.additional }}
{{- include "certlatch.object" (list . $crd) }}
{{- end }}
