# The RabbitMQ Cluster Operator, 2.22.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: rabbitmq}
database:
  group: rabbitmq.com
  version: v1beta1
  kind: RabbitmqCluster
  resource: rabbitmqclusters
  probe: "{replicas: 1}"

variables:
- name: named
  value: spec.?secretBackend.?externalSecret.?name.default('')
- name: certificate
  value: spec.?tls.?secretName.default('')
- name: pod
  value: spec.?override.?statefulSet.?spec.?template.?spec.default({})
# The server reads these after the Secret, so they outrank it. The last line for a setting counts.
- name: configured
  value: >-
    ['default_user', 'default_pass'].map(setting, ([''] + spec.?rabbitmq.?additionalConfig.default('')
    .findAll('(?m)^[ \\t]*' + setting + '[ \\t]*=[^#\\n]*').map(line, line.split('=', 2)[1].trim())).reverse()[0])

operator:
  serviceAccounts: [rabbitmq-cluster-operator]
  nameLabel: app.kubernetes.io/name
  children:
  - {version: v1, resource: secrets}
  - {group: apps, version: v1, resource: statefulsets}
  # They reach its Secrets, Services and volumes, and stay there.
  copiesAnnotations: true

secrets:
- role: defaultUser
  name: ${name}-default-user
  invented: true
  shownAs: spec.secretBackend
  when: named == '' && spec.?secretBackend.?vault.?defaultUserPath.default('') == ''
  takenOver: true
  # It rewrites these at every pass, as the spec has TLS and plugins.
  operatorKeys:
    [port, connection_string, mqtt-port, stomp-port, stream-port, web-mqtt-port, web-stomp-port, web-amqp-port]
  labels: &cached {app.kubernetes.io/part-of: rabbitmq}
  keys: &keys
  - <<: &login
      # The operator logs in with these, but only from the Secret that has the default name.
      optional: "!arrived || named != ''"
      # In the file, this begins a comment.
      forbidden: "#"
    name: username
    wrapper: default_user_%s
    length: 19
    value: ${configured[0]}
    fixedAs: "${configured[0] == '' ? '' : 'the default_user of spec.rabbitmq.additionalConfig'}"
  - {<<: *login, name: password, value: "${configured[1]}"}
  - {name: default_user.conf, format: Opaque}
  derived: &derived
  - {name: default_user.conf, template: "default_user = {{ .username }}\ndefault_pass = {{ .password }}\n"}
  - {name: host, template: "${name}.${ns}.svc"}
  - {name: provider, template: rabbitmq}
  - {name: type, template: rabbitmq}
# The operator only mounts this one.
- role: defaultUser
  field: spec.secretBackend.externalSecret.name
  keys: *keys
  derived: *derived
- role: erlangCookie
  name: ${name}-erlang-cookie
  invented: true
  takenOver: true
  labels: *cached
  unlabelled: the operator does not see it, and stops when it cannot create another
  labelsRequired: true
  keys:
  - {name: .erlang.cookie, format: Opaque}

- role: serverTLS
  field: spec.tls.secretName
  certificate:
    usages: [ServerAuth]
    names: ["${serviceNames(name, ns)}", "${serviceNames('*.' + name + '-nodes', ns)}"]
    withoutCA: true
- role: serverTLS
  field: spec.tls.caSecretName
  when: secret == certificate
  trust: {}
# Only its clients' issuer knows what belongs in it.
- role: clientCA
  field: spec.tls.caSecretName
  when: certificate != '' && secret != certificate
  external: "true"
  trust: {}

supplied:
- field: spec.override.statefulSet.spec.template.spec
  shape: Pod

status:
  ready: hasCondition(status, 'AllReplicasReady')
  idle: metadata.?labels[?'rabbitmq.com/pauseReconciliation'].default('') == 'true'

volumes:
  labels:
    app.kubernetes.io/name: ["${name}"]
    app.kubernetes.io/part-of: [rabbitmq]
  # A claim from a template of the override has only the first label.
  namePrefixes: ["persistence-${name}-server-"]
  claimSpecs: ["spec.override.statefulSet.spec.volumeClaimTemplates[].spec"]

pods:
  labels:
    app.kubernetes.io/name: ${name}
    app.kubernetes.io/part-of: rabbitmq
  serviceAccounts: ["${name}-server"]
  pullSecrets: ["${(spec.?imagePullSecrets.default([]) + pod.?imagePullSecrets.default([])).map(s, s.?name)}"]
  images:
  - field: spec.image

rollout:
  restart:
    field: [spec, override, statefulSet, spec, template, metadata, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
