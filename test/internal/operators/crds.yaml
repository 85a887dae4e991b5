# Stand-ins that take any fields. docs/develop/testing.md says how to test with the real definitions.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scyllaclusters.scylla.scylladb.com}
spec:
  group: scylla.scylladb.com
  scope: Namespaced
  names: {kind: ScyllaCluster, plural: scyllaclusters}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scylladbdatacenters.scylla.scylladb.com}
spec:
  group: scylla.scylladb.com
  scope: Namespaced
  names: {kind: ScyllaDBDatacenter, plural: scylladbdatacenters}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cassandradatacenters.cassandra.datastax.com}
spec:
  group: cassandra.datastax.com
  scope: Namespaced
  names: {kind: CassandraDatacenter, plural: cassandradatacenters}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: k8ssandraclusters.k8ssandra.io}
spec:
  group: k8ssandra.io
  scope: Namespaced
  names: {kind: K8ssandraCluster, plural: k8ssandraclusters}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: replicatedsecrets.replication.k8ssandra.io}
spec:
  group: replication.k8ssandra.io
  scope: Namespaced
  names: {kind: ReplicatedSecret, plural: replicatedsecrets}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: medusaconfigurations.medusa.k8ssandra.io}
spec:
  group: medusa.k8ssandra.io
  scope: Namespaced
  names: {kind: MedusaConfiguration, plural: medusaconfigurations}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clientconfigs.config.k8ssandra.io}
spec:
  group: config.k8ssandra.io
  scope: Namespaced
  names: {kind: ClientConfig, plural: clientconfigs}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: poolers.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  scope: Namespaced
  names: {kind: Pooler, plural: poolers}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
