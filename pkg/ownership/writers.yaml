# The tools that write Secrets. Each row follows that project's source or CRD. table.go says what each field
# means, and fields.go how to write a path or a condition. After a change, run make generate.

# Issuers

- tool: cert-manager
  marks: [cert-manager.io/certificate-name]
  kinds:
  - kind: Certificate
    group: cert-manager.io
    resource: certificates
    strict: true
    writes:
    - each: spec
      name: secretName
      type: (kubernetes.io/tls)
      annotations: secretTemplate.annotations
      keys:
      - (tls.crt,tls.key,ca.crt)
      - (keystore.jks,truststore.jks) if keystores.jks
      - (keystore.p12,truststore.p12) if keystores.pkcs12
      - (key.der) if additionalOutputFormats[].type=DER
      - (tls-combined.pem) if additionalOutputFormats[].type=CombinedPEM

- tool: trust-manager
  marks: [trust.cert-manager.io/bundle, trust-manager.io/bundle]
  kinds:
  - kind: Bundle
    group: trust.cert-manager.io
    resource: bundles
    clusterWide: true
    bulk: spec.sources
    writes:
    - each: spec.target
      name: /metadata.name if secret
      into: [{selectors: namespaceSelector}]
      mode: (share)
      keys: [secret.key, additionalFormats.jks.key, additionalFormats.pkcs12.key]

- tool: OpenShift's service CA
  marks: [service.beta.openshift.io/originating-service-name]

# Secret stores

- tool: External Secrets
  marks: [reconcile.external-secrets.io/managed, reconcile.external-secrets.io/data-hash]
  kinds:
  - kind: ExternalSecret
    group: external-secrets.io
    resource: externalsecrets
    strict: true
    writes:
    - &externalSecret
      each: spec
      name: [target.name, /spec.externalSecretName, /metadata.name]
      unless:
      - target.manifest.kind if target.manifest.kind!=Secret
      - target.manifest.kind if target.manifest.apiVersion!=v1
      mode:
      - (none) if target.creationPolicy=None
      - (merge) if target.creationPolicy=Merge
      - (share) if target.creationPolicy=CreateOrMerge
      type: [(unknown) if target.manifest, target.template.type, (Opaque)]
      annotations: [target.template.metadata.annotations, /metadata.annotations if !target.template]
      templates: target.template.data
      inputs:
      - data[].secretKey
      - (unknown) if dataFrom
      keys:
      - target.template.data{}
      - data[].secretKey if !target.template.data
      - data[].secretKey if target.template.mergePolicy=Merge
      - (unknown) if dataFrom and !target.template.data
      - (unknown) if dataFrom and target.template.mergePolicy=Merge
      - (unknown) if target.template.templateFrom
      - (unknown) if target.manifest
  - kind: ClusterExternalSecret
    group: external-secrets.io
    resource: clusterexternalsecrets
    clusterWide: true
    writes:
    - <<: *externalSecret
      each: spec.externalSecretSpec
      annotations:
      - target.template.metadata.annotations
      - /spec.externalSecretMetadata.annotations if !target.template
      into:
      - names:
        - /spec.namespaces[]
        selectors:
        - /spec.namespaceSelector
        - /spec.namespaceSelectors[]
        orNone: true
  - kind: PushSecret
    group: external-secrets.io
    writes:
    - each: spec.data[]
      name: match.remoteRef.remoteKey
      namespace: metadata.spec.remoteNamespace
      mode: (share)
      throughStore: true

- tool: the Secrets Store CSI driver
  marks: [secrets-store.csi.k8s.io/managed]
  kinds:
  - kind: SecretProviderClass
    group: secrets-store.csi.x-k8s.io
    resource: secretproviderclasses
    mountedAs: secretProviderClass
    bulk: spec.parameters
    writes:
    - each: spec.secretObjects[]
      name: secretName
      type: type
      annotations: annotations
      keys: data[].key

