apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: app
  namespace: shop
spec:
  issuer:
    ca: {name: team-ca}
  secrets:
  - name: app-tls
    role: tls
    source: Generate
    tls:
      dnsNames: [app.shop.svc.cluster.local]
