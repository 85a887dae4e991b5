{{- if and .Values.gate.enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- /* The generated file has placeholders. The schema lets only names take their place. */}}
{{- $added := .Values.profiles | default dict }}
{{- $policies := $added.policies | default (.Files.Get "files/policies.yaml") | replace "<namespace>" .Release.Namespace }}
{{- $operators := $added.accounts | default (.Files.Get "files/accounts.yaml" | fromYaml) }}
{{- range concat (.Values.gate.profiles | default list | compact) (.Values.gate.operatorServiceAccounts | default dict | keys) }}
  {{- if not (or (hasKey $operators .) (and (eq . "statefulset") (not (hasKey $.Values.gate.operatorServiceAccounts .)))) }}
    {{- fail (printf "gate.profiles or gate.operatorServiceAccounts: %q is not the profile of an operator; use one of %s" . (keys $operators | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}
{{- range $profile, $usual := $operators }}
  {{- $accounts := get $.Values.gate.operatorServiceAccounts $profile | default $usual }}
  {{- $policies = replace (printf "<accounts:%s>" $profile) (join "," $accounts) $policies }}
{{- end }}
{{- range splitList "\n---\n" $policies | rest }}
{{- $object := fromYaml . }}
{{- range $object.spec.variables }}
  {{- if and (eq .name "profiles") $.Values.gate.profiles }}
    {{- $_ := set . "expression" (toJson $.Values.gate.profiles) }}
  {{- end }}
{{- end }}
{{- if and $.Values.namespaces (not $.Values.gate.allNamespaces) $object.spec.matchResources }}
  {{- $selector := $object.spec.matchResources.namespaceSelector }}
  {{- $listed := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" $.Values.namespaces }}
  {{- $_ := set $selector "matchExpressions" (append ($selector.matchExpressions | default list) $listed) }}
{{- end }}
{{- $part := $object.spec.policyName | default $object.metadata.name | trimPrefix "certlatch-" | trimPrefix "owned-" | trimSuffix "-references" }}
{{- $chosen := or (not $.Values.gate.profiles) (has $part (list "operators" "secrets" "owned" "sharing")) (has $part $.Values.gate.profiles) }}
{{- /* An additional installation needs only the limit on its own ServiceAccount. */}}
{{- if or (eq $part "own-patches") (and $chosen (not $.Values.additional)) }}
  {{- $_ := set $object.metadata "name" (print $object.metadata.name (include "certlatch.suffix" $)) }}
  {{- if $object.spec.policyName }}
    {{- $_ := set $object.spec "policyName" (print $object.spec.policyName (include "certlatch.suffix" $)) }}
  {{- end }}
  {{- include "certlatch.object" (list $ $object) }}
{{- end }}
{{- end }}
{{- end }}
