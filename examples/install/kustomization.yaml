apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../config/default

images:
- name: registry.invalid/certlatch
  newName: registry.example.com/certlatch
  newTag: v0.1.0

# If the Percona operator's ServiceAccount has an unusual name, uncomment the following and put that
# name in it. It replaces the usual names, so list all that you use, with commas between them.
# For another operator, put the name of its profile, which its page in docs/databases has, in place
# of percona-mongodb. For scylla, keep only the first target.
#replacements:
#- sourceValue: mongo-psmdb-operator
#  targets:
#  - select: {kind: ValidatingAdmissionPolicy, name: certlatch-percona-mongodb}
#    fieldPaths:
#    - spec.matchConditions.[name=by-the-operator].expression
#    options: {delimiter: '"', index: 1}
#  - select: {kind: ValidatingAdmissionPolicy, name: certlatch-operators}
#    fieldPaths:
#    - spec.matchConditions.[name=by-an-operator].expression
#    - spec.variables.[name=accounts].expression
#    options: {delimiter: ',(percona-mongodb),', index: 1}
#  - select: {kind: ValidatingAdmissionPolicy, name: certlatch-secrets}
#    fieldPaths:
#    - spec.variables.[name=accounts].expression
#    options: {delimiter: ',(percona-mongodb),', index: 1}
