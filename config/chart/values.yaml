image:
  # No image is published. This name resolves nowhere; point it at your own build, fully qualified.
  repository: registry.invalid/certlatch
  tag: unset
  # If set, as sha256:..., it is used in place of the tag.
  digest: ""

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
  # The only profiles to gate, such as [percona-mongodb, statefulset]. Empty means all. Each that is
  # left out makes writes of Secrets in a gated namespace a little faster.
  profiles: []
  # Replaces the usual names of an operator's ServiceAccount, by profile. For example:
  #   percona-mongodb: [mongo-psmdb-operator]
  operatorServiceAccounts: {}

# What sets may name in spec.issuer. "*" allows everything, and an empty list nothing.
issuers:
  # step-ca and Vault servers, such as https://vault.example.com:8200. With "*", any author of a
  # set can probe the network from the controller.
  allowedURLs: []
  # Anything of cert-manager but an Issuer in the set's own namespace. Each is the name of a
  # ClusterIssuer, KIND.GROUP/NAME or KIND.GROUP/*.
  allowedClusterIssuers: ["*"]

replicas: 2

resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 512Mi}

nodeSelector: {}
tolerations: []
priorityClassName: ""
