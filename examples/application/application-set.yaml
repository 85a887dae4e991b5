apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: checkout
  namespace: checkout
spec:
  trustBundle:
    name: orders-roots
    from: {namespace: shop, name: orders-roots}
  secrets:
  - name: orders-app
    role: opaque
    from: {namespace: shop, name: orders-app}
