samples:
- spec: {datacenter: {racks: [{volumes: [{name: a}], volumeMounts: [{name: a}]}]}}
excluded:
- fields: [spec.alternator.servingCertificate.userManagedOptions.secretName]
  reason: The operator never reads it. The pods mount a Secret of a fixed name, which the role servingCertificate covers.
