{{- define "certlatch.roles" }}
{{- $rules := concat (.Files.Get "files/role.yaml" | fromYaml).rules ((.Values.profiles | default dict).rules | default list) }}
{{- $clusterRules := $rules }}
{{- if .Values.namespaces }}
  {{- /* Only what is cluster-scoped stays in the ClusterRole, and only listed Namespaces may be patched. */}}
  {{- $clusterGroups := list "admissionregistration.k8s.io" "apiextensions.k8s.io" "authentication.k8s.io" "authorization.k8s.io" }}
  {{- $clusterRules = list
    (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "list" "watch"))
    (dict "apiGroups" (list "") "resources" (list "persistentvolumes") "verbs" (list "list"))
    (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "patch") "resourceNames" .Values.namespaces) }}
  {{- $localRules := list }}
  {{- range $rules }}
    {{- if has (first .apiGroups) $clusterGroups }}
      {{- $clusterRules = append $clusterRules . }}
    {{- else if without .resources "namespaces" }}
      {{- $localRules = append $localRules (set (deepCopy .) "resources" (without .resources "namespaces")) }}
    {{- end }}
  {{- end }}
  {{- range include "certlatch.presentNamespaces" . | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: certlatch
  namespace: {{ quote . }}
rules: {{ toJson $localRules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: certlatch
  namespace: {{ quote . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: certlatch}
subjects:
- {kind: ServiceAccount, name: certlatch, namespace: {{ quote $.Release.Namespace }}}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch{{ include "certlatch.suffix" . }}
rules: {{ toJson $clusterRules }}
{{- end }}
{{- include "certlatch.objects" (list . (include "certlatch.roles" .)) }}
