{{- if and .Values.profiles (ne (toString .Values.profiles.release) (.Files.Get "files/policies.yaml" | sha256sum)) }}
  {{- fail "profiles: these values are not from this release; write them with its certlatch manifests --profile FILE --output values" }}
{{- end }}
{{- with (.Values.profiles | default dict).files }}
{{- $metadata := dict "name" "certlatch-profiles" "namespace" $.Release.Namespace }}
{{- include "certlatch.object" (list $ (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" $metadata "data" .)) }}
{{- end }}
