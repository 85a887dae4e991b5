samples:
- spec: {tls: {secretName: certificate}}
excluded:
- fields: [spec.secretBackend.vault]
  reason: These are paths and roles in Vault, whose agent writes files into the pod.
- fields: [spec.image]
  reason: Its description only mentions pull secrets.
