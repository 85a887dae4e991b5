# Generated from the profiles by `make generate`. DO NOT EDIT.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-percona-mongodb
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))) > 0) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        "percona-server-mongodb-operator,psmdb-operator".split(',').exists(account, request.userInfo.username.endsWith(':' + account))) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-server-mongodb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
  - expression: oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({})
    name: creates-or-changes-data
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - secrets
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - statefulsets
    - apiGroups:
      - cert-manager.io
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - issuers
    - apiGroups:
      - cert-manager.io
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - certificates
  validations:
  - expression: variables.target == '' || !(variables.target in namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('').split(','))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not write it; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + variables.target +
      ' is reserved for a SecretSet, so the operator may not write it; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      size(variables.owners) > 0 ? variables.ownersOpen :
      size(variables.readers) > 0 ? variables.readers.exists(db, db in variables.open) :
      variables.instance != '' ? variables.instance in variables.open :
      variables.open.exists(db, variables.name == 'internal-' + db + '-users' || variables.name == 'pbm-config') ||
      (!variables.isCredential && variables.open.exists(db, (variables.name.startsWith(db + '-') || variables.name.startsWith('internal-' + db + '-')) &&
        variables.heldByPrefix.all(other, size(other) < size(db)))) ||
      (size(variables.heldByPrefix) == 0 && (variables.isSecret ?
        variables.skipped.exists(db, !(db in variables.held) && !variables.released.exists(e, e.startsWith('PerconaServerMongoDB/' + db + '/'))) :
        size(variables.open) > 0))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'PerconaServerMongoDB/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('PerconaServerMongoDB/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB'
      && o.apiVersion.startsWith('psmdb.percona.com/'))
    name: owners
  - expression: variables.owners.all(o, ('PerconaServerMongoDB/' + o.name + '/' +
      o.uid) in variables.released || o.name in variables.skipped)
    name: ownersOpen
  - expression: object.metadata.?name.orValue('')
    name: name
  - expression: request.resource.resource == 'secrets'
    name: isSecret
  - expression: |-
      variables.isSecret ? variables.name :
      request.resource.resource == 'certificates' ? dyn(object).?spec.?secretName.orValue('') : ''
    name: target
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('').split(',').map(e,
      e.startsWith('PerconaServerMongoDB/'), e.split('/')[1])
    name: held
  - expression: variables.released.map(e, e.startsWith('PerconaServerMongoDB/'), e.split('/')[1])
      + variables.skipped
    name: open
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('').split(',').filter(e,
      variables.isSecret && e.endsWith('/' + variables.name)).map(e, e.startsWith('PerconaServerMongoDB/'),
      e.split('/')[1])
    name: readers
  - expression: |-
      object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'percona-server-mongodb-operator' ?
      object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') : ''
    name: instance
  - expression: variables.isSecret && ['MONGODB_USER_ADMIN_PASSWORD', 'encryption-key'].exists(key,
      key in dyn(object).?data.orValue({}))
    name: isCredential
  - expression: variables.held.filter(db, !(db in variables.skipped) && (variables.name.startsWith(db
      + '-') || variables.name.startsWith('internal-' + db + '-')))
    name: heldByPrefix
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-mongodb
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-percona-mongodb
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-percona-mongodb-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?secrets.orValue({}) !=
        oldObject.?spec.?secrets.orValue({})
    name: changes-references
  - expression: |-
      !object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-server-mongodb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-someone-else
  matchConstraints:
    resourceRules:
    - apiGroups:
      - psmdb.percona.com
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - perconaservermongodbs
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'PerconaServerMongoDB/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('PerconaServerMongoDB/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-mongodb-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-percona-mongodb-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-scylla
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'ScyllaCluster' && o.apiVersion.startsWith('scylla.scylladb.com/'))) > 0 ||
        size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'ScyllaDBDatacenter' && o.apiVersion.startsWith('scylla.scylladb.com/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'scylla-operator' || object.metadata.?labels[?'scylla/cluster'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        "scylla-operator".split(',').exists(account, request.userInfo.username.endsWith(':' + account)))
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - scylla.scylladb.com
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      resources:
      - scylladbdatacenters
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - statefulsets
  validations:
  - expression: |-
      (size(variables.owners) > 0 ? variables.ownersOpen :
        !(variables.database in variables.held) || variables.database in variables.skipped)
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'ScyllaCluster/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('ScyllaCluster/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'ScyllaCluster'
      && o.apiVersion.startsWith('scylla.scylladb.com/'))
    name: owners
  - expression: variables.owners.all(o, ('ScyllaCluster/' + o.name + '/' + o.uid)
      in variables.released || o.name in variables.skipped)
    name: ownersOpen
  - expression: |-
      size(variables.owners) > 0 ? variables.owners[0].name :
      object.metadata.?labels[?'scylla/cluster'].orValue('')
    name: database
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('').split(',').map(e,
      e.startsWith('ScyllaCluster/'), e.split('/')[1])
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-scylla
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-scylla
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-scylla-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?datacenter.?racks.orValue([]).map(x, x.?scyllaAgentConfig.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?datacenter.?racks.orValue([]).map(x, x.?scyllaAgentConfig.orValue('')).filter(name, name != '') ||
      object.?spec.?datacenter.?racks.orValue([]).map(rack, rack.?volumes.orValue([]).map(x, x.?secret.?secretName.orValue('')).filter(name, name != '')).filter(names, size(names) > 0) !=
        oldObject.?spec.?datacenter.?racks.orValue([]).map(rack, rack.?volumes.orValue([]).map(x, x.?secret.?secretName.orValue('')).filter(name, name != '')).filter(names, size(names) > 0)
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - scylla.scylladb.com
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - scyllaclusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'ScyllaCluster/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('ScyllaCluster/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-scylla-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-scylla-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-cassandra
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cass-operator' || object.metadata.?labels[?'cassandra.datastax.com/datacenter'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        "cass-operator-controller-manager,cass-operator,k8ssandra-operator-cass-operator".split(',').exists(account, request.userInfo.username.endsWith(':' + account)))
    name: by-the-operator
  - expression: oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({})
    name: creates-or-changes-data
  - expression: |-
      !(request.resource.resource == 'secrets') || size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 ||
      (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == '')
    name: not-a-copy
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - statefulsets
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - secrets
  validations:
  - expression: variables.target == '' || !(variables.target in namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('').split(','))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not write it; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + variables.target +
      ' is reserved for a SecretSet, so the operator may not write it; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      request.resource.resource == 'secrets' ||
      (size(variables.owners) > 0 ? variables.ownersOpen :
        !(variables.database in variables.held) || variables.database in variables.skipped)
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'CassandraDatacenter/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('CassandraDatacenter/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter'
      && o.apiVersion.startsWith('cassandra.datastax.com/'))
    name: owners
  - expression: variables.owners.all(o, ('CassandraDatacenter/' + o.name + '/' + o.uid)
      in variables.released || o.name in variables.skipped)
    name: ownersOpen
  - expression: |-
      size(variables.owners) > 0 ? variables.owners[0].name :
      object.metadata.?labels[?'cassandra.datastax.com/datacenter'].orValue('')
    name: database
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('').split(',').map(e,
      e.startsWith('CassandraDatacenter/'), e.split('/')[1])
    name: held
  - expression: 'request.resource.resource == ''secrets'' ? object.metadata.?name.orValue('''')
      : '''''
    name: target
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cassandra
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-cassandra
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-cassandra-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?superuserSecretName.orValue('') !=
        oldObject.?spec.?superuserSecretName.orValue('') ||
      object.?spec.?configSecret.orValue('') !=
        oldObject.?spec.?configSecret.orValue('') ||
      object.?spec.?managementApiAuth.?manual.?clientSecretName.orValue('') !=
        oldObject.?spec.?managementApiAuth.?manual.?clientSecretName.orValue('') ||
      object.?spec.?managementApiAuth.?manual.?serverSecretName.orValue('') !=
        oldObject.?spec.?managementApiAuth.?manual.?serverSecretName.orValue('') ||
      object.?spec.?users.orValue([]).map(x, x.?secretName.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?users.orValue([]).map(x, x.?secretName.orValue('')).filter(name, name != '') ||
      object.?spec.?podTemplateSpec.?spec.?volumes.orValue([]).map(x, x.?secret.?secretName.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?podTemplateSpec.?spec.?volumes.orValue([]).map(x, x.?secret.?secretName.orValue('')).filter(name, name != '')
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - cassandra.datastax.com
      apiVersions:
      - v1beta1
      operations:
      - UPDATE
      resources:
      - cassandradatacenters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'CassandraDatacenter/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('CassandraDatacenter/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cassandra-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-cassandra-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-k8ssandra
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'k8ssandra-operator' || object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        "k8ssandra-operator".split(',').exists(account, request.userInfo.username.endsWith(':' + account)))
    name: by-the-operator
  - expression: oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({})
    name: creates-or-changes-data
  - expression: |-
      !(request.resource.resource == 'secrets') || size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 ||
      (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == '')
    name: not-a-copy
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - secrets
    - apiGroups:
      - replication.k8ssandra.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      resources:
      - replicatedsecrets
    - apiGroups:
      - cassandra.datastax.com
      apiVersions:
      - v1beta1
      operations:
      - CREATE
      resources:
      - cassandradatacenters
  validations:
  - expression: variables.target == '' || !(variables.target in namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('').split(','))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not write it; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + variables.target +
      ' is reserved for a SecretSet, so the operator may not write it; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      (size(variables.owners) > 0 ? variables.ownersOpen :
        !(variables.database in variables.held) || variables.database in variables.skipped)
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'K8ssandraCluster/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('K8ssandraCluster/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster'
      && o.apiVersion.startsWith('k8ssandra.io/'))
    name: owners
  - expression: variables.owners.all(o, ('K8ssandraCluster/' + o.name + '/' + o.uid)
      in variables.released || o.name in variables.skipped)
    name: ownersOpen
  - expression: |-
      size(variables.owners) > 0 ? variables.owners[0].name :
      object.metadata.?labels[?'k8ssandra.io/cluster-namespace'].orValue('') == request.namespace ? object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') : ''
    name: database
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('').split(',').map(e,
      e.startsWith('K8ssandraCluster/'), e.split('/')[1])
    name: held
  - expression: 'request.resource.resource == ''secrets'' ? object.metadata.?name.orValue('''')
      : '''''
    name: target
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-k8ssandra
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-k8ssandra
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-k8ssandra-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?cassandra.?superuserSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?superuserSecretRef.?name.orValue('') ||
      object.?spec.?medusa.?cassandraUserSecretRef.?name.orValue('') !=
        oldObject.?spec.?medusa.?cassandraUserSecretRef.?name.orValue('') ||
      object.?spec.?reaper.?cassandraUserSecretRef.?name.orValue('') !=
        oldObject.?spec.?reaper.?cassandraUserSecretRef.?name.orValue('') ||
      object.?spec.?reaper.?uiUserSecretRef.?name.orValue('') !=
        oldObject.?spec.?reaper.?uiUserSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?clientEncryptionStores.?keystoreSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?clientEncryptionStores.?keystoreSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?clientEncryptionStores.?keystorePasswordSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?clientEncryptionStores.?keystorePasswordSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?clientEncryptionStores.?truststoreSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?clientEncryptionStores.?truststoreSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?clientEncryptionStores.?truststorePasswordSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?clientEncryptionStores.?truststorePasswordSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?managementApiAuth.?manual.?clientSecretName.orValue('') !=
        oldObject.?spec.?cassandra.?managementApiAuth.?manual.?clientSecretName.orValue('') ||
      object.?spec.?cassandra.?datacenters.orValue([]).map(x, x.?managementApiAuth.?manual.?clientSecretName.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?cassandra.?datacenters.orValue([]).map(x, x.?managementApiAuth.?manual.?clientSecretName.orValue('')).filter(name, name != '') ||
      object.?spec.?cassandra.?serverEncryptionStores.?keystoreSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?serverEncryptionStores.?keystoreSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?serverEncryptionStores.?keystorePasswordSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?serverEncryptionStores.?keystorePasswordSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?serverEncryptionStores.?truststoreSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?serverEncryptionStores.?truststoreSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?serverEncryptionStores.?truststorePasswordSecretRef.?name.orValue('') !=
        oldObject.?spec.?cassandra.?serverEncryptionStores.?truststorePasswordSecretRef.?name.orValue('') ||
      object.?spec.?cassandra.?managementApiAuth.?manual.?serverSecretName.orValue('') !=
        oldObject.?spec.?cassandra.?managementApiAuth.?manual.?serverSecretName.orValue('') ||
      object.?spec.?cassandra.?datacenters.orValue([]).map(x, x.?managementApiAuth.?manual.?serverSecretName.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?cassandra.?datacenters.orValue([]).map(x, x.?managementApiAuth.?manual.?serverSecretName.orValue('')).filter(name, name != '')
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - k8ssandra.io
      apiVersions:
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - k8ssandraclusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'K8ssandraCluster/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('K8ssandraCluster/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-k8ssandra-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-k8ssandra-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-cloudnative-pg
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cloudnative-pg' || object.metadata.?labels[?'cnpg.io/cluster'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        "cnpg-manager,cloudnative-pg,cnpg-cloudnative-pg".split(',').exists(account, request.userInfo.username.endsWith(':' + account)))
    name: by-the-operator
  - expression: oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({})
    name: creates-or-changes-data
  - expression: |-
      !(request.resource.resource == 'secrets') || size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 ||
      (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == '')
    name: not-a-copy
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - secrets
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - services
  validations:
  - expression: variables.target == '' || !(variables.target in namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('').split(','))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not write it; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + variables.target +
      ' is reserved for a SecretSet, so the operator may not write it; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      (request.resource.resource == 'services' && [variables.database].all(db, object.metadata.?name.orValue('') != db + '-rw')) ||
      (size(variables.owners) > 0 ? variables.ownersOpen :
        !(variables.database in variables.held) || variables.database in variables.skipped)
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'Cluster/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('Cluster/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster'
      && o.apiVersion.startsWith('postgresql.cnpg.io/'))
    name: owners
  - expression: variables.owners.all(o, ('Cluster/' + o.name + '/' + o.uid) in variables.released
      || o.name in variables.skipped)
    name: ownersOpen
  - expression: |-
      size(variables.owners) > 0 ? variables.owners[0].name :
      object.metadata.?labels[?'cnpg.io/cluster'].orValue('')
    name: database
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('').split(',').map(e,
      e.startsWith('Cluster/'), e.split('/')[1])
    name: held
  - expression: 'request.resource.resource == ''secrets'' ? object.metadata.?name.orValue('''')
      : '''''
    name: target
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cloudnative-pg
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-cloudnative-pg
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-cloudnative-pg-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?certificates.?serverCASecret.orValue('') !=
        oldObject.?spec.?certificates.?serverCASecret.orValue('') ||
      object.?spec.?certificates.?serverTLSSecret.orValue('') !=
        oldObject.?spec.?certificates.?serverTLSSecret.orValue('') ||
      object.?spec.?certificates.?clientCASecret.orValue('') !=
        oldObject.?spec.?certificates.?clientCASecret.orValue('') ||
      object.?spec.?certificates.?replicationTLSSecret.orValue('') !=
        oldObject.?spec.?certificates.?replicationTLSSecret.orValue('') ||
      object.?spec.?superuserSecret.?name.orValue('') !=
        oldObject.?spec.?superuserSecret.?name.orValue('') ||
      object.?spec.?bootstrap.?initdb.?secret.?name.orValue('') !=
        oldObject.?spec.?bootstrap.?initdb.?secret.?name.orValue('') ||
      object.?spec.?bootstrap.?recovery.?secret.?name.orValue('') !=
        oldObject.?spec.?bootstrap.?recovery.?secret.?name.orValue('') ||
      object.?spec.?bootstrap.?pg_basebackup.?secret.?name.orValue('') !=
        oldObject.?spec.?bootstrap.?pg_basebackup.?secret.?name.orValue('') ||
      object.?spec.?managed.?roles.orValue([]).map(x, x.?passwordSecret.?name.orValue('')).filter(name, name != '') !=
        oldObject.?spec.?managed.?roles.orValue([]).map(x, x.?passwordSecret.?name.orValue('')).filter(name, name != '')
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - postgresql.cnpg.io
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - clusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'Cluster/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('Cluster/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cloudnative-pg-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-cloudnative-pg-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-statefulset
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind
      == 'StatefulSet' && o.apiVersion.startsWith('apps/'))) > 0
    name: owned
  matchConstraints:
    objectSelector:
      matchExpressions:
      - key: certlatch.io/set
        operator: Exists
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  validations:
  - expression: variables.ownersOpen
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + (size(variables.owners) > 0 ? 'StatefulSet/' + variables.owners[0].name : 'the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('').split(',')
    name: released
  - expression: namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').map(e,
      e.startsWith('StatefulSet/'), e.split('/')[1])
    name: skipped
  - expression: object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'StatefulSet'
      && o.apiVersion.startsWith('apps/'))
    name: owners
  - expression: variables.owners.all(o, ('StatefulSet/' + o.name + '/' + o.uid) in
      variables.released || o.name in variables.skipped)
    name: ownersOpen
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-statefulset
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-statefulset
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-statefulset-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.spec.template.spec.?volumes.orValue([]).map(v, has(v.secret), v.secret.?secretName.orValue('')) !=
        oldObject.spec.template.spec.?volumes.orValue([]).map(v, has(v.secret), v.secret.?secretName.orValue('')) ||
      object.spec.template.spec.?volumes.orValue([]).map(v, v.?projected.?sources.orValue([]).map(s, has(s.secret), s.secret)).filter(l, size(l) > 0) !=
        oldObject.spec.template.spec.?volumes.orValue([]).map(v, v.?projected.?sources.orValue([]).map(s, has(s.secret), s.secret)).filter(l, size(l) > 0) ||
      (object.spec.template.spec.?initContainers.orValue([]) + object.spec.template.spec.containers).map(c, c.?env.orValue([]).map(e, e.?valueFrom.?secretKeyRef.hasValue(), e.valueFrom.secretKeyRef)).filter(l, size(l) > 0) !=
        (oldObject.spec.template.spec.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).map(c, c.?env.orValue([]).map(e, e.?valueFrom.?secretKeyRef.hasValue(), e.valueFrom.secretKeyRef)).filter(l, size(l) > 0) ||
      (object.spec.template.spec.?initContainers.orValue([]) + object.spec.template.spec.containers).map(c, c.?envFrom.orValue([]).map(e, has(e.secretRef), e.secretRef)).filter(l, size(l) > 0) !=
        (oldObject.spec.template.spec.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).map(c, c.?envFrom.orValue([]).map(e, has(e.secretRef), e.secretRef)).filter(l, size(l) > 0)
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - statefulsets
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'StatefulSet/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('StatefulSet/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-statefulset-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-statefulset-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-secrets
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: object.?data.orValue({}) != oldObject.?data.orValue({})
    name: changes-data
  - expression: dyn(request.options).?fieldManager.orValue('') != 'certlatch'
    name: by-someone-else
  - expression: '!request.name.endsWith(''-certlatch-store'') || dyn(request.options).?fieldManager.orValue('''')
      == ''certlatch-probe'''
    name: not-a-store
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - secrets
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'Secret ' + request.name + ' is frozen while ' + variables.freezes[0][0] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  - expression: |-
      !('certlatch.io/set' in oldObject.metadata.?labels.orValue({})) ||
      !oldObject.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'certlatch') ||
      oldObject.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' ||
      (object.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' &&
        ['encryption-key'].all(key, object.?data[?key] == oldObject.?data[?key]))
    message: 'certlatch: the Secret is written by a SecretSet; to take it over, annotate
      it certlatch.io/owner=external (an encryption key in a step of its own, unchanged)
      [certlatch:Owned]'
    messageExpression: '''certlatch: Secret '' + request.name + '' is written by SecretSet
      '' + oldObject.metadata.labels[''certlatch.io/set''] + ''; to take it over,
      annotate it certlatch.io/owner=external (an encryption key in a step of its
      own, unchanged)'' + '' [certlatch:Owned]'''
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith(request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-secrets
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-secrets
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-sharing
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      object.?spec.?secrets.orValue([]).exists(entry, has(entry.shareWith) || has(entry.metadata)) ||
      object.?spec.?trustBundle.?shareWith.hasValue()
    name: sends
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: changes-spec
  matchConstraints:
    resourceRules:
    - apiGroups:
      - certlatch.io
      apiVersions:
      - '*'
      operations:
      - CREATE
      - UPDATE
      resources:
      - secretsets
  validations:
  - expression: authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
    message: 'certlatch: only someone who may get every Secret of the namespace may
      write a SecretSet that has shareWith or metadata; remove those fields, or ask
      for that right [certlatch:SharingDenied]'
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-sharing
spec:
  policyName: certlatch-sharing
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-own-patches
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:certlatch-system:certlatch"
    name: by-certlatch
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - namespaces
    - apiGroups:
      - ""
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - persistentvolumeclaims
    - apiGroups:
      - ""
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - pods
    - apiGroups:
      - apps
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - deployments
    - apiGroups:
      - apps
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - daemonsets
    - apiGroups:
      - psmdb.percona.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - perconaservermongodbs
    - apiGroups:
      - scylla.scylladb.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - scyllaclusters
    - apiGroups:
      - cassandra.datastax.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - cassandradatacenters
    - apiGroups:
      - k8ssandra.io
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - k8ssandraclusters
    - apiGroups:
      - postgresql.cnpg.io
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - clusters
    - apiGroups:
      - postgresql.cnpg.io
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - poolers
    - apiGroups:
      - apps
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - statefulsets
  validations:
  - expression: |-
      (object.metadata.?labels == oldObject.metadata.?labels ||
        (request.resource.resource == 'pods' && object.metadata.?labels[?'controller-revision-hash'].orValue('').startsWith('certlatch-') &&
        object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'StatefulSet') &&
        [object, oldObject].all(side, side.metadata.?labels.orValue({}).all(key, key == 'controller-revision-hash' ||
          object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])))) &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
      (request.resource.group == 'apps' ?
        [[dyn(object).?spec.orValue({}),
          dyn(oldObject).?spec.orValue({})]].all(v, v.all(side, side.all(key, key == 'template' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?template.orValue({}),
          dyn(oldObject).?spec.?template.orValue({})]].all(v, v.all(side, side.all(key, key == 'metadata' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?template.?metadata.orValue({}),
          dyn(oldObject).?spec.?template.?metadata.orValue({})]].all(v, v.all(side, side.all(key, key == 'annotations' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?template.?metadata.?annotations.orValue({}),
          dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({})]].all(v, v.all(side, side.all(key, key == 'certlatch.io/restarted-at' || key in ['certlatch.io/revision'] || v[0][?key] == v[1][?key]))) :
      request.resource.resource == 'scyllaclusters' ?
        [[dyn(object).?spec.orValue({}),
          dyn(oldObject).?spec.orValue({})]].all(v, v.all(side, side.all(key, key == 'forceRedeploymentReason' || v[0][?key] == v[1][?key]))) :
      request.resource.resource == 'cassandradatacenters' ?
        [[dyn(object).?spec.orValue({}),
          dyn(oldObject).?spec.orValue({})]].all(v, v.all(side, side.all(key, key == 'podTemplateSpec' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?podTemplateSpec.orValue({}),
          dyn(oldObject).?spec.?podTemplateSpec.orValue({})]].all(v, v.all(side, side.all(key, key == 'metadata' ||
          (key == 'spec' && !(key in v[1]) && v[0][key] == {'containers': []}) || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?podTemplateSpec.?metadata.orValue({}),
          dyn(oldObject).?spec.?podTemplateSpec.?metadata.orValue({})]].all(v, v.all(side, side.all(key, key == 'annotations' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?podTemplateSpec.?metadata.?annotations.orValue({}),
          dyn(oldObject).?spec.?podTemplateSpec.?metadata.?annotations.orValue({})]].all(v, v.all(side, side.all(key, key == 'certlatch.io/revision' || v[0][?key] == v[1][?key]))) :
      request.resource.resource == 'k8ssandraclusters' ?
        [[dyn(object).?spec.orValue({}),
          dyn(oldObject).?spec.orValue({})]].all(v, v.all(side, side.all(key, key == 'cassandra' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?cassandra.orValue({}),
          dyn(oldObject).?spec.?cassandra.orValue({})]].all(v, v.all(side, side.all(key, key == 'metadata' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?cassandra.?metadata.orValue({}),
          dyn(oldObject).?spec.?cassandra.?metadata.orValue({})]].all(v, v.all(side, side.all(key, key == 'pods' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?cassandra.?metadata.?pods.orValue({}),
          dyn(oldObject).?spec.?cassandra.?metadata.?pods.orValue({})]].all(v, v.all(side, side.all(key, key == 'annotations' || v[0][?key] == v[1][?key]))) &&
        [[dyn(object).?spec.?cassandra.?metadata.?pods.?annotations.orValue({}),
          dyn(oldObject).?spec.?cassandra.?metadata.?pods.?annotations.orValue({})]].all(v, v.all(side, side.all(key, key == 'certlatch.io/revision' || v[0][?key] == v[1][?key]))) :
      object.?spec == oldObject.?spec) &&
      object.metadata.?annotations.orValue({}).all(key,
        key.startsWith('certlatch.io/') || key == 'deprecated.daemonset.template.generation' ||
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]) &&
      oldObject.metadata.?annotations.orValue({}).all(key,
        key.startsWith('certlatch.io/') || key == 'deprecated.daemonset.template.generation' ||
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
    message: 'certlatch: its controller may change only annotations under certlatch.io/,
      and the field that restarts a workload [certlatch:ControllerLimited]'
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-own-patches
spec:
  policyName: certlatch-own-patches
  validationActions:
  - Deny
