{{- define "certlatch.manager" }}
{{- $name := dict "app.kubernetes.io/name" "certlatch" }}
{{- $account := .Values.serviceAccount | default dict }}
{{- $service := .Values.service | default dict }}
{{- $annotations := .Values.podAnnotations | default dict }}
{{- $volumes := .Values.extraVolumes | default list }}
{{- $mounts := .Values.extraVolumeMounts | default list }}
{{- $profiles := (.Values.profiles | default dict).files }}
{{- if $profiles }}
  {{- /* The controller reads them when it starts. */}}
  {{- $annotations = merge (dict "certlatch.io/profiles" (toJson $profiles | sha256sum)) $annotations }}
  {{- $volumes = append $volumes (dict "name" "certlatch-profiles" "configMap" (dict "name" "certlatch-profiles")) }}
  {{- $mounts = append $mounts (dict "name" "certlatch-profiles" "mountPath" "/etc/certlatch/profiles" "readOnly" true) }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  {{- include "certlatch.fields" $account | indent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $name }}
  {{- include "certlatch.fields" (dict "annotations" .Values.deploymentAnnotations) | indent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  {{- include "certlatch.fields" (pick .Values "revisionHistoryLimit" "strategy") | indent 2 }}
  selector:
    matchLabels: {{ toJson $name }}
  template:
    metadata:
      labels: {{ merge (dict) $name (.Values.podLabels | default dict) (.Values.commonLabels | default dict) | toJson }}
      {{- include "certlatch.fields" (dict "annotations" $annotations) | indent 6 }}
    spec:
      serviceAccountName: certlatch
      {{- include "certlatch.fields" (pick .Values
        "affinity" "dnsConfig" "dnsPolicy" "enableServiceLinks" "hostAliases" "hostUsers" "imagePullSecrets"
        "nodeSelector" "priorityClassName" "runtimeClassName" "schedulerName" "tolerations") | indent 6 }}
      {{- include "certlatch.fields" (dict "initContainers" .Values.extraInitContainers "volumes" $volumes) | indent 6 }}
      topologySpreadConstraints:
      {{- $byNode := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
      {{- range .Values.topologySpreadConstraints | default (list $byNode) }}
      {{- /* With no selector, a constraint would count no pod. */}}
      - {{ set (deepCopy .) "labelSelector" (.labelSelector | default (dict "matchLabels" $name)) | toJson }}
      {{- end }}
      # No runAsUser or fsGroup, so that OpenShift can assign its own.
      securityContext: {{ include "certlatch.overlay" (list
        "{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}" .Values.podSecurityContext) }}
      containers:
      - name: certlatch
        {{- with .Values.image }}
        image: {{ print .repository (empty .digest | ternary (print ":" .tag) (print "@" .digest)) | quote }}
        {{- include "certlatch.fields" (dict "imagePullPolicy" .pullPolicy) | indent 8 }}
        {{- end }}
        args:
        - controller
        - --leader-elect
        - --leader-election-namespace=$(POD_NAMESPACE)
        - --metrics-bind-address=:8443
        {{- with .Values.namespaces }}
        - {{ join "," . | print "--namespaces=" | quote }}
        {{- end }}
        {{- $issuers := .Values.issuers | default dict }}
        - {{ $issuers.allowedURLs | default list | join "," | print "--allowed-issuer-urls=" | quote }}
        {{- /* After an upgrade with --reuse-values, the list is absent and not empty. */}}
        {{- if and (kindIs "slice" $issuers.allowedClusterIssuers) (not (has "*" $issuers.allowedClusterIssuers)) }}
        - {{ join "," $issuers.allowedClusterIssuers | print "--allowed-cluster-issuers=" | quote }}
        {{- end }}
        {{- if $profiles }}
        - --profile=/etc/certlatch/profiles
        {{- end }}
        {{- if .Values.shareWithoutPolicy }}
        - --share-without-policy
        {{- end }}
        {{- with .Values.logLevel }}
        - {{ print "--zap-log-level=" . | quote }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ toJson . }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        {{- range concat (.Values.env | default list) (.Values.extraEnv | default list) }}
        - {{ toJson . }}
        {{- end }}
        {{- include "certlatch.fields" (dict "envFrom" .Values.envFrom "volumeMounts" $mounts) | indent 8 }}
        ports:
        - {name: metrics, containerPort: 8443}
        - {name: probes, containerPort: 8081}
        livenessProbe: {{ include "certlatch.overlay" (list "httpGet: {path: /healthz, port: probes}" .Values.livenessProbe) }}
        readinessProbe: {{ include "certlatch.overlay" (list "httpGet: {path: /readyz, port: probes}" .Values.readinessProbe) }}
        resources: {{ toJson .Values.resources }}
        securityContext: {{ include "certlatch.overlay" (list
          "{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}"
          .Values.containerSecurityContext) }}
      {{- range .Values.extraContainers }}
      - {{ toJson . }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: certlatch-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) $name ($service.labels | default dict) | toJson }}
  {{- include "certlatch.fields" (pick $service "annotations") | indent 2 }}
spec:
  selector: {{ toJson $name }}
  ports:
  - {name: metrics, port: 8443, targetPort: metrics}
{{- end }}
{{- include "certlatch.objects" (list . (include "certlatch.manager" .)) }}
