apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: Cluster, name: orders}
  unlisted: Generate
  trustBundle:
    name: orders-roots
    shareWith: [{namespace: checkout}]
  secrets:
  - name: orders-app
    role: app
    source: Generate
    shareWith: [{namespace: checkout}]
    keys:
    - name: verified-uri
      template: >-
        postgresql://{{ .username | urlescape }}:{{ .password | urlescape }}@orders-rw.shop.svc/app?sslmode=verify-full
