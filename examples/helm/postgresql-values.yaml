fullnameOverride: accounts
auth:
  existingSecret: accounts-passwords
  username: app
  database: app
primary:
  podLabels:
    certlatch.io/set: accounts
