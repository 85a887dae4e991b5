apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
  annotations:
    # After what it waits for, which is in the default wave, 0. Argo CD retries a refused object only once
    # the rest of its wave is healthy, so a SecretSet beside a refused Certificate would wait for ever.
    argocd.argoproj.io/sync-wave: "1"
spec:
  database: {kind: PerconaServerMongoDB, name: orders}
  # All five that the database reads are listed, so that they exist before the database is applied.
  secrets:
  - {name: orders-ssl, role: ssl, from: {name: orders-ssl-issued}}
  - {name: orders-ssl-internal, role: sslInternal, from: {name: orders-ssl-issued}}
  - {name: orders-users, role: users, source: Generate}
  - {name: orders-mongodb-keyfile, role: keyFile, source: Generate}
  - {name: orders-mongodb-encryption-key, role: encryptionKey, source: Generate}
  # For the application in ../../checkout. Nothing leaves this namespace until a set there asks.
  - name: orders-checkout
    role: password
    source: Generate
    shareWith: [{namespace: checkout}]
    keys:
    - {name: password}
    - name: uri
      template: mongodb://checkout:{{ .password | urlescape }}@orders-mongos.shop.svc.cluster.local/?tls=true&tlsCAFile=/etc/orders/ca.crt
  trustBundle:
    name: orders-roots
    shareWith: [{namespace: checkout}]
