{{- $name := .Values.fullnameOverride }}
{{- if not .Values.auth.existingSecret }}
# Only an install or an upgrade can look up the last password. A render draws a new one.
{{- $last := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  redis-password: {{ get $last "redis-password" | default (randAlphaNum 10 | b64enc) }}
{{- end }}
{{- range $part, $values := dict "master" .Values.master "replicas" .Values.replica }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-{{ $part }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {app: {{ $name }}-{{ $part }}}
  template:
    metadata:
      labels: {{ merge (dict "app" (print $name "-" $part)) $values.podLabels | toJson }}
    spec:
      containers:
      - name: redis
        image: redis
        env:
        - {name: REDIS_PASSWORD_FILE, value: /passwords/redis-password}
        {{- if eq $part "replicas" }}
        - {name: REDIS_MASTER_HOST, value: {{ $name }}-master-0.{{ $name }}}
        - {name: REDIS_MASTER_PASSWORD_FILE, value: /passwords/redis-password}
        {{- end }}
        volumeMounts:
        - {name: passwords, mountPath: /passwords/}
        - {name: redis-data, mountPath: /data}
      volumes:
      - name: passwords
        secret:
          secretName: {{ $.Values.auth.existingSecret | default $name }}
          items: [{key: redis-password, path: redis-password}]
  volumeClaimTemplates:
  - metadata: {name: redis-data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