- tool: the Vault Secrets Operator
  marks: [secrets.hashicorp.com/vso-ownerRefUID]
  kinds:
  - &vault
    kind: VaultStaticSecret
    group: secrets.hashicorp.com
    resource: vaultstaticsecrets
    bulk: spec.params
    writes:
    - each: spec.destination
      name: name
      mode: (merge) if !create
      type: type
      annotations: annotations
  - {<<: *vault, kind: VaultDynamicSecret, resource: vaultdynamicsecrets}
  - {<<: *vault, kind: VaultPKISecret, resource: vaultpkisecrets}
  - {<<: *vault, kind: HCPVaultSecretsApp, resource: hcpvaultsecretsapps}

- tool: ricoberger's Vault operator
  kinds:
  - kind: VaultSecret
    group: ricoberger.de
    resource: vaultsecrets
    bulk: spec.templates
    writes:
    - name: metadata.name
      mode: (share) if spec.reconcileStrategy=Merge
      type: spec.type
      annotations: metadata.annotations
      keys: ["spec.templates{}", (unknown) if !spec.templates]

- tool: 1Password
  marks: [operator.1password.io/item-version]
  kinds:
  - kind: OnePasswordItem
    group: onepassword.com
    resource: onepassworditems
    writes:
    - name: metadata.name
      type: [type, (Opaque)]
      annotations: metadata.annotations
  - kind: Deployment
    group: apps
    byAnnotation: true
    writes:
    - name:
      - metadata.annotations[operator.1password.io/item-name]
      - spec.template.metadata.annotations[operator.1password.io/item-name]
      mode: (share)

- tool: Infisical
  marks: [secrets.infisical.com/version]
  kinds:
  - kind: InfisicalSecret
    group: secrets.infisical.com
    resource: infisicalsecrets
    writes:
    - &infisical
      each: spec.managedSecretReference
      name: secretName
      namespace: secretNamespace
      type: [secretType, (Opaque)]
      annotations: [template.metadata.annotations, /metadata.annotations]
    - {<<: *infisical, each: "spec.managedKubeSecretReferences[]"}
  - kind: InfisicalDynamicSecret
    group: secrets.infisical.com
    resource: infisicaldynamicsecrets
    writes: [*infisical]
  - kind: InfisicalStaticSecret
    group: secrets.infisical.com
    resource: infisicalstaticsecrets
    writes:
    - each: spec.targets[]
      name: name if kind=Secret
      namespace: namespace
      type: secretType
      annotations: metadata.annotations

- tool: Doppler
  marks: [secrets.doppler.com/version]
  kinds:
  - kind: DopplerSecret
    group: secrets.doppler.com
    resource: dopplersecrets
    writes:
    - each: spec.managedSecret
      name: name
      namespace: namespace
      type: [type, (Opaque)]
      annotations: annotations

- tool: Bitwarden
  marks: [k8s.bitwarden.com/bw-secret]
  kinds:
  - kind: BitwardenSecret
    group: k8s.bitwarden.com
    resource: bitwardensecrets
    writes:
    - each: spec
      name: secretName
      keys:
      - map[].secretKeyName
      - (unknown) if !map
      - (unknown) if onlyMappedSecrets=false
      - (unknown) if useSecretNames

- tool: akv2k8s
  kinds:
  - kind: AzureKeyVaultSecret
    group: spv.no
    resource: azurekeyvaultsecrets
    writes:
    - name: spec.output.secret.name
      mode: (share)
      annotations: metadata.annotations

# Encrypted in git

- tool: Sealed Secrets
  marks: [sealedsecrets.bitnami.com/managed]
  kinds:
  - kind: SealedSecret
    group: bitnami.com
    resource: sealedsecrets
    strict: true
    bulk: [spec.encryptedData, spec.data, spec.template.data]
    writes:
    - name: metadata.name
      mode: (share) if spec.template.metadata.annotations[sealedsecrets.bitnami.com/patch]=true
      type: [(unknown) if spec.data, spec.template.type, (Opaque)]
      annotations: spec.template.metadata.annotations
      templates: spec.template.data
      keys:
      - spec.encryptedData{}
      - spec.template.data{}
      - (unknown) if !spec.encryptedData
      - (unknown) if spec.template.metadata.annotations[sealedsecrets.bitnami.com/patch]=true

