{{- $name := .Values.fullnameOverride }}
{{- if not .Values.auth.existingSecret }}
# Only an install or an upgrade can look up the last passwords. A render draws new ones.
{{- $last := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  {{- range list "postgres-password" "password" }}
  {{ . }}: {{ get $last . | default (randAlphaNum 10 | b64enc) }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {{ merge (dict "app" $name) .Values.primary.podLabels | toJson }}
    spec:
      containers:
      - name: postgresql
        image: postgresql
        env:
        - {name: POSTGRES_USER, value: {{ .Values.auth.username }}}
        - {name: POSTGRES_PASSWORD_FILE, value: /passwords/password}
        - {name: POSTGRES_POSTGRES_PASSWORD_FILE, value: /passwords/postgres-password}
        volumeMounts:
        - {name: passwords, mountPath: /passwords/}
        - {name: data, mountPath: /data}
      volumes:
      - name: passwords
        secret: {secretName: {{ .Values.auth.existingSecret | default $name }}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
