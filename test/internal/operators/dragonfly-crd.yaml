# A stand-in that takes any fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dragonflies.dragonflydb.io}
spec:
  group: dragonflydb.io
  scope: Namespaced
  names: {kind: Dragonfly, plural: dragonflies}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
