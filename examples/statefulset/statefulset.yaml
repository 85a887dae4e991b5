apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: shop
spec:
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels:
        app: ledger
        certlatch.io/set: ledger   # hold these pods until this SecretSet is ready
    spec:
      containers:
      - name: postgres
        image: docker.io/library/postgres:17
        env:
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef: {name: ledger-admin, key: password}
        - {name: PGDATA, value: /var/lib/postgresql/pgdata}
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql}
        - {name: tls, mountPath: /etc/tls}
      volumes:
      - name: tls
        secret: {secretName: ledger-tls}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
