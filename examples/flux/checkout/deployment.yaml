apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: checkout
  annotations:
    certlatch.io/on-change: restart
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
      - name: checkout
        image: registry.example.com/checkout
        env:
        - name: DATABASE_URL
          valueFrom: {secretKeyRef: {name: orders-checkout, key: uri}}
        volumeMounts:
        - {name: roots, mountPath: /etc/orders, readOnly: true}
      volumes:
      - name: roots
        configMap: {name: orders-roots}
