apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: orders
  namespace: shop
spec:
  database: {kind: ScyllaCluster, name: orders}
  secrets:
  - name: orders-agent-config   # wait for your secret store
    role: scyllaAgentConfig
  - name: orders-tls
    role: tls
    source: Generate
    tls:
      dnsNames: [orders-client.shop.svc, "*.shop.svc"]
