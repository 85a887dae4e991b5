{{- if and .Values.gate.enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- range .Files.Get "files/policies.yaml" | splitList "\n---\n" | rest }}
{{- $object := fromYaml . }}
{{- $accounts := get $.Values.gate.operatorServiceAccounts (trimPrefix "certlatch-" $object.metadata.name) }}
{{- /* In these two conditions, the text in double quotes is the installation's to replace. */}}
{{- range $object.spec.matchConditions }}
  {{- if and (eq .name "by-the-operator") $accounts }}
    {{- $_ := set . "expression" (regexReplaceAllLiteral "\"[^\"]*\"" .expression (join "," $accounts | quote)) }}
  {{- else if eq .name "by-certlatch" }}
    {{- $_ := set . "expression" (replace ":certlatch-system:" (printf ":%s:" $.Release.Namespace) .expression) }}
  {{- end }}
{{- end }}
{{- if and $.Values.namespaces (not $.Values.gate.allNamespaces) $object.spec.matchResources }}
  {{- $listed := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" $.Values.namespaces }}
  {{- $_ := set $object.spec.matchResources.namespaceSelector "matchExpressions" (list $listed) }}
{{- end }}
{{- $part := $object.metadata.name | trimPrefix "certlatch-" | trimSuffix "-references" }}
{{- $chosen := or (not $.Values.gate.profiles) (has $part (list "secrets" "sharing")) (has $part $.Values.gate.profiles) }}
{{- /* An additional installation needs only the limit on its own ServiceAccount. */}}
{{- if or (eq $part "own-patches") (and $chosen (not $.Values.additional)) }}
  {{- $_ := set $object.metadata "name" (print $object.metadata.name (include "certlatch.suffix" $)) }}
  {{- if $object.spec.policyName }}
    {{- $_ := set $object.spec "policyName" $object.metadata.name }}
  {{- end }}
  {{- include "certlatch.object" (list $ $object) }}
{{- end }}
{{- end }}
{{- end }}
