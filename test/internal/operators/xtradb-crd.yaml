# A stand-in that takes any fields. XTRADB_CRDS names the real definitions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: perconaxtradbclusters.pxc.percona.com
spec:
  group: pxc.percona.com
  scope: Namespaced
  names: {kind: PerconaXtraDBCluster, plural: perconaxtradbclusters, shortNames: [pxc]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
