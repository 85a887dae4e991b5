apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: app
  namespace: shop
spec:
  issuer:
    stepCA:
      url: https://ca.example.com
      rootFingerprint: "0000000000000000000000000000000000000000000000000000000000000000"
      provisioner: databases
      password: {name: step-password}
  secrets:
  - name: app-tls
    role: tls
    source: Generate
    tls:
      dnsNames: [app.shop.svc.cluster.local]