- tool: the SOPS operator
  marks: [sopssecret/managed]
  kinds:
  - kind: SopsSecret
    group: isindir.github.com
    resource: sopssecrets
    bulk: [sops, "spec.secretTemplates[].data", "spec.secretTemplates[].stringData", "spec.secret_templates[].data"]
    writes:
    - &sops
      each: spec.secretTemplates[]
      name: name
      type: [type, (Opaque)]
      annotations: annotations
      keys: ["data{}", "stringData{}"]
    - {<<: *sops, each: "spec.secret_templates[]"}

# Generators

- tool: secret-generator
  marks: [secret-generator.v1.mittwald.de/autogenerate-generated-at]
  kinds:
  - kind: StringSecret
    group: secretgenerator.mittwald.de
    resource: stringsecrets
    bulk: spec.data
    writes:
    - name: metadata.name
      keys: ["spec.data{}", "spec.fields[].fieldName"]
  - &generated
    kind: BasicAuth
    group: secretgenerator.mittwald.de
    resource: basicauths
    bulk: [spec.data, spec.privateKey]
    writes: [{name: metadata.name}]
  - {<<: *generated, kind: SSHKeyPair, resource: sshkeypairs}
  - kind: Secret
    byAnnotation: true
    writes:
    - name:
      - metadata.name if metadata.annotations[secret-generator.v1.mittwald.de/autogenerate]
      - metadata.name if metadata.annotations[secret-generator.v1.mittwald.de/type]
      mode: (merge)

- tool: secretgen-controller
  marks: [secretgen.k14s.io/generate-inputs]
  kinds:
  - &secretgen
    kind: Password
    group: secretgen.k14s.io
    resource: passwords
    bulk: spec.secretTemplate.stringData
    writes:
    - name: metadata.name
      type: spec.secretTemplate.type
      annotations: [spec.secretTemplate.metadata.annotations, metadata.annotations]
      keys: ["spec.secretTemplate.stringData{}", (unknown) if !spec.secretTemplate.stringData]
  - {<<: *secretgen, kind: Certificate, resource: certificates}
  - {<<: *secretgen, kind: RSAKey, resource: rsakeys}
  - {<<: *secretgen, kind: SSHKey, resource: sshkeys}
  - kind: SecretTemplate
    group: secretgen.carvel.dev
    resource: secrettemplates
    bulk: spec.template
    writes:
    - name: metadata.name
      annotations: spec.template.metadata.annotations
      keys: ["spec.template.data{}", "spec.template.stringData{}"]
  - kind: SecretImport
    group: secretgen.carvel.dev
    resource: secretimports
    writes:
    - name: metadata.name
      copies: {namespace: spec.fromNamespace, name: metadata.name}
  - kind: Secret
    byAnnotation: true
    writes:
    - name: metadata.name if metadata.annotations{}=secretgen.carvel.dev/image-pull-secret
      mode: (merge)

# Provisioners

- tool: a bucket provisioner
  kinds:
  - kind: ObjectBucketClaim
    group: objectbucket.io
    resource: objectbucketclaims
    writes:
    - name: metadata.name
      keys: ["(AWS_ACCESS_KEY_ID,AWS_SECRET_ACCESS_KEY)"]

- tool: Crossplane
  kinds:
  # Providers and users define the kinds, in groups of their own.
  - kind: "*"
    writes:
    - each: spec.writeConnectionSecretToRef
      name: name
      namespace: namespace

- tool: CloudNativePG
  kinds:
  - kind: Cluster
    group: postgresql.cnpg.io
    writes:
    - name: metadata.name if spec.inheritedMetadata.annotations
      suffixes: (-app,-superuser,-ca,-server,-replication)
      mode: (annotate)
      annotations: spec.inheritedMetadata.annotations

