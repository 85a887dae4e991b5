samples:
- spec: {tls: {secretName: tls, caFile: ca.crt}}
excluded:
- fields: [spec.clone.s3_secret_access_key]
  reason: It is the key itself.
- fields: ["spec.preparedDatabases.*.secretNamespace"]
  reason: It is a namespace, to which certlatch does not follow the users' Secrets.
- fields: ["spec.{usersIgnoringSecretRotation,usersWithSecretRotation,usersWithInPlaceSecretRotation}"]
  reason: These are users, whose Secrets follow from spec.users.
