# A stand-in that takes any fields. PERCONA_CRDS names the real definitions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: perconaservermongodbs.psmdb.percona.com
spec:
  group: psmdb.percona.com
  scope: Namespaced
  names: {kind: PerconaServerMongoDB, plural: perconaservermongodbs, shortNames: [psmdb]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
