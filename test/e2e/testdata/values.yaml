# Every value of the chart that shapes its objects, as a platform team might set it.
image: {repository: registry.example.com/certlatch, tag: v1, pullPolicy: Always}
logLevel: debug
extraArgs: [--zap-encoder=console]
env: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}]
extraEnv: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]
envFrom: [{configMapRef: {name: settings}}]
podSecurityContext: {runAsUser: 1234}
containerSecurityContext: {readOnlyRootFilesystem: false}
livenessProbe: {failureThreshold: 9}
readinessProbe: {periodSeconds: 3}
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /tmp}]
extraContainers: [{name: agent, image: registry.example.com/agent:v1}]
extraInitContainers: [{name: setup, image: registry.example.com/agent:v1}]
strategy: {type: Recreate}
revisionHistoryLimit: 0
podDisruptionBudget: {enabled: true, minAvailable: 50%}
nodeSelector: {pool: system}
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/name: certlatch}}}
tolerations: [{key: system, operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: system-cluster-critical
runtimeClassName: sandboxed
schedulerName: packing
dnsPolicy: Default
dnsConfig: {searches: [example.com]}
hostAliases: [{ip: 192.0.2.1, hostnames: [vault.example.com]}]
hostUsers: true
enableServiceLinks: false
commonLabels: {team: platform}
deploymentAnnotations: {owner: "yes"}
podLabels: {tier: "1"}
podAnnotations: {note: "a\n---\nb: {{ c }}"}
serviceAccount: {labels: {audit: "true"}, annotations: {role: certlatch}}
service: {labels: {scrape: "true"}, annotations: {port: "8443"}}
networkPolicy: {enabled: true}
extraObjects:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {TZ: UTC}}
