apiVersion: v1
kind: Secret
metadata:
  name: redhat
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"registry.connect.redhat.com": {"username": "robot", "password": "hunter2"}}}'
