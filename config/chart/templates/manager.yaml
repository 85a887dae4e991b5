apiVersion: v1
kind: ServiceAccount
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: certlatch
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: certlatch
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: certlatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: certlatch
    spec:
      serviceAccountName: certlatch
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: certlatch
      # No runAsUser or fsGroup, so that OpenShift can assign its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: certlatch
        {{- with .Values.image }}
        image: {{ print .repository (empty .digest | ternary (print ":" .tag) (print "@" .digest)) | quote }}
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
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        ports:
        - {name: metrics, containerPort: 8443}
        - {name: probes, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: certlatch-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: certlatch
spec:
  selector:
    app.kubernetes.io/name: certlatch
  ports:
  - {name: metrics, port: 8443, targetPort: metrics}
