- name: one pod of two is up
  spec: {replicas: 2}
  status: {replicas: 2, readyReplicas: 1}
  started: true
- name: up
  spec: {template: {spec: {containers: [{env: [{valueFrom: {secretKeyRef: {name: a, key: k}}}]}]}}}
  status: {replicas: 1, readyReplicas: 1}
  needs: a/k
  ready: true
  started: true
  origins: {named: a}
- name: scaled to zero
  spec: {replicas: 0}
