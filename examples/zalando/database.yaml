apiVersion: acid.zalan.do/v1
kind: postgresql
metadata:
  name: orders
  namespace: shop
spec:
  teamId: retail
  numberOfInstances: 2
  postgresql: {version: "17"}
  volume: {size: 100Gi}
  users:
    app: []
  databases:
    orders: app
  spiloFSGroup: 103   # lets PostgreSQL read its private key
  tls:
    secretName: orders-tls
