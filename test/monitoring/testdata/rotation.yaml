# Rollouts and changes of CA.
rule_files: [../../../config/monitoring/alerts.yaml]
evaluation_interval: 5m
tests:
- name: a renewal that does not reach the pods, across a change of leader
  interval: 5m
  input_series:
  - series: certlatch_secretset_rollout_pending{namespace="shop", secretset="orders", pod="a"}
    values: 0 1x5 stale
  - series: certlatch_secretset_rollout_pending{namespace="shop", secretset="orders", pod="b"}
    values: _x7 1x10 0x3
  alert_rule_test:
  - {alertname: CertlatchRolloutStuck, eval_time: 60m, exp_alerts: []}
  - alertname: CertlatchRolloutStuck
    eval_time: 65m
    exp_alerts: &rollout
    - exp_labels: {severity: warning, namespace: shop, secretset: orders}
      exp_annotations:
        summary: New certificates have not reached a database's pods.
        description: >-
          Pods of the database of SecretSet shop/orders have lacked the present certificates, or not been ready, for over an hour.
          See which with certlatch status orders -n shop.
  - {alertname: CertlatchRolloutStuck, eval_time: 90m, exp_alerts: []}

- name: two steps of 90 minutes with no gap, and a third that sticks
  interval: 5m
  input_series:
  - series: certlatch_secretset_rollout_pending{namespace="shop", secretset="orders"}
    values: 1x70
  - series: certlatch_rotation_step_start_timestamp_seconds{namespace="shop", secretset="orders", step="Trust"}
    values: 0x17 stale
  - series: certlatch_rotation_step_start_timestamp_seconds{namespace="shop", secretset="orders", step="Switch"}
    values: _x18 5400x17 stale
  - series: certlatch_rotation_step_start_timestamp_seconds{namespace="shop", secretset="orders", step="Drop"}
    values: _x36 10800x34
  alert_rule_test:
  - {alertname: CertlatchRolloutStuck, eval_time: 85m, exp_alerts: []}
  - {alertname: CertlatchRolloutStuck, eval_time: 175m, exp_alerts: []}
  - {alertname: CertlatchRolloutStuck, eval_time: 295m, exp_alerts: []}
  - {alertname: CertlatchRolloutStuck, eval_time: 300m, exp_alerts: *rollout}

- name: an approval that comes after 27 hours
  interval: 5m
  input_series:
  - series: certlatch_secretset_rollout_pending{namespace="shop", secretset="orders"}
    values: 0x330
  - series: certlatch_rotation_step_start_timestamp_seconds{namespace="shop", secretset="orders", step="Trust"}
    values: 0x323 stale
  - series: certlatch_rotation_step_start_timestamp_seconds{namespace="shop", secretset="orders", step="Switch"}
    values: _x324 97200x6
  alert_rule_test:
  - {alertname: CertlatchRotationStuck, eval_time: 25h, exp_alerts: []}
  - alertname: CertlatchRotationStuck
    eval_time: 26h
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders, step: Trust}
      exp_annotations:
        summary: A change of CA has stopped.
        description: >-
          SecretSet shop/orders has been in the step Trust for 1d 2h 0m 0s.
          See what it waits for with certlatch status orders -n shop.
  - {alertname: CertlatchRolloutStuck, eval_time: 26h, exp_alerts: []}
  - {alertname: CertlatchRotationStuck, eval_time: 27h, exp_alerts: []}

- name: an application that misses a renewal, whose old certificate has ten hours left
  interval: 5m
  input_series:
  - series: certlatch_reader_behind_timestamp_seconds{namespace="shop", secretset="orders", reader="Deployment checkout/web"}
    values: 0x80 stale
  - series: certlatch_reader_certificate_expiry_timestamp_seconds{namespace="shop", secretset="orders", reader="Deployment checkout/web"}
    values: 36000x80 stale
  alert_rule_test:
  - {alertname: CertlatchReaderBehind, eval_time: 15m, exp_alerts: []}
  - alertname: CertlatchReaderBehind
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders, reader: Deployment checkout/web}
      exp_annotations:
        summary: An application has not loaded a change, and holds up any change of CA.
        description: >-
          Deployment checkout/web has been behind SecretSet shop/orders for 20m 0s.
          Restart it, or annotate it certlatch.io/on-change; see certlatch status orders -n shop.
  - {alertname: CertlatchReaderCertificateExpiring, eval_time: 300m, exp_alerts: []}
  - alertname: CertlatchReaderCertificateExpiring
    eval_time: 305m
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, secretset: orders, reader: Deployment checkout/web}
      exp_annotations:
        summary: An application runs on a certificate that is about to expire.
        description: >-
          Deployment checkout/web has not loaded the present certificate of SecretSet shop/orders.
          Restart it; see certlatch status orders -n shop.
  - {alertname: CertlatchReaderCertificateExpiring, eval_time: 410m, exp_alerts: []}
