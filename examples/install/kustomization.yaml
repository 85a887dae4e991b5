apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../config/default

images:
- name: registry.invalid/certlatch
  newName: registry.example.com/certlatch
  newTag: v0.1.0

# Optional: the names, joined by commas, of the ServiceAccounts that the Percona operator runs under.
# Each operator has such a policy: certlatch-scylla, -cassandra, -k8ssandra and -cloudnative-pg.
replacements:
- sourceValue: mongo-psmdb-operator
  targets:
  - select: {kind: ValidatingAdmissionPolicy, name: certlatch-percona-mongodb}
    fieldPaths:
    - spec.matchConditions.[name=by-the-operator].expression
    options: {delimiter: '"', index: 1}
