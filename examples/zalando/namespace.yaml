apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    certlatch.io/gate: enforce
