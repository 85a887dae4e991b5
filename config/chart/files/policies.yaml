# Generated from the profiles by `make generate`. DO NOT EDIT.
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
        (',' + "<accounts:cassandra>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))
    name: by-the-operator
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
  validations:
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'cassandra.datastax.com/datacenter'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',CassandraDatacenter.cassandra.datastax.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',CassandraDatacenter.cassandra.datastax.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',CassandraDatacenter.cassandra.datastax.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',CassandraDatacenter.cassandra.datastax.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',CassandraDatacenter.cassandra.datastax.com/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',CassandraDatacenter.cassandra.datastax.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',CassandraDatacenter.cassandra.datastax.com/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',CassandraDatacenter.cassandra.datastax.com/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/')).map(o, 'CassandraDatacenter/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/')
    name: held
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cassandra-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      optional.of(dyn(object))[?'spec'][?'superuserSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'superuserSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'configSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'configSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'podTemplateSpec'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'podTemplateSpec'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'CassandraDatacenter.cassandra.datastax.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('CassandraDatacenter.cassandra.datastax.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-cassandra-references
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
        (',' + "<accounts:cloudnative-pg>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - services
  validations:
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'cnpg.io/cluster'].orValue('')].all(db,
      (request.resource.resource == 'services' && object.metadata.?name.orValue('') != db + '-rw') ||
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',Cluster.postgresql.cnpg.io/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/')).map(o, 'Cluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',Cluster/', ',Cluster.postgresql.cnpg.io/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',Cluster/', ',Cluster.postgresql.cnpg.io/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',Cluster/', ',Cluster.postgresql.cnpg.io/')
    name: held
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-cloudnative-pg-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      optional.of(dyn(object))[?'spec'][?'certificates'][?'serverTLSSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'certificates'][?'serverTLSSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'certificates'][?'replicationTLSSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'certificates'][?'replicationTLSSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'certificates'][?'serverCASecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'certificates'][?'serverCASecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'certificates'][?'clientCASecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'certificates'][?'clientCASecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'initdb'][?'secret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'initdb'][?'secret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'recovery'][?'secret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'recovery'][?'secret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'pg_basebackup'][?'secret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'pg_basebackup'][?'secret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'superuserSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'superuserSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'managed'][?'roles'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'managed'][?'roles'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'endpointCA'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'endpointCA'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'connectionString'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'connectionString'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageAccount'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageAccount'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageKey'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageKey'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageSasToken'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'azureCredentials'][?'storageSasToken'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'googleCredentials'][?'applicationCredentials'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'googleCredentials'][?'applicationCredentials'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'accessKeyId'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'accessKeyId'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'region'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'region'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'secretAccessKey'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'secretAccessKey'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'sessionToken'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'backup'][?'barmanObjectStore'][?'s3Credentials'][?'sessionToken'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'password'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'password'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslCert'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslCert'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslKey'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslKey'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslRootCert'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'sslRootCert'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'endpointCA'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'endpointCA'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'connectionString'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'connectionString'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageAccount'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageAccount'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageKey'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageKey'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageSasToken'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'azureCredentials'][?'storageSasToken'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'googleCredentials'][?'applicationCredentials'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'googleCredentials'][?'applicationCredentials'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'accessKeyId'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'accessKeyId'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'region'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'region'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'secretAccessKey'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'secretAccessKey'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'sessionToken'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'externalClusters'].orValue([]).map(x, optional.of(dyn(x))[?'barmanObjectStore'][?'s3Credentials'][?'sessionToken'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'recovery'][?'backup'][?'endpointCA'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'recovery'][?'backup'][?'endpointCA'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'postgresql'][?'ldap'][?'bindSearchAuth'][?'bindPassword'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'postgresql'][?'ldap'][?'bindSearchAuth'][?'bindPassword'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'initdb'][?'postInitSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'initdb'][?'postInitSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'initdb'][?'postInitApplicationSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'initdb'][?'postInitApplicationSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'bootstrap'][?'initdb'][?'postInitTemplateSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrap'][?'initdb'][?'postInitTemplateSQLRefs'][?'secretRefs'].orValue([]).map(x, optional.of(dyn(x))[?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'projectedVolumeTemplate'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'projectedVolumeTemplate'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'Cluster.postgresql.cnpg.io/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('Cluster.postgresql.cnpg.io/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-cloudnative-pg-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-crunchy
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:crunchy>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgrescluster-controller' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - services
    - apiGroups:
      - batch
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - jobs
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
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'postgres-operator.crunchydata.com/cluster'].orValue('')].all(db,
      (request.resource.resource == 'services' && object.metadata.?name.orValue('') != db + '-pods') ||
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',PostgresCluster.postgres-operator.crunchydata.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PostgresCluster.postgres-operator.crunchydata.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PostgresCluster.postgres-operator.crunchydata.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',PostgresCluster.postgres-operator.crunchydata.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PostgresCluster.postgres-operator.crunchydata.com/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',PostgresCluster.postgres-operator.crunchydata.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PostgresCluster.postgres-operator.crunchydata.com/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',PostgresCluster.postgres-operator.crunchydata.com/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/')).map(o, 'PostgresCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/')
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-crunchy
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-crunchy
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-crunchy-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-crunchy
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-crunchy-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      optional.of(dyn(object))[?'spec'][?'customTLSSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'customTLSSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'customReplicationTLSSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'customReplicationTLSSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'proxy'][?'pgBouncer'][?'customTLSSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'proxy'][?'pgBouncer'][?'customTLSSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'backups'][?'pgbackrest'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'backups'][?'pgbackrest'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'instrumentation'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'instrumentation'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'dataSource'][?'pgbackrest'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'dataSource'][?'pgbackrest'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'instrumentation'][?'config'][?'environmentVariables'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'instrumentation'][?'config'][?'environmentVariables'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'monitoring'][?'pgmonitor'][?'exporter'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'monitoring'][?'pgmonitor'][?'exporter'][?'configuration'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'monitoring'][?'pgmonitor'][?'exporter'][?'customTLSSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'monitoring'][?'pgmonitor'][?'exporter'][?'customTLSSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'instances'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'instances'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'instances'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'instances'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxy'][?'pgBouncer'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxy'][?'pgBouncer'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxy'][?'pgBouncer'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxy'][?'pgBouncer'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxy'][?'pgBouncer'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxy'][?'pgBouncer'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'userInterface'][?'pgAdmin'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'userInterface'][?'pgAdmin'][?'config'][?'files'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'userInterface'][?'pgAdmin'][?'config'][?'ldapBindPassword'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'userInterface'][?'pgAdmin'][?'config'][?'ldapBindPassword'][?'name'].orValue('')
    name: changes-references
  - expression: |-
      !object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgrescluster-controller' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-someone-else
  matchConstraints:
    resourceRules:
    - apiGroups:
      - postgres-operator.crunchydata.com
      apiVersions:
      - v1beta1
      operations:
      - UPDATE
      resources:
      - postgresclusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'PostgresCluster.postgres-operator.crunchydata.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('PostgresCluster.postgres-operator.crunchydata.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-crunchy-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/frozen: "true"
  policyName: certlatch-crunchy-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-owned-crunchy
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: object.?data.orValue({}) != oldObject.?data.orValue({})
    name: changes-data
  - expression: dyn(request.options).?fieldManager.orValue('') != 'certlatch'
    name: by-someone-else
  - expression: '!request.name.endsWith(''-certlatch-store'')'
    name: not-a-store
  matchConstraints:
    objectSelector:
      matchExpressions:
      - key: certlatch.io/set
        operator: DoesNotExist
      - key: postgres-operator.crunchydata.com/cluster
        operator: Exists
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
      'certlatch: ' + 'Secret ' + request.name + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  - expression: variables.allowed
    message: 'certlatch: the Secret is written by a SecretSet; you may add other keys,
      or take it over by annotating it certlatch.io/owner=external (an encryption
      key in a step of its own, unchanged) [certlatch:Owned]'
    messageExpression: |-
      'certlatch: the key ' + variables.changed[0] + ' of Secret ' + request.name +
      ' is written by SecretSet ' + oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) + '; you may add other keys, or take it over by annotating it certlatch.io/owner=external (an encryption key in a step of its own, unchanged)' + ' [certlatch:Owned]'
    reason: Forbidden
  variables:
  - expression: oldObject.metadata.?managedFields.orValue([]).filter(m, m.?manager.orValue('')
      == 'certlatch')
    name: ours
  - expression: |-
      oldObject.?data.orValue({}).filter(key, object.?data[?key] != oldObject.?data[?key] &&
        (key in oldObject.metadata.?annotations[?'certlatch.io/keys'].orValue('').split(',') ||
        variables.ours.exists(m, ('f:' + key) in dyn(m).?fieldsV1[?'f:data'].orValue({}))))
    name: changed
  - expression: |-
      oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) == '' || size(variables.ours) == 0 || size(variables.changed) == 0 ||
      oldObject.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' ||
      (object.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' &&
        !variables.changed.exists(key, key in ['encryption-key']))
    name: allowed
  - expression: |-
      variables.allowed ? [] :
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith(request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned-crunchy
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-owned-crunchy
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned-crunchy-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-owned-crunchy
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
        (',' + "<accounts:k8ssandra>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))
    name: by-the-operator
  matchConstraints:
    resourceRules:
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
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'k8ssandra.io/cluster-namespace'].orValue('') == request.namespace ? object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') : ''].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',K8ssandraCluster.k8ssandra.io/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/')).map(o, 'K8ssandraCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',K8ssandraCluster/', ',K8ssandraCluster.k8ssandra.io/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',K8ssandraCluster/', ',K8ssandraCluster.k8ssandra.io/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',K8ssandraCluster/', ',K8ssandraCluster.k8ssandra.io/')
    name: held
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-k8ssandra-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'superuserSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'superuserSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'cassandraUserSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'cassandraUserSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'cassandraUserSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'cassandraUserSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'uiUserSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'uiUserSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'serverEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'managementApiAuth'][?'manual'][?'clientSecretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'managementApiAuth'][?'manual'][?'serverSecretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'encryption'][?'clientCertName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'encryption'][?'clientCertName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'encryption'][?'serverCertName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'encryption'][?'serverCertName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'medusaConfigurationRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'medusaConfigurationRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'extraVolumes'][?'pvcs'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'storageConfig'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'datacenters'].orValue([]).map(x, optional.of(dyn(x))[?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'storageProperties'][?'storageSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'storageProperties'][?'storageSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'certificatesSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'certificatesSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'medusa'][?'serviceProperties'][?'encryption'][?'serverSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'medusa'][?'serviceProperties'][?'encryption'][?'serverSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'httpManagement'][?'keystores'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'httpManagement'][?'keystores'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'reaper'][?'additionalEnvVars'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'reaper'][?'additionalEnvVars'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'keystorePasswordSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststoreSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'cassandra'][?'clientEncryptionStores'][?'truststorePasswordSecretRef'][?'name'].orValue('')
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'K8ssandraCluster.k8ssandra.io/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('K8ssandraCluster.k8ssandra.io/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-k8ssandra-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-mariadb
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:mariadb>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'mariadb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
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
      - batch
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - jobs
    - apiGroups:
      - cert-manager.io
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - certificates
  validations:
  - expression: |-
      !(dyn(object).?spec.?secretName.orValue('') != '' &&
      [':', ','].exists(end, size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('') + ',').split(',' + dyn(object).?spec.?secretName.orValue('') + end, 2)) > 1))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not create it or write the keys that the set covers; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + dyn(object).?spec.?secretName.orValue('') +
      ' is reserved for a SecretSet, so the operator may not create it or write the keys that the set covers; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',MariaDB.k8s.mariadb.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1)))) :
      true)
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/')).map(o, 'MariaDB/' + o.name)[?0].orValue((',' + namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('') + ',').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').split(',').map(e,
        e.startsWith('MariaDB.k8s.mariadb.com/') && e.endsWith('/' + object.metadata.?name.orValue('')), e.split('/')[1]).map(db, 'MariaDB/' + db)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'MariaDB/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue(''))) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/')
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-mariadb
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-mariadb
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-mariadb-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-mariadb
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-mariadb-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      optional.of(dyn(object))[?'spec'][?'rootPasswordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'rootPasswordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'passwordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'passwordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'metrics'][?'passwordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'metrics'][?'passwordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'replica'][?'replPasswordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'replica'][?'replPasswordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'replPasswordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'replPasswordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'agent'][?'basicAuth'][?'passwordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'agent'][?'basicAuth'][?'passwordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'agent'][?'basicAuth'][?'passwordSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'agent'][?'basicAuth'][?'passwordSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'serverCertSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'serverCertSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'clientCertSecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'clientCertSecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'serverCASecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'serverCASecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'clientCASecretRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'clientCASecretRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'passwordHashSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'passwordHashSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'passwordPlugin'][?'pluginNameSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'passwordPlugin'][?'pluginNameSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'passwordPlugin'][?'pluginArgSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'passwordPlugin'][?'pluginArgSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sidecarContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sidecarContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sidecarContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sidecarContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'agent'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'agent'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'agent'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'agent'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'initContainer'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'initContainer'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'galera'][?'initContainer'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'galera'][?'initContainer'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'agent'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'agent'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'agent'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'agent'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'initContainer'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'initContainer'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replication'][?'initContainer'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replication'][?'initContainer'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'s3'][?'accessKeyIdSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'s3'][?'accessKeyIdSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'s3'][?'secretAccessKeySecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'s3'][?'secretAccessKeySecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'s3'][?'sessionTokenSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'s3'][?'sessionTokenSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'s3'][?'ssec'][?'customerKeySecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'s3'][?'ssec'][?'customerKeySecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'s3'][?'tls'][?'caSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'s3'][?'tls'][?'caSecretKeyRef'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'azureBlob'][?'storageAccountKey'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'azureBlob'][?'storageAccountKey'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'bootstrapFrom'][?'azureBlob'][?'tls'][?'caSecretKeyRef'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'bootstrapFrom'][?'azureBlob'][?'tls'][?'caSecretKeyRef'][?'name'].orValue('')
    name: changes-references
  - expression: |-
      !object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'mariadb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-someone-else
  matchConstraints:
    resourceRules:
    - apiGroups:
      - k8s.mariadb.com
      apiVersions:
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - mariadbs
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'MariaDB.k8s.mariadb.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('MariaDB.k8s.mariadb.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-mariadb-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/frozen: "true"
  policyName: certlatch-mariadb-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-percona-mongodb
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:percona-mongodb>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-server-mongodb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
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
  - expression: |-
      !(dyn(object).?spec.?secretName.orValue('') != '' &&
      [':', ','].exists(end, size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('') + ',').split(',' + dyn(object).?spec.?secretName.orValue('') + end, 2)) > 1))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not create it or write the keys that the set covers; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + dyn(object).?spec.?secretName.orValue('') +
      ' is reserved for a SecretSet, so the operator may not create it or write the keys that the set covers; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1)))) :
      [object.metadata.?name.orValue('')].all(name,
      object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'percona-server-mongodb-operator' &&
        object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != '' ? [object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')].all(db,
      (size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))))) :
      [(!name.startsWith('') ? [] : [name.substring(0)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0]) +
      (!name.startsWith('internal-') ? [] : [name.substring(9)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0])].all(namesakes,
      [namesakes.filter(db, size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))].all(passing,
      [namesakes.filter(db, !(db in passing) && (size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))].all(waiting,
      passing.exists(db, waiting.all(other, size(other) < size(db))) ||
      (size(waiting) == 0 && (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/', 2)) > 1)))))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/')).map(o, 'PerconaServerMongoDB/' + o.name)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'PerconaServerMongoDB/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',PerconaServerMongoDB/', ',PerconaServerMongoDB.psmdb.percona.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',PerconaServerMongoDB/', ',PerconaServerMongoDB.psmdb.percona.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',PerconaServerMongoDB/', ',PerconaServerMongoDB.psmdb.percona.com/')
    name: held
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-mongodb-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      optional.of(dyn(object))[?'spec'][?'secrets'][?'ssl'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'ssl'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'sslInternal'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'sslInternal'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'users'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'users'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'keyFile'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'keyFile'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'encryptionKey'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'encryptionKey'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'mongod'][?'security'][?'encryptionKeySecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'mongod'][?'security'][?'encryptionKeySecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'vault'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'vault'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'sse'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'sse'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'secrets'][?'ldapSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secrets'][?'ldapSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'vault'][?'tlsSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'vault'][?'tlsSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'vault'][?'syncUsers'][?'tokenSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'vault'][?'syncUsers'][?'tokenSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'mongos'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'mongos'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'replsets'].orValue([]).map(x, optional.of(dyn(x))[?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'arbiter'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'nonvoting'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sharding'][?'configsvrReplSet'][?'hidden'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'logcollector'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'logcollector'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'logcollector'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'logcollector'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'PerconaServerMongoDB.psmdb.percona.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('PerconaServerMongoDB.psmdb.percona.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-percona-mongodb-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-percona-xtradb
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:percona-xtradb>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-xtradb-cluster-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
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
  - expression: |-
      !(dyn(object).?spec.?secretName.orValue('') != '' &&
      [':', ','].exists(end, size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('') + ',').split(',' + dyn(object).?spec.?secretName.orValue('') + end, 2)) > 1))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not create it or write the keys that the set covers; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + dyn(object).?spec.?secretName.orValue('') +
      ' is reserved for a SecretSet, so the operator may not create it or write the keys that the set covers; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1)))) :
      [object.metadata.?name.orValue('')].all(name,
      object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'percona-xtradb-cluster-operator' &&
        object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != '' ? [object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')].all(db,
      (size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))))) :
      [(!name.startsWith('') ? [] : [name.substring(0)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0]) +
      (name.startsWith('internal-') ? [name.substring(9)] : [])].all(namesakes,
      [namesakes.filter(db, size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))].all(passing,
      [namesakes.filter(db, !(db in passing) && (size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))].all(waiting,
      passing.exists(db, waiting.all(other, size(other) < size(db))) ||
      (size(waiting) == 0 && (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/', 2)) > 1)))))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/')).map(o, 'PerconaXtraDBCluster/' + o.name)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'PerconaXtraDBCluster/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',PerconaXtraDBCluster/', ',PerconaXtraDBCluster.pxc.percona.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',PerconaXtraDBCluster/', ',PerconaXtraDBCluster.pxc.percona.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',PerconaXtraDBCluster/', ',PerconaXtraDBCluster.pxc.percona.com/')
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-xtradb
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-percona-xtradb
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-xtradb-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-percona-xtradb
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-percona-xtradb-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      optional.of(dyn(object))[?'spec'][?'secretsName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secretsName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'sslSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'sslSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'sslInternalSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'sslInternalSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'users'].orValue([]).map(x, optional.of(dyn(x))[?'passwordSecretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'vaultSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'vaultSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'logCollectorSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'logCollectorSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'pxc'][?'envVarsSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'pxc'][?'envVarsSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'haproxy'][?'envVarsSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'haproxy'][?'envVarsSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'proxysql'][?'envVarsSecret'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'proxysql'][?'envVarsSecret'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'pxc'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'pxc'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'pxc'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'pxc'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'haproxy'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'haproxy'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'haproxy'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'haproxy'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxysql'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxysql'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxysql'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxysql'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'pxc'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'pxc'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'pxc'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'pxc'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'haproxy'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'haproxy'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'haproxy'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'haproxy'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxysql'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxysql'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'proxysql'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'proxysql'][?'sidecarVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)
    name: changes-references
  - expression: |-
      !object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-xtradb-cluster-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-someone-else
  matchConstraints:
    resourceRules:
    - apiGroups:
      - pxc.percona.com
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - perconaxtradbclusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'PerconaXtraDBCluster.pxc.percona.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('PerconaXtraDBCluster.pxc.percona.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-percona-xtradb-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/frozen: "true"
  policyName: certlatch-percona-xtradb-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-rabbitmq
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      ((size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))) > 0) && (oldObject == null || object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'manager' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue('')))))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:rabbitmq>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))
    name: by-the-operator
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
  validations:
  - expression: |-
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'app.kubernetes.io/name'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',RabbitmqCluster.rabbitmq.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/')).map(o, 'RabbitmqCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/')
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-rabbitmq
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-rabbitmq
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-rabbitmq-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-rabbitmq
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-rabbitmq-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      optional.of(dyn(object))[?'spec'][?'secretBackend'][?'externalSecret'][?'name'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'secretBackend'][?'externalSecret'][?'name'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'secretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'secretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'caSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'caSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'spec'][?'containers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)
    name: changes-references
  matchConstraints:
    resourceRules:
    - apiGroups:
      - rabbitmq.com
      apiVersions:
      - v1beta1
      operations:
      - UPDATE
      resources:
      - rabbitmqclusters
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'RabbitmqCluster.rabbitmq.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('RabbitmqCluster.rabbitmq.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-rabbitmq-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/frozen: "true"
  policyName: certlatch-rabbitmq-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-owned-rabbitmq
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: object.?data.orValue({}) != oldObject.?data.orValue({})
    name: changes-data
  - expression: dyn(request.options).?fieldManager.orValue('') != 'certlatch'
    name: by-someone-else
  - expression: '!request.name.endsWith(''-certlatch-store'')'
    name: not-a-store
  matchConstraints:
    objectSelector:
      matchExpressions:
      - key: certlatch.io/set
        operator: DoesNotExist
      - key: app.kubernetes.io/name
        operator: Exists
      matchLabels:
        app.kubernetes.io/part-of: rabbitmq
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
      'certlatch: ' + 'Secret ' + request.name + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  - expression: variables.allowed
    message: 'certlatch: the Secret is written by a SecretSet; you may add other keys,
      or take it over by annotating it certlatch.io/owner=external (an encryption
      key in a step of its own, unchanged) [certlatch:Owned]'
    messageExpression: |-
      'certlatch: the key ' + variables.changed[0] + ' of Secret ' + request.name +
      ' is written by SecretSet ' + oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) + '; you may add other keys, or take it over by annotating it certlatch.io/owner=external (an encryption key in a step of its own, unchanged)' + ' [certlatch:Owned]'
    reason: Forbidden
  variables:
  - expression: oldObject.metadata.?managedFields.orValue([]).filter(m, m.?manager.orValue('')
      == 'certlatch')
    name: ours
  - expression: |-
      oldObject.?data.orValue({}).filter(key, object.?data[?key] != oldObject.?data[?key] &&
        (key in oldObject.metadata.?annotations[?'certlatch.io/keys'].orValue('').split(',') ||
        variables.ours.exists(m, ('f:' + key) in dyn(m).?fieldsV1[?'f:data'].orValue({}))))
    name: changed
  - expression: |-
      oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) == '' || size(variables.ours) == 0 || size(variables.changed) == 0 ||
      oldObject.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' ||
      (object.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' &&
        !variables.changed.exists(key, key in ['encryption-key']))
    name: allowed
  - expression: |-
      variables.allowed ? [] :
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith(request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned-rabbitmq
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-owned-rabbitmq
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned-rabbitmq-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-owned-rabbitmq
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
        (',' + "<accounts:scylla>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))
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
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'ScyllaCluster' && o.apiVersion.startsWith('scylla.scylladb.com/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'scylla/cluster'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',ScyllaCluster.scylla.scylladb.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',ScyllaCluster.scylla.scylladb.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',ScyllaCluster.scylla.scylladb.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',ScyllaCluster.scylla.scylladb.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',ScyllaCluster.scylla.scylladb.com/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',ScyllaCluster.scylla.scylladb.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',ScyllaCluster.scylla.scylladb.com/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',ScyllaCluster.scylla.scylladb.com/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'ScyllaCluster' && o.apiVersion.startsWith('scylla.scylladb.com/')).map(o, 'ScyllaCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',ScyllaCluster/', ',ScyllaCluster.scylla.scylladb.com/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',ScyllaCluster/', ',ScyllaCluster.scylla.scylladb.com/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',ScyllaCluster/', ',ScyllaCluster.scylla.scylladb.com/')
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-scylla-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      optional.of(dyn(object))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'scyllaAgentConfig'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'scyllaAgentConfig'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'datacenter'][?'racks'].orValue([]).map(x, optional.of(dyn(x))[?'volumes'].orValue([]).map(x, optional.of(dyn(x))[?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)).filter(x, size(x) > 0)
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'ScyllaCluster.scylla.scylladb.com/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('ScyllaCluster.scylla.scylladb.com/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-scylla-references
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
  - expression: |-
      object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'StatefulSet' && o.apiVersion.startsWith('apps/')).all(o, size(variables.released.split(',StatefulSet.apps/' + o.name + '/', 2)) > 1 ||
        size(variables.skipped.split(',StatefulSet.apps/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',StatefulSet.apps/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',StatefulSet.apps/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',StatefulSet.apps/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',StatefulSet.apps/' + o.name + ',', 2)) > 1)) ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/sets'].orValue('') + ',').split(',' + object.metadata.?labels[?'certlatch.io/set'].orValue('') + ',', 2)) > 1))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'StatefulSet' && o.apiVersion.startsWith('apps/')).map(o, 'StatefulSet/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',StatefulSet/', ',StatefulSet.apps/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',StatefulSet/', ',StatefulSet.apps/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',StatefulSet/', ',StatefulSet.apps/')
    name: held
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-statefulset-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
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
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'StatefulSet.apps/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('StatefulSet.apps/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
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
        certlatch.io/frozen: "true"
  policyName: certlatch-statefulset-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-zalando
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + "<accounts:zalando>" + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgres-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - services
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
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'cluster-name'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',postgresql.acid.zalan.do/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1)))) :
      db == '' || size(variables.released.split(',postgresql.acid.zalan.do/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',postgresql.acid.zalan.do/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1))))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/')).map(o, 'postgresql/' + o.name)[?0].orValue(object.metadata.?labels[?'cluster-name'].orValue('') == '' ? 'the database' : 'postgresql/' + object.metadata.?labels[?'cluster-name'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',postgresql/', ',postgresql.acid.zalan.do/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',postgresql/', ',postgresql.acid.zalan.do/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',postgresql/', ',postgresql.acid.zalan.do/')
    name: held
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-zalando
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-zalando
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-zalando-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-zalando
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-zalando-references
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      optional.of(dyn(object))[?'spec'][?'tls'][?'secretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'secretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'tls'][?'caSecretName'].orValue('') !=
        optional.of(dyn(oldObject))[?'spec'][?'tls'][?'caSecretName'].orValue('') ||
      optional.of(dyn(object))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'initContainers'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'env'].orValue([]).map(x, optional.of(dyn(x))[?'valueFrom'][?'secretKeyRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'sidecars'].orValue([]).map(x, optional.of(dyn(x))[?'envFrom'].orValue([]).map(x, optional.of(dyn(x))[?'secretRef'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'secret'][?'secretName'].orValue('')).filter(x, size(x) > 0) ||
      optional.of(dyn(object))[?'spec'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0) !=
        optional.of(dyn(oldObject))[?'spec'][?'additionalVolumes'].orValue([]).map(x, optional.of(dyn(x))[?'volumeSource'][?'projected'][?'sources'].orValue([]).map(x, optional.of(dyn(x))[?'secret'][?'name'].orValue('')).filter(x, size(x) > 0)).filter(x, size(x) > 0)
    name: changes-references
  - expression: |-
      !object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgres-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))
    name: by-someone-else
  matchConstraints:
    resourceRules:
    - apiGroups:
      - acid.zalan.do
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - postgresqls
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'the choice of Secrets' + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + 'postgresql.acid.zalan.do/' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith('postgresql.acid.zalan.do/' + request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-zalando-references
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/frozen: "true"
  policyName: certlatch-zalando-references
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-operators
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      (',(cassandra),<accounts:cassandra>,(cassandra),,(cloudnative-pg),<accounts:cloudnative-pg>,(cloudnative-pg),,(crunchy),<accounts:crunchy>,(crunchy),,(k8ssandra),<accounts:k8ssandra>,(k8ssandra),,(mariadb),<accounts:mariadb>,(mariadb),,(percona-mongodb),<accounts:percona-mongodb>,(percona-mongodb),,(percona-xtradb),<accounts:percona-xtradb>,(percona-xtradb),,(rabbitmq),<accounts:rabbitmq>,(rabbitmq),,(zalando),<accounts:zalando>,(zalando),'.contains(request.userInfo.username.split(':')[?3].orValue(':')) ||
      (oldObject == null ?
        has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.kind in ['CassandraDatacenter', 'Cluster', 'K8ssandraCluster', 'MariaDB', 'PerconaServerMongoDB', 'PerconaXtraDBCluster', 'PostgresCluster', 'RabbitmqCluster', 'postgresql']) ||
        object.metadata.?managedFields[?0].?manager.orValue('') in ['manager', 'mariadb-operator', 'percona-server-mongodb-operator', 'percona-xtradb-cluster-operator', 'postgres-operator', 'postgrescluster-controller'] :
        object.metadata.?managedFields.orValue([]).exists(m, has(m.manager) && m.manager in ['mariadb-operator', 'percona-server-mongodb-operator', 'percona-xtradb-cluster-operator', 'postgres-operator', 'postgrescluster-controller']))) &&
      (oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({}))
    name: by-an-operator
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
  validations:
  - expression: |-
      size(variables.operators) == 0 || !variables.isReserved ||
      [(',' + namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('') + ',').split(',' + object.metadata.?name.orValue('') + ':', 2)].all(around,
      size(around) > 1 &&
      [namespaceObject.metadata.?annotations[?'certlatch.io/reserved-keys'].orValue('').split(',')[?int(around[1].split(',', 2)[0])].orValue('').split(';')].all(keys,
      oldObject == null ? '+' in keys :
      !keys.exists(key,
        key == '' || object.?data[?key] != oldObject.?data[?key])))
    message: 'certlatch: the Secret is reserved for a SecretSet, so the operator may
      not create it or write the keys that the set covers; see certlatch status [certlatch:Reserved]'
    messageExpression: |-
      'certlatch: Secret ' + object.metadata.?name.orValue('') +
      ' is reserved for a SecretSet, so the operator may not create it or write the keys that the set covers; see certlatch status -n ' + request.namespace + ' [certlatch:Reserved]'
    reason: Forbidden
  - expression: |-
      !('Cluster.postgresql.cnpg.io' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'cnpg.io/cluster'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',Cluster.postgresql.cnpg.io/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',Cluster.postgresql.cnpg.io/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/')).map(o, 'Cluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('K8ssandraCluster.k8ssandra.io' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'k8ssandra.io/cluster-namespace'].orValue('') == request.namespace ? object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') : ''].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',K8ssandraCluster.k8ssandra.io/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',K8ssandraCluster.k8ssandra.io/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/')).map(o, 'K8ssandraCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('MariaDB.k8s.mariadb.com' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',MariaDB.k8s.mariadb.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + o.name + ',', 2)) > 1)))) :
      [object.metadata.?name.orValue('')].all(name,
      [(',' + namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('') + ',').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').split(',').map(e,
        e.startsWith('MariaDB.k8s.mariadb.com/') && e.endsWith('/' + name), e.split('/')[1])].all(readers,
      size(readers) > 0 ? readers.exists(db, (size(variables.released.split(',MariaDB.k8s.mariadb.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',MariaDB.k8s.mariadb.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1))))) :
      size(object.metadata.?ownerReferences.orValue([])) > 0 || ['-admin', '-client', '-server', '-monitor', '-sync', '-metrics'].exists(end, name.endsWith(end)) || variables.skipped.split(',').map(e,
        e.startsWith('MariaDB.k8s.mariadb.com/'), e.split('/')[1]).exists(db,
        !(size(variables.held.split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1) &&
        !(size(variables.released.split(',MariaDB.k8s.mariadb.com/' + db + '/', 2)) > 1)) ||
      (name.endsWith('-root') ? [name.substring(0, size(name) - 5)].all(db,
      (size(variables.released.split(',MariaDB.k8s.mariadb.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',MariaDB.k8s.mariadb.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/' + db + ',', 2)) > 1))))) :
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',MariaDB.k8s.mariadb.com/', 2)) > 1) && (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') || size(variables.released.split(',MariaDB.k8s.mariadb.com/', 2)) > 1 ||
        size(variables.skipped.split(',MariaDB.k8s.mariadb.com/', 2)) > 1)))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/')).map(o, 'MariaDB/' + o.name)[?0].orValue((',' + namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('') + ',').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').split(',').map(e,
        e.startsWith('MariaDB.k8s.mariadb.com/') && e.endsWith('/' + object.metadata.?name.orValue('')), e.split('/')[1]).map(db, 'MariaDB/' + db)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'MariaDB/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue(''))) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('PerconaServerMongoDB.psmdb.percona.com' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + o.name + ',', 2)) > 1)))) :
      [object.metadata.?name.orValue('')].all(name,
      [(',' + namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('') + ',').replace(',PerconaServerMongoDB/', ',PerconaServerMongoDB.psmdb.percona.com/').split(',').map(e,
        e.startsWith('PerconaServerMongoDB.psmdb.percona.com/') && e.endsWith('/' + name), e.split('/')[1])].all(readers,
      size(readers) > 0 ? readers.exists(db, (size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))))) :
      object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'percona-server-mongodb-operator' &&
        object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != '' ? [object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')].all(db,
      (size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))))) :
      [(!name.startsWith('') ? [] : [name.substring(0)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0]) +
      (!name.startsWith('internal-') ? [] : [name.substring(9)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0])].all(namesakes,
      [namesakes.filter(db, size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))].all(passing,
      [namesakes.filter(db, !(db in passing) && (size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1))].all(waiting,
      [['MONGODB_USER_ADMIN_PASSWORD', 'encryption-key'].exists(key, key in object.?data.orValue({}))].all(isCredential,
      passing.exists(db, name == 'internal-' + db + '-users') ||
      (name in ['pbm-config'] && (size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaServerMongoDB.psmdb.percona.com/', 2)) > 1)) ||
      (!isCredential && passing.exists(db, waiting.all(other, size(other) < size(db)))) ||
      (size(waiting) == 0 && (variables.skipped.split(',').map(e,
        e.startsWith('PerconaServerMongoDB.psmdb.percona.com/'), e.split('/')[1]).exists(db,
        !(size(variables.held.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + ',', 2)) > 1) &&
        !(size(variables.released.split(',PerconaServerMongoDB.psmdb.percona.com/' + db + '/', 2)) > 1)) ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') &&
        !(isCredential && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaServerMongoDB.psmdb.percona.com/', 2)) > 1)))))))))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/')).map(o, 'PerconaServerMongoDB/' + o.name)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'PerconaServerMongoDB/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('PerconaXtraDBCluster.pxc.percona.com' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/'))].all(owners,
      size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + o.name + ',', 2)) > 1)))) :
      [object.metadata.?name.orValue('')].all(name,
      [(',' + namespaceObject.metadata.?annotations[?'certlatch.io/uncovered'].orValue('') + ',').replace(',PerconaXtraDBCluster/', ',PerconaXtraDBCluster.pxc.percona.com/').split(',').map(e,
        e.startsWith('PerconaXtraDBCluster.pxc.percona.com/') && e.endsWith('/' + name), e.split('/')[1])].all(readers,
      size(readers) > 0 ? readers.exists(db, (size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))))) :
      object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'percona-xtradb-cluster-operator' &&
        object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') != '' ? [object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')].all(db,
      (size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))))) :
      [(!name.startsWith('') ? [] : [name.substring(0)].map(rest,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32].map(n,
          n < size(rest.split('-')), rest.substring(0, size(rest) - size(rest.split('-', n + 1)[n]) - 1)))[0]) +
      (name.startsWith('internal-') ? [name.substring(9)] : [])].all(namesakes,
      [namesakes.filter(db, size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))].all(passing,
      [namesakes.filter(db, !(db in passing) && (size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1))].all(waiting,
      [['xtrabackup'].exists(key, key in object.?data.orValue({}))].all(isCredential,
      passing.exists(db, name == 'internal-' + db + '' || name == db + '-mysql-init' || name == db + '-ca-cert') ||
      (name in [] && (size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/', 2)) > 1 ||
        size(variables.skipped.split(',PerconaXtraDBCluster.pxc.percona.com/', 2)) > 1)) ||
      (!isCredential && passing.exists(db, waiting.all(other, size(other) < size(db)))) ||
      (size(waiting) == 0 && (variables.skipped.split(',').map(e,
        e.startsWith('PerconaXtraDBCluster.pxc.percona.com/'), e.split('/')[1]).exists(db,
        !(size(variables.held.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + ',', 2)) > 1) &&
        !(size(variables.released.split(',PerconaXtraDBCluster.pxc.percona.com/' + db + '/', 2)) > 1)) ||
        (!(namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') &&
        !(isCredential && size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',PerconaXtraDBCluster.pxc.percona.com/', 2)) > 1)))))))))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/')).map(o, 'PerconaXtraDBCluster/' + o.name)[?0].orValue(object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('') == '' ? 'the database' : 'PerconaXtraDBCluster/' + object.metadata.?labels[?'app.kubernetes.io/instance'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('RabbitmqCluster.rabbitmq.com' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'app.kubernetes.io/name'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',RabbitmqCluster.rabbitmq.com/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + o.name + ',', 2)) > 1)))) :
      !(size(variables.held.split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',RabbitmqCluster.rabbitmq.com/' + db + ',', 2)) > 1)))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/')).map(o, 'RabbitmqCluster/' + o.name)[?0].orValue('the database') +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  - expression: |-
      !('postgresql.acid.zalan.do' in variables.operators) || variables.isReserved ||
      [object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))].all(owners,
      [size(owners) > 0 ? owners[0].name :
      object.metadata.?labels[?'cluster-name'].orValue('')].all(db,
      (size(owners) > 0 ? owners.all(o, size(variables.released.split('/' + o.uid + ',', 2)) > 1 ||
        size(variables.skipped.split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1 ||
        size(variables.released.split(',postgresql.acid.zalan.do/' + o.name + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + o.name + ',', 2)) > 1)))) :
      (object.metadata.?name.orValue('').matches('^[^.]+\\.[^.]+\\.credentials\\.postgresql\\.acid\\.zalan\\.do$') &&
        !object.metadata.?name.orValue('').matches('-(owner|reader|writer)-user\\.') ?
        (db == '' || size(variables.released.split(',postgresql.acid.zalan.do/' + db + '/', 2)) > 1 ||
        size(variables.skipped.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        !((namespaceObject.metadata.?labels[?'certlatch.io/gate'].orValue('') == 'enforce') ||
        ((size(variables.held.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        size(variables.released.split(',postgresql.acid.zalan.do/' + db + '/', 2)) > 1) &&
        !(size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/ungated'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1)))) :
        (!(size(variables.held.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1 ||
        size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/expected'].orValue('') + ',').split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1) ||
        size(variables.skipped.split(',postgresql.acid.zalan.do/' + db + ',', 2)) > 1)))))
    message: 'certlatch: the database is held until a SecretSet has all its Secrets
      ready; see certlatch status [certlatch:Held]'
    messageExpression: |-
      'certlatch: ' + object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/')).map(o, 'postgresql/' + o.name)[?0].orValue(object.metadata.?labels[?'cluster-name'].orValue('') == '' ? 'the database' : 'postgresql/' + object.metadata.?labels[?'cluster-name'].orValue('')) +
      ' is held until a SecretSet has all its Secrets ready; see certlatch status -n ' + request.namespace + ' [certlatch:Held]'
    reason: Forbidden
  variables:
  - expression: '[''cassandra'', ''cloudnative-pg'', ''crunchy'', ''k8ssandra'', ''mariadb'',
      ''percona-mongodb'', ''percona-xtradb'', ''rabbitmq'', ''zalando'']'
    name: profiles
  - expression: ''',(cassandra),<accounts:cassandra>,(cassandra),,(cloudnative-pg),<accounts:cloudnative-pg>,(cloudnative-pg),,(crunchy),<accounts:crunchy>,(crunchy),,(k8ssandra),<accounts:k8ssandra>,(k8ssandra),,(mariadb),<accounts:mariadb>,(mariadb),,(percona-mongodb),<accounts:percona-mongodb>,(percona-mongodb),,(percona-xtradb),<accounts:percona-xtradb>,(percona-xtradb),,(rabbitmq),<accounts:rabbitmq>,(rabbitmq),,(zalando),<accounts:zalando>,(zalando),'''
    name: accounts
  - expression: |-
      ('cassandra' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cass-operator' || object.metadata.?labels[?'cassandra.datastax.com/datacenter'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(cassandra),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['CassandraDatacenter.cassandra.datastax.com'] : []) +
      ('cloudnative-pg' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cloudnative-pg' || object.metadata.?labels[?'cnpg.io/cluster'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(cloudnative-pg),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['Cluster.postgresql.cnpg.io'] : []) +
      ('crunchy' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(crunchy),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgrescluster-controller' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['PostgresCluster.postgres-operator.crunchydata.com'] : []) +
      ('k8ssandra' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'k8ssandra-operator' || object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(k8ssandra),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['K8ssandraCluster.k8ssandra.io'] : []) +
      ('mariadb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(mariadb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'mariadb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['MariaDB.k8s.mariadb.com'] : []) +
      ('percona-mongodb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(percona-mongodb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-server-mongodb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['PerconaServerMongoDB.psmdb.percona.com'] : []) +
      ('percona-xtradb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(percona-xtradb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-xtradb-cluster-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['PerconaXtraDBCluster.pxc.percona.com'] : []) +
      ('rabbitmq' in variables.profiles && ((((size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))) > 0) && (oldObject == null || object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'manager' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue('')))))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(rabbitmq),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['RabbitmqCluster.rabbitmq.com'] : []) +
      ('zalando' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(zalando),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgres-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['postgresql.acid.zalan.do'] : [])
    name: operators
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/released'].orValue('')
      + ',').replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/').replace(',Cluster/',
      ',Cluster.postgresql.cnpg.io/').replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/').replace(',K8ssandraCluster/',
      ',K8ssandraCluster.k8ssandra.io/').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').replace(',PerconaServerMongoDB/',
      ',PerconaServerMongoDB.psmdb.percona.com/').replace(',PerconaXtraDBCluster/',
      ',PerconaXtraDBCluster.pxc.percona.com/').replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/').replace(',postgresql/',
      ',postgresql.acid.zalan.do/')
    name: released
  - expression: (',' + namespaceObject.metadata.?annotations[?'certlatch.io/skip'].orValue('').findAll('[A-Za-z0-9./-]+').join(',')
      + ',').replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/').replace(',Cluster/',
      ',Cluster.postgresql.cnpg.io/').replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/').replace(',K8ssandraCluster/',
      ',K8ssandraCluster.k8ssandra.io/').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').replace(',PerconaServerMongoDB/',
      ',PerconaServerMongoDB.psmdb.percona.com/').replace(',PerconaXtraDBCluster/',
      ',PerconaXtraDBCluster.pxc.percona.com/').replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/').replace(',postgresql/',
      ',postgresql.acid.zalan.do/')
    name: skipped
  - expression: ((',' + namespaceObject.metadata.?annotations[?'certlatch.io/held'].orValue('')
      + ',') + (',' + namespaceObject.metadata.?annotations[?'certlatch.io/crowded'].orValue('')
      + ',')).replace(',CassandraDatacenter/', ',CassandraDatacenter.cassandra.datastax.com/').replace(',Cluster/',
      ',Cluster.postgresql.cnpg.io/').replace(',PostgresCluster/', ',PostgresCluster.postgres-operator.crunchydata.com/').replace(',K8ssandraCluster/',
      ',K8ssandraCluster.k8ssandra.io/').replace(',MariaDB/', ',MariaDB.k8s.mariadb.com/').replace(',PerconaServerMongoDB/',
      ',PerconaServerMongoDB.psmdb.percona.com/').replace(',PerconaXtraDBCluster/',
      ',PerconaXtraDBCluster.pxc.percona.com/').replace(',RabbitmqCluster/', ',RabbitmqCluster.rabbitmq.com/').replace(',postgresql/',
      ',postgresql.acid.zalan.do/')
    name: held
  - expression: |-
      object.metadata.?name.orValue('') != '' &&
      [':', ','].exists(end, size((',' + namespaceObject.metadata.?annotations[?'certlatch.io/reserved'].orValue('') + ',').split(',' + object.metadata.?name.orValue('') + end, 2)) > 1)
    name: isReserved
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-operators
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-operators
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-operators-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-operators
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
      'certlatch: ' + 'Secret ' + request.name + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  variables:
  - expression: '[''cassandra'', ''cloudnative-pg'', ''crunchy'', ''k8ssandra'', ''mariadb'',
      ''percona-mongodb'', ''percona-xtradb'', ''rabbitmq'', ''zalando'']'
    name: profiles
  - expression: ''',(cassandra),<accounts:cassandra>,(cassandra),,(cloudnative-pg),<accounts:cloudnative-pg>,(cloudnative-pg),,(crunchy),<accounts:crunchy>,(crunchy),,(k8ssandra),<accounts:k8ssandra>,(k8ssandra),,(mariadb),<accounts:mariadb>,(mariadb),,(percona-mongodb),<accounts:percona-mongodb>,(percona-mongodb),,(percona-xtradb),<accounts:percona-xtradb>,(percona-xtradb),,(rabbitmq),<accounts:rabbitmq>,(rabbitmq),,(zalando),<accounts:zalando>,(zalando),'''
    name: accounts
  - expression: |-
      ('cassandra' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cass-operator' || object.metadata.?labels[?'cassandra.datastax.com/datacenter'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(cassandra),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'CassandraDatacenter' && o.apiVersion.startsWith('cassandra.datastax.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['CassandraDatacenter.cassandra.datastax.com'] : []) +
      ('cloudnative-pg' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'cloudnative-pg' || object.metadata.?labels[?'cnpg.io/cluster'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(cloudnative-pg),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'Cluster' && o.apiVersion.startsWith('postgresql.cnpg.io/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['Cluster.postgresql.cnpg.io'] : []) +
      ('crunchy' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(crunchy),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgrescluster-controller' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PostgresCluster' && o.apiVersion.startsWith('postgres-operator.crunchydata.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['PostgresCluster.postgres-operator.crunchydata.com'] : []) +
      ('k8ssandra' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 ||
        ((object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'k8ssandra-operator' || object.metadata.?labels[?'k8ssandra.io/cluster-name'].orValue('') != '') &&
          object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['manager']))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(k8ssandra),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'K8ssandraCluster' && o.apiVersion.startsWith('k8ssandra.io/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['K8ssandraCluster.k8ssandra.io'] : []) +
      ('mariadb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'MariaDB' && o.apiVersion.startsWith('k8s.mariadb.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(mariadb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'mariadb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['MariaDB.k8s.mariadb.com'] : []) +
      ('percona-mongodb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaServerMongoDB' && o.apiVersion.startsWith('psmdb.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(percona-mongodb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-server-mongodb-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['PerconaServerMongoDB.psmdb.percona.com'] : []) +
      ('percona-xtradb' in variables.profiles && ((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'PerconaXtraDBCluster' && o.apiVersion.startsWith('pxc.percona.com/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(percona-xtradb),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'percona-xtradb-cluster-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) ?
        ['PerconaXtraDBCluster.pxc.percona.com'] : []) +
      ('rabbitmq' in variables.profiles && ((((size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))) > 0) && (oldObject == null || object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'manager' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue('')))))) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(rabbitmq),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ','))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'RabbitmqCluster' && o.apiVersion.startsWith('rabbitmq.com/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['RabbitmqCluster.rabbitmq.com'] : []) +
      ('zalando' in variables.profiles && (((oldObject == null && (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))) > 0)) ||
      (request.userInfo.username.startsWith('system:serviceaccount:') &&
        (',' + variables.accounts.split(',(zalando),')[1] + ',').contains(',' + request.userInfo.username.split(':')[3] + ',')) ||
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'postgres-operator' &&
        (oldObject == null ? size(object.metadata.managedFields) == 1 : !oldObject.metadata.?managedFields.orValue([]).exists(old,
          old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))) &&
      (size(object.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'postgresql' && o.apiVersion.startsWith('acid.zalan.do/'))) > 0 || (object.metadata.?labels[?'k8ssandra.io/replicated-by'].orValue('') == '' && object.metadata.?labels[?'k8ssandra.io/replicated-secret-name'].orValue('') == ''))) ?
        ['postgresql.acid.zalan.do'] : [])
    name: operators
  - expression: |-
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith(request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1])).filter(f,
        !(f[0].split('/')[0] in variables.operators))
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
        certlatch.io/frozen: "true"
  policyName: certlatch-secrets
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: certlatch-owned
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: object.?data.orValue({}) != oldObject.?data.orValue({})
    name: changes-data
  - expression: dyn(request.options).?fieldManager.orValue('') != 'certlatch'
    name: by-someone-else
  - expression: '!request.name.endsWith(''-certlatch-store'')'
    name: not-a-store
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
      - UPDATE
      resources:
      - secrets
  validations:
  - expression: size(variables.freezes) == 0
    message: 'certlatch: this is frozen while a database bootstraps; see certlatch
      status [certlatch:Frozen]'
    messageExpression: |-
      'certlatch: ' + 'Secret ' + request.name + ' is frozen while ' +
      variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1] +
      ' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation certlatch.io/unfreeze: ' +
      variables.freezes[0][2] + ' to this object' + ' [certlatch:Frozen]'
    reason: Forbidden
  - expression: variables.allowed
    message: 'certlatch: the Secret is written by a SecretSet; you may add other keys,
      or take it over by annotating it certlatch.io/owner=external (an encryption
      key in a step of its own, unchanged) [certlatch:Owned]'
    messageExpression: |-
      'certlatch: the key ' + variables.changed[0] + ' of Secret ' + request.name +
      ' is written by SecretSet ' + oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) + '; you may add other keys, or take it over by annotating it certlatch.io/owner=external (an encryption key in a step of its own, unchanged)' + ' [certlatch:Owned]'
    reason: Forbidden
  variables:
  - expression: oldObject.metadata.?managedFields.orValue([]).filter(m, m.?manager.orValue('')
      == 'certlatch')
    name: ours
  - expression: |-
      oldObject.?data.orValue({}).filter(key, object.?data[?key] != oldObject.?data[?key] &&
        (key in oldObject.metadata.?annotations[?'certlatch.io/keys'].orValue('').split(',') ||
        variables.ours.exists(m, ('f:' + key) in dyn(m).?fieldsV1[?'f:data'].orValue({}))))
    name: changed
  - expression: |-
      oldObject.metadata.?labels[?'certlatch.io/set'].orValue(oldObject.metadata.?annotations[?'certlatch.io/set'].orValue('')) == '' || size(variables.ours) == 0 || size(variables.changed) == 0 ||
      oldObject.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' ||
      (object.metadata.?annotations[?'certlatch.io/owner'].orValue('') == 'external' &&
        !variables.changed.exists(key, key in ['encryption-key']))
    name: allowed
  - expression: |-
      variables.allowed ? [] :
      namespaceObject.metadata.?annotations[?'certlatch.io/frozen'].orValue('').split(',').map(e, (';' + e + ';').contains(';' + request.name + ';'), e.split(';')).map(f, size(f) > 2,
        [f[0], f[1], (f.map(own, own.startsWith(request.name + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
        f[2] != object.metadata.?annotations[?'certlatch.io/unfreeze'].orValue('') &&
        has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))
    name: freezes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned
spec:
  matchResources:
    namespaceSelector:
      matchLabels:
        certlatch.io/gate: enforce
  policyName: certlatch-owned
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-owned-covered
spec:
  matchResources:
    namespaceSelector:
      matchExpressions:
      - key: certlatch.io/gate
        operator: NotIn
        values:
        - enforce
      matchLabels:
        certlatch.io/covered: "true"
  policyName: certlatch-owned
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
  - expression: request.userInfo.username == "system:serviceaccount:<namespace>:certlatch"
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
      - cassandra.datastax.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - cassandradatacenters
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
      - postgres-operator.crunchydata.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - postgresclusters
    - apiGroups:
      - k8ssandra.io
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - k8ssandraclusters
    - apiGroups:
      - k8s.mariadb.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - mariadbs
    - apiGroups:
      - psmdb.percona.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - perconaservermongodbs
    - apiGroups:
      - pxc.percona.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - perconaxtradbclusters
    - apiGroups:
      - rabbitmq.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - rabbitmqclusters
    - apiGroups:
      - scylla.scylladb.com
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - scyllaclusters
    - apiGroups:
      - apps
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - statefulsets
    - apiGroups:
      - acid.zalan.do
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - postgresqls
  validations:
  - expression: variables.changesOnlyOwn || (variables.setsOnlyOwn && variables.removesOnlyOwn)
    message: 'certlatch: its controller may change only annotations under certlatch.io/,
      the gate''s own labels, and the field that restarts a workload or wakes its
      operator [certlatch:ControllerLimited]'
    reason: Forbidden
  variables:
  - expression: |-
      request.resource.resource == 'namespaces' ? ['certlatch.io/covered', 'certlatch.io/frozen'] :
      request.resource.resource == 'pods' && object.metadata.?labels[?'controller-revision-hash'].orValue('').startsWith('certlatch-') &&
        object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'StatefulSet') ? ['controller-revision-hash'] : []
    name: ownLabels
  - expression: "[object, oldObject].all(side,\n  side.metadata.?labels.orValue({}).all(key,
      key in variables.ownLabels ||\n    object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])
      &&\n  side.metadata.?annotations.orValue({}).all(key, key.startsWith('certlatch.io/')
      || key == 'deprecated.daemonset.template.generation' ||\n    object.metadata.?annotations[?key]
      == oldObject.metadata.?annotations[?key])) &&\nobject.metadata.?finalizers ==
      oldObject.metadata.?finalizers &&\nobject.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      &&\n[[dyn(object), dyn(oldObject)]].all(pair, \nrequest.resource.group == 'apps'
      ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n    v.all(side, side.all(key,
      key in ['template'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side, side[?'spec'][?'template'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'template'][?'metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['annotations'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'template'][?'metadata'][?'annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['certlatch.io/restarted-at', 'certlatch.io/revision']
      || v[0][?key] == v[1][?key]))) :\nrequest.resource.group == 'cassandra.datastax.com'
      && request.resource.resource == 'cassandradatacenters' ?\n  [pair.map(side,
      side[?'spec'].orValue({}))].all(v,\n    v.all(side, side.all(key, key in ['podTemplateSpec']
      || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side, side[?'spec'][?'podTemplateSpec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['metadata'] ||\n    (key == 'spec' &&
      !(key in v[1]) && v[0][key] == {'containers': []}) || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'podTemplateSpec'][?'metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['annotations'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'podTemplateSpec'][?'metadata'][?'annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8ssandra.io' && request.resource.resource
      == 'k8ssandraclusters' ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['cassandra'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'cassandra'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['metadata'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'cassandra'][?'metadata'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['pods'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'cassandra'][?'metadata'][?'pods'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['annotations'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'cassandra'][?'metadata'][?'pods'][?'annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8s.mariadb.com' && request.resource.resource
      == 'mariadbs' ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['podMetadata'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'podMetadata'].orValue({}))].all(v,\n    v.all(side, side.all(key,
      key in ['annotations'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'podMetadata'][?'annotations'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['certlatch.io/revision'] || v[0][?key] == v[1][?key])))
      :\nrequest.resource.group == 'rabbitmq.com' && request.resource.resource ==
      'rabbitmqclusters' ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['override'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'override'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['statefulSet'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'override'][?'statefulSet'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['spec'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'override'][?'statefulSet'][?'spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['template'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['annotations'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'spec'][?'override'][?'statefulSet'][?'spec'][?'template'][?'metadata'][?'annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'scylla.scylladb.com' && request.resource.resource
      == 'scyllaclusters' ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['forceRedeploymentReason'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'acid.zalan.do' && request.resource.resource
      == 'postgresqls' ?\n  [pair.map(side, side[?'spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['patroni'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side,
      side[?'spec'][?'patroni'].orValue({}))].all(v,\n    v.all(side, side.all(key,
      key in ['synchronous_node_count', 'retry_timeout', 'loop_wait', 'ttl'] || v[0][?key]
      == v[1][?key]))) :\npair[0][?'spec'] == pair[1][?'spec'])"
    name: changesOnlyOwn
  - expression: object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')
      == 'certlatch', dyn(m).?fieldsV1.orValue({}))
    name: ownFields
  - expression: "dyn(request.options).?fieldManager.orValue('') == 'certlatch' &&
      size(object.metadata.?managedFields.orValue([])) > 0 &&\nobject.metadata.?managedFields.orValue([]).all(m,
      m.?manager.orValue('') in ['certlatch', 'certlatch-nudge'] ||\n  oldObject.metadata.?managedFields.orValue([]).exists(old,
      old.?manager == m.?manager)) &&\nvariables.ownFields.all(own, own.all(key, key
      in ['f:metadata', 'f:spec']) &&\n  own[?'f:metadata'].orValue({}).all(key, key
      in ['f:annotations', 'f:labels']) &&\n  own[?'f:metadata'][?'f:annotations'].orValue({}).all(key,
      key == '.' || key.startsWith('f:certlatch.io/')) &&\n  own[?'f:metadata'][?'f:labels'].orValue({}).all(key,
      key == '.' || key.substring(2) in variables.ownLabels) &&\n  [[dyn(own), dyn({})]].all(pair,
      \nrequest.resource.group == 'apps' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:template'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:template'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:template'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/restarted-at', 'f:certlatch.io/revision']
      || v[0][?key] == v[1][?key]))) :\nrequest.resource.group == 'cassandra.datastax.com'
      && request.resource.resource == 'cassandradatacenters' ?\n  [pair.map(side,
      side[?'f:spec'].orValue({}))].all(v,\n    v.all(side, side.all(key, key in ['.',
      'f:podTemplateSpec'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] ||\n    (key == 'f:spec'
      && v.all(s, s[?key].orValue({}).all(k, k in ['.', 'f:containers']))) || v[0][?key]
      == v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8ssandra.io' && request.resource.resource
      == 'k8ssandraclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:cassandra'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:pods'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'][?'f:pods'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'][?'f:pods'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8s.mariadb.com' && request.resource.resource
      == 'mariadbs' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:podMetadata'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:podMetadata'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:annotations'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:podMetadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'rabbitmq.com' && request.resource.resource
      == 'rabbitmqclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:override'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:statefulSet'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:spec'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:template'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'scylla.scylladb.com' && request.resource.resource
      == 'scyllaclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:forceRedeploymentReason'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'acid.zalan.do' && request.resource.resource
      == 'postgresqls' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:patroni'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:patroni'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:synchronous_node_count', 'f:retry_timeout', 'f:loop_wait',
      'f:ttl'] || v[0][?key] == v[1][?key]))) :\npair[0][?'f:spec'] == pair[1][?'f:spec']))
      &&\n(!(request.resource.group == 'cassandra.datastax.com' && request.resource.resource
      == 'cassandradatacenters') || dyn(object).?spec.?podTemplateSpec.?spec.?containers.orValue([])
      ==\n  dyn(oldObject).?spec.?podTemplateSpec.?spec.?containers.orValue([]))"
    name: setsOnlyOwn
  - expression: "oldObject.metadata.?labels.orValue({}).all(key,\n  key in variables.ownLabels
      || key in object.metadata.?labels.orValue({})) &&\noldObject.metadata.?annotations.orValue({}).all(key,\n
      \ key.startsWith('certlatch.io/') || key in object.metadata.?annotations.orValue({}))
      &&\noldObject.metadata.?finalizers.orValue([]).all(item, item in object.metadata.?finalizers.orValue([]))
      &&\noldObject.metadata.?ownerReferences.orValue([]).all(item, item in object.metadata.?ownerReferences.orValue([]))
      &&\noldObject.metadata.?managedFields.orValue([]).all(old, [[\n  dyn(object.metadata.?managedFields.orValue([]).map(m,
      m.?manager == old.?manager && m.?operation == old.?operation &&\n    m.?apiVersion
      == old.?apiVersion && m.?subresource == old.?subresource,\n    dyn(m).?fieldsV1.orValue({}))[?0].orValue({})),\n
      \ dyn(dyn(old).?fieldsV1.orValue({}))]].all(pair, \nrequest.resource.group ==
      'apps' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:template'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:template'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:template'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/restarted-at', 'f:certlatch.io/revision']
      || v[0][?key] == v[1][?key]))) :\nrequest.resource.group == 'cassandra.datastax.com'
      && request.resource.resource == 'cassandradatacenters' ?\n  [pair.map(side,
      side[?'f:spec'].orValue({}))].all(v,\n    v.all(side, side.all(key, key in ['.',
      'f:podTemplateSpec'] || v[0][?key] == v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] ||\n    (key == 'f:spec'
      && v.all(s, s[?key].orValue({}).all(k, k in ['.', 'f:containers']))) || v[0][?key]
      == v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:podTemplateSpec'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8ssandra.io' && request.resource.resource
      == 'k8ssandraclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:cassandra'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:pods'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'][?'f:pods'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:cassandra'][?'f:metadata'][?'f:pods'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'k8s.mariadb.com' && request.resource.resource
      == 'mariadbs' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:podMetadata'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:podMetadata'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:annotations'] || v[0][?key] == v[1][?key]))) &&\n
      \ [pair.map(side, side[?'f:spec'][?'f:podMetadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'rabbitmq.com' && request.resource.resource
      == 'rabbitmqclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:override'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:statefulSet'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:spec'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:template'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:metadata'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'][?'f:metadata'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:annotations'] || v[0][?key] ==
      v[1][?key]))) &&\n  [pair.map(side, side[?'f:spec'][?'f:override'][?'f:statefulSet'][?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:certlatch.io/revision'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'scylla.scylladb.com' && request.resource.resource
      == 'scyllaclusters' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:forceRedeploymentReason'] || v[0][?key]
      == v[1][?key]))) :\nrequest.resource.group == 'acid.zalan.do' && request.resource.resource
      == 'postgresqls' ?\n  [pair.map(side, side[?'f:spec'].orValue({}))].all(v,\n
      \   v.all(side, side.all(key, key in ['.', 'f:patroni'] || v[0][?key] == v[1][?key])))
      &&\n  [pair.map(side, side[?'f:spec'][?'f:patroni'].orValue({}))].all(v,\n    v.all(side,
      side.all(key, key in ['.', 'f:synchronous_node_count', 'f:retry_timeout', 'f:loop_wait',
      'f:ttl'] || v[0][?key] == v[1][?key]))) :\npair[0][?'f:spec'] == pair[1][?'f:spec']))"
    name: removesOnlyOwn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: certlatch-own-patches
spec:
  policyName: certlatch-own-patches
  validationActions:
  - Deny
