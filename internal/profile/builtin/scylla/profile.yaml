# The Scylla Operator, 1.11 to 1.21.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: scylla}
database:
  group: scylla.scylladb.com
  version: v1
  kind: ScyllaCluster
  resource: scyllaclusters
  probe: "{version: 1.0.0, datacenter: {name: probe, racks: []}}"

variables:
- name: suppliesAlternator
  value: spec.?alternator.?servingCertificate.?type.default('') == 'UserManaged'

operator:
  serviceAccounts: [scylla-operator]
  managedBy: scylla-operator
  nameLabel: scylla/cluster
  intermediate: ScyllaDBDatacenter
  # Refusing a Secret would hold nothing: the operator goes on to its next step.
  children:
  - {group: scylla.scylladb.com, version: v1alpha1, resource: scylladbdatacenters}
  - {group: apps, version: v1, resource: statefulsets}
  copiesAnnotations: true
  # The serving certificates list addresses and host IDs that exist only after the start.
  ownSecrets:
  - ${name}-auth-token
  - ${name}-local-serving-ca
  - ${name}-local-serving-certs
  - ${name}-local-client-ca
  - ${name}-local-user-admin
  - ${name}-local-cql-connection-configs-admin
  - ${name}-alternator-local-serving-ca
  alsoOwns:
  - "${suppliesAlternator ? '' : name + '-alternator-local-serving-certs'}"

secrets:
- role: scyllaAgentConfig
  field: spec.datacenter.racks[].scyllaAgentConfig
  # A rack that names none mounts this one, but starts without it.
  name: scylla-agent-config-secret
  when: parent.?scyllaAgentConfig.default('') != ''
  keys:
  - {name: scylla-manager-agent.yaml, format: Opaque, length: 128, wrapper: "auth_token: %q\n", syntax: AuthToken}
- role: servingCertificate
  # Pods mount the Secret of this name, whichever one userManagedOptions names.
  name: ${name}-alternator-local-serving-certs
  shownAs: spec.alternator.servingCertificate
  named: true
  when: suppliesAlternator
  certificate:
    usages: [ServerAuth]
    names: ["${serviceNames(name + '-client', ns)}"]
    withoutCA: true

supplied:
- field: spec.datacenter.racks[].volumes[]
  shape: Volume
  # The operator leaves out a volume that neither container mounts.
  when: >-
    (items[0].?volumeMounts.default([]) + items[0].?agentVolumeMounts.default([])).exists(m, m.?name == items[1].?name)

status:
  ready: hasCondition(status, 'Available')
  started: status.?readyMembers.default(0) > 0
  idle: size(spec.?datacenter.?racks.default([])) == 0

pods:
  labels:
    scylla/cluster: ${name}
    app.kubernetes.io/name: scylla
  serviceAccounts: ["${name}-member"]
  pullSecrets: ["${spec.?imagePullSecrets.default([]).map(s, s.?name)}"]
  images:
  - field: spec.repository
    name: ${spec.?repository.default('docker.io/scylladb/scylla')}:${spec.?version.default('latest')}
  - field: spec.agentRepository
    name: >-
      ${spec.?agentRepository.default('docker.io/scylladb/scylla-manager-agent')}:${spec.?agentVersion.default('latest')}

rollout:
  restart:
    field: [spec, forceRedeploymentReason]
    podAnnotation: scylla-operator.scylladb.com/force-redeployment-reason
