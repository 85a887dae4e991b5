# An application in a namespace of its own. It waits for the database's set, and needs no order.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- secretset.yaml
- deployment.yaml
