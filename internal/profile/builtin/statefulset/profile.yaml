# A database that has no operator. The strategy reads its Secrets, pods and volumes from the pod template.
apiVersion: profile.certlatch.io/v1
kind: Profile
metadata: {name: statefulset}
database:
  group: apps
  version: v1
  kind: StatefulSet
  resource: statefulsets
  probe: |
    selector: {matchLabels: {probe: probe}}
    template: {metadata: {labels: {probe: probe}}, spec: {containers: [{name: probe, image: probe.invalid/probe}]}}
strategy: statefulset

status:
  started: status.?replicas.default(0) > 0
  ready: status.?readyReplicas.default(0) >= math.greatest(spec.?replicas.default(1), 1)

volumes:
  needSpec: true
  claimSpecs:
  - spec.volumeClaimTemplates[].spec

rollout:
  restart:
    field: [spec, template, metadata, annotations, certlatch.io/revision]
    podAnnotation: certlatch.io/revision
