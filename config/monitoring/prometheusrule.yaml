# Generated from alerts.yaml by make generate. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: certlatch
spec:
  groups:
  - name: certlatch
    rules:
    - alert: CertlatchMaterialLost
      expr: max by (namespace, secretset, secret) (certlatch_material_lost) == 1
      labels:
        severity: critical
      annotations:
        summary: A key or password that data may depend on is lost.
        description: >-
          Secret {{ $labels.namespace }}/{{ $labels.secret }} has lost its material, and certlatch will not generate it again.
          Restore it from a backup; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchSecretChanged
      expr: max by (namespace, secretset, secret) (certlatch_secret_changed) == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: A Secret has changed under a database that may not follow.
        description: >-
          Secret {{ $labels.namespace }}/{{ $labels.secret }}, or its source, has changed since the database started on it.
          Put it back or confirm the change; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchStoreNotExported
      expr: max by (namespace, secretset) (certlatch_store_exported) == 0
      for: 3h30m
      labels:
        severity: warning
      annotations:
        summary: A store has changes that are in no backup.
        description: >-
          The store of SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} has changed since its last export, or was never exported.
          Read the log of the CronJob certlatch-backup, or run certlatch export.
    - alert: CertlatchCertificateExpiring
      expr: |
        max by (namespace, secretset, secret) (certlatch_certificate_expiry_timestamp_seconds) - time()
          < clamp(max_over_time(
            (max by (namespace, secretset, secret) (certlatch_certificate_expiry_timestamp_seconds) - time())[30d:1h]
          ) / 4, 0, 7 * 86400)
        > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: A certificate is overdue for renewal.
        description: >-
          The chain in Secret {{ $labels.namespace }}/{{ $labels.secret }} expires in {{ $value | humanizeDuration }}.
          Check its issuer; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchCertificateExpired
      expr: max by (namespace, secretset, secret) (certlatch_certificate_expiry_timestamp_seconds) <= time()
      labels:
        severity: critical
      annotations:
        summary: A certificate has expired.
        description: >-
          The chain in Secret {{ $labels.namespace }}/{{ $labels.secret }} has expired.
          Reissue it; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchDatabaseHeld
      expr: max by (namespace, kind, name) (certlatch_database_held_seconds) > 15 * 60
      labels:
        severity: warning
      annotations:
        summary: A database is waiting for its Secrets.
        description: >-
          {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been held for {{ $value | humanizeDuration }}.
          See what it waits for with certlatch status {{ $labels.name }} -n {{ $labels.namespace }}.
    - alert: CertlatchSecretSetNotReady
      expr: max by (namespace, secretset) (certlatch_secretset_ready) == 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: A SecretSet is not ready.
        description: >-
          SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} has not been ready for 15 minutes.
          See why with certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchRolloutStuck
      expr: |
        max by (namespace, secretset) (certlatch_secretset_rollout_pending) == 1
          unless max by (namespace, secretset) (certlatch_rotation_step_start_timestamp_seconds) > time() - 3600
      for: 1h
      labels:
        severity: warning
      annotations:
        summary: New certificates have not reached a database's pods.
        description: >-
          Pods of the database of SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} have lacked the present certificates, or not been ready, for over an hour.
          See which with certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchReaderBehind
      expr: time() - max by (namespace, secretset, reader) (certlatch_reader_behind_timestamp_seconds) > 15 * 60
      labels:
        severity: warning
      annotations:
        summary: An application has not loaded a change, and holds up any change of CA.
        description: >-
          {{ $labels.reader }} has been behind SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} for {{ $value | humanizeDuration }}.
          Restart it, or annotate it certlatch.io/on-change; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchReaderCertificateExpiring
      expr: |
        max by (namespace, secretset, reader) (certlatch_reader_certificate_expiry_timestamp_seconds) - time()
          < clamp_max(time() - max by (namespace, secretset, reader) (certlatch_reader_behind_timestamp_seconds), 7 * 86400)
      labels:
        severity: critical
      annotations:
        summary: An application runs on a certificate that is about to expire.
        description: >-
          {{ $labels.reader }} has not loaded the present certificate of SecretSet {{ $labels.namespace }}/{{ $labels.secretset }}.
          Restart it; see certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchRotationStuck
      expr: time() - max by (namespace, secretset, step) (certlatch_rotation_step_start_timestamp_seconds) > 25 * 3600
      labels:
        severity: warning
      annotations:
        summary: A change of CA has stopped.
        description: >-
          SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} has been in the step {{ $labels.step }} for {{ $value | humanizeDuration }}.
          See what it waits for with certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchIssuanceFailing
      expr: sum by (namespace, secretset) (increase(certlatch_issuance_failures_total[20m])) > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: An issuer keeps failing.
        description: >-
          SecretSet {{ $labels.namespace }}/{{ $labels.secretset }} keeps failing to get a certificate.
          See the issuer's answer with certlatch status {{ $labels.secretset }} -n {{ $labels.namespace }}.
    - alert: CertlatchReconcileErrors
      expr: sum by (controller) (increase(controller_runtime_reconcile_errors_total{job="certlatch"}[20m])) > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: certlatch keeps failing to reconcile.
        description: The {{ $labels.controller }} controller of certlatch keeps returning errors. Read the leader's log.
    - alert: CertlatchNoLeader
      expr: absent(leader_election_master_status{name="certlatch"} == 1)
      for: 10m
      labels:
        severity: critical
      annotations:
        summary: certlatch is not running, or is not being scraped.
        description: >-
          No certlatch replica reports that it leads, so its other alerts cannot fire.
          If it is down, nothing is released or renewed. Check its pods and the scrape target.
