apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: dragonfly}
database:
  group: dragonflydb.io
  version: v1alpha1
  kind: Dragonfly
  resource: dragonflies

operator:
  serviceAccounts: [dragonfly-operator-controller-manager, dragonfly-operator]
  managedBy: dragonfly-operator
  nameLabel: app
  children:
  - {group: apps, version: v1, resource: statefulsets}

secrets:
- role: login
  field: spec.authentication.passwordFromSecret.name
  keys:
  - name: ${parent.?key.default('password')}
- role: serverTLS
  field: spec.tlsSecretRef.name
  certificate:
    usages: [ServerAuth]
    hosts: ["${name}.${ns}.svc"]
    names: ["${serviceNames(name, ns)}"]
    withoutCA: true

supplied:
- field: spec.{aclFromSecret,authentication.clientCaCertSecret}.name
- field: spec{,.initContainers[],.additionalContainers[]}
  shape: Container
- field: spec.additionalVolumes[]
  shape: Volume

status:
  ready: status.?phase.default('') in ['Ready', 'ready']

pods:
  labels:
    app: ${name}
    app.kubernetes.io/name: dragonfly

volumes:
  labels:
    app: ["${name}"]
    app.kubernetes.io/name: [dragonfly]
  claimSpecs:
  - spec.snapshot.persistentVolumeClaimSpec

rollout:
  restart:
    field: [spec, podMetadata, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
