# A stand-in that takes any fields. docs/develop/testing.md says how to test with the real definition.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mariadbs.k8s.mariadb.com}
spec:
  group: k8s.mariadb.com
  scope: Namespaced
  names: {kind: MariaDB, plural: mariadbs}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
