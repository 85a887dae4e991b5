image:
  # No image is published. This name resolves nowhere; point it at your own build, fully qualified.
  repository: registry.invalid/certlatch
  tag: unset
  # If set, as sha256:..., it is used in place of the tag.
  digest: ""
  pullPolicy: ""

# Each is {name: SECRET}.
imagePullSecrets: []

# The only namespaces to look after. Empty means all. With a list, certlatch can read no Secret
# elsewhere, and the gate applies nowhere else. One that does not exist yet gets its Role from the
# next upgrade after it does.
namespaces: []

# Set for each installation after the first, which needs a release namespace and namespaces of its
# own. It uses the CRD and the gate of the first.
additional: false

gate:
  # The admission policies. They are always left out before Kubernetes 1.30.
  enabled: true
  # Apply them beyond the list of namespaces, for the sake of additional installations.
  allNamespaces: false
  # The only profiles to gate, such as [percona-mongodb, statefulset]. Empty means all.
  profiles: []
  # Replaces the usual names of an operator's ServiceAccount, by profile. For example:
  #   percona-mongodb: [mongo-psmdb-operator]
  operatorServiceAccounts: {}

# Profiles of your own, for further kinds of database. Do not write this by hand: pass the file that
# certlatch manifests --profile FILE --output values prints.
profiles: {}

# Act on shareWith and metadata where the policies are not installed. Whoever may write a SecretSet
# can then get at every Secret of its namespace.
shareWithoutPolicy: false

# What sets may name in spec.issuer. "*" allows everything, and an empty list nothing.
issuers:
  # step-ca and Vault servers, such as https://vault.example.com:8200. With "*", any author of a
  # set can probe the network from the controller.
  allowedURLs: []
  # Anything of cert-manager but an Issuer in the set's own namespace. Each is the name of a
  # ClusterIssuer, KIND.GROUP/NAME or KIND.GROUP/*.
  allowedClusterIssuers: ["*"]

rbac:
  # Adds certlatch-view to the role view, and certlatch-edit to edit and admin. Turn it off if your
  # edit may not read Secrets. The two ClusterRoles remain, for you to bind.
  aggregateClusterRoles: true

# The controller.

# info, debug or error. Empty means info.
logLevel: ""
# More flags of certlatch controller, such as [--zap-encoder=console].
extraArgs: []
# Variables, as in a container. With HTTPS_PROXY, put the API server's address in NO_PROXY.
env: []
# More of the same, under the name that other charts use.
extraEnv: []
envFrom: []

resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 512Mi}

# Each of these four is merged over the chart's own settings, which meet the restricted Pod Security level.
podSecurityContext: {}
containerSecurityContext: {}
livenessProbe: {}
readinessProbe: {}

extraVolumes: []
extraVolumeMounts: []
extraContainers: []
extraInitContainers: []

# The Deployment. One replica does all the work, and the others stand by.

replicas: 2
strategy: {}
revisionHistoryLimit: null

podDisruptionBudget:
  enabled: false
  # Set at most one. With neither, one pod may be unavailable, which never blocks a drain.
  minAvailable: null
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow

# The pods. These have the meaning that they have in a pod's spec.

nodeSelector: {}
affinity: {}
tolerations: []
# Empty prefers different nodes. A constraint with no labelSelector gets that of these pods.
topologySpreadConstraints: []
priorityClassName: ""
runtimeClassName: ""
schedulerName: ""
dnsPolicy: ""
dnsConfig: {}
hostAliases: []
hostUsers: null
enableServiceLinks: null

# Labels and annotations. commonLabels go on every object and on the pods.

commonLabels: {}
deploymentAnnotations: {}
podLabels: {}
podAnnotations: {}
# Its name is always certlatch, by which an admission policy limits what it may patch.
serviceAccount:
  labels: {}
  annotations: {}
# That of the metrics.
service:
  labels: {}
  annotations: {}

# Further objects.

networkPolicy:
  enabled: false
  # Empty allows the metrics port from anywhere. Nothing else ever calls the pods.
  ingress: []
  # Empty allows everything. The pods need the API server, DNS and your issuers.
  egress: []

# For the Prometheus Operator, with an account whose token may only read the metrics.
serviceMonitor:
  enabled: false
  # Those by which your Prometheus selects ServiceMonitors.
  labels: {}
  interval: ""
  scrapeTimeout: ""
  relabelings: []
  metricRelabelings: []

# Manifests to install with the release. They are not templates.
extraObjects: []
