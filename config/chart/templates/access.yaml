{{- $suffix := include "certlatch.suffix" . }}
{{- range .Files.Get "files/access.yaml" | replace "certlatch-system" (quote .Release.Namespace) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if hasPrefix "Cluster" $object.kind }}
  {{- range list $object.metadata $object.roleRef | compact }}
    {{- $_ := set . "name" (print .name $suffix) }}
  {{- end }}
{{- end }}
{{- if eq (toString ($.Values.rbac).aggregateClusterRoles) "false" }}
  {{- $_ := unset $object.metadata "labels" }}
{{- end }}
{{- include "certlatch.object" (list $ $object) }}
{{- end }}