# Copiers

- tool: reflector
  marks: [reflector.v1.k8s.emberstack.com/reflected-version]
  kinds:
  - kind: Secret
    byAnnotation: true
    writes:
    - each: metadata.annotations
      name: >-
        /metadata.name if [reflector.v1.k8s.emberstack.com/reflection-allowed]=true|True
        and [reflector.v1.k8s.emberstack.com/reflection-auto-enabled]=true|True
      copies: &itself {namespace: /metadata.namespace, name: /metadata.name}
      into:
      - patterns: "[reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces]"
        selectors: "[reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces-selector]"
      - patterns: "[reflector.v1.k8s.emberstack.com/reflection-auto-namespaces]"
        selectors: "[reflector.v1.k8s.emberstack.com/reflection-auto-namespaces-selector]"
    - name: metadata.name if metadata.annotations[reflector.v1.k8s.emberstack.com/reflects]
      mode: (merge)
      copies:
        name: metadata.annotations[reflector.v1.k8s.emberstack.com/reflects]

- tool: replicator
  marks: [replicator.v1.mittwald.de/replicated-from-version]
  kinds:
  - kind: Secret
    byAnnotation: true
    writes:
    - each: metadata.annotations
      name: >-
        /metadata.name if ![replicator.v1.mittwald.de/replicate-from]
        and {}=replicator.v1.mittwald.de/replicate-to|replicator.v1.mittwald.de/replicate-to-matching
      mode: (share)
      copies: *itself
      into:
      - patterns: "[replicator.v1.mittwald.de/replicate-to]"
        selectors: "[replicator.v1.mittwald.de/replicate-to-matching]"
        orNone: true
    - name: metadata.name if metadata.annotations[replicator.v1.mittwald.de/replicate-from]
      mode: (merge)
      copies:
        name: metadata.annotations[replicator.v1.mittwald.de/replicate-from]

- tool: config-syncer
  marks: [kubed.appscode.com/origin]
  kinds:
  - kind: Secret
    byAnnotation: true
    writes:
    - each: metadata.annotations
      name: /metadata.name if {}=kubed.appscode.com/sync
      copies: *itself
      into:
      - selectors: "[kubed.appscode.com/sync] if [kubed.appscode.com/sync]!=true"

- tool: ClusterSecret
  marks: [clustersecret.io/created-by]
  kinds:
  - kind: ClusterSecret
    group: clustersecret.io
    resource: clustersecrets
    clusterWide: true
    bulk: data
    writes:
    - name: metadata.name
      into: [{prefixes: "matchNamespace[]"}]
      except: {prefixes: "avoidNamespaces[]", orNone: true}
      type: [type, (Opaque)]
      keys: ["data{}", (unknown) if data.valueFrom]

- tool: Kyverno
  marks: [generate.kyverno.io/policy-name, kyverno.io/generated-by-kind]
  kinds:
  - &kyverno
    kind: ClusterPolicy
    group: kyverno.io
    clusterWide: true
    writes:
    - &generate
      each: spec.rules[].generate
      name: [name if kind=Secret, "(*) if cloneList.kinds[]=Secret|v1/Secret"]
      namespace: namespace
      copies: {namespace: [clone.namespace, cloneList.namespace], name: clone.name}
      # Whether a rule fires depends on requests that no file shows.
      maybe: true
    - {<<: *generate, each: "spec.rules[].generate.foreach[]"}
  - {<<: *kyverno, kind: Policy, clusterWide: false}

# Appliers

- {tool: Argo CD, marks: [argocd.argoproj.io/tracking-id]}
- {tool: Flux, marks: [kustomize.toolkit.fluxcd.io/name]}
- {tool: Helm, marks: [meta.helm.sh/release-name]}
- {tool: a cli-utils applier, marks: [config.k8s.io/owning-inventory]}
