# The alerts that act within minutes.
rule_files: [../../../config/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: lost material fires at once and ends when it is restored
  interval: 1m
  input_series:
  - series: certlatch_material_lost{namespace="shop", secretset="orders", secret="orders-key", pod="a"}
    values: _x5 1x5 stale
  alert_rule_test:
  - {alertname: CertlatchMaterialLost, eval_time: 4m, exp_alerts: []}
  - alertname: CertlatchMaterialLost
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, secretset: orders, secret: orders-key}
      exp_annotations:
        summary: A key or password that data may depend on is lost.
        description: >-
          Secret shop/orders-key has lost its material, and certlatch will not generate it again.
          Restore it from a backup; see certlatch status orders -n shop.
  - {alertname: CertlatchMaterialLost, eval_time: 11m, exp_alerts: []}

- name: a hold fires after 15 minutes and ends on release
  interval: 1m
  input_series:
  - series: certlatch_database_held_seconds{namespace="shop", kind="StatefulSet", name="orders", pod="a"}
    values: 0+60x20 stale
  alert_rule_test:
  - {alertname: CertlatchDatabaseHeld, eval_time: 15m, exp_alerts: []}
  - alertname: CertlatchDatabaseHeld
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, kind: StatefulSet, name: orders}
      exp_annotations:
        summary: A database is waiting for its Secrets.
        description: >-
          StatefulSet shop/orders has been held for 16m 0s.
          See what it waits for with certlatch status orders -n shop.
  - {alertname: CertlatchDatabaseHeld, eval_time: 21m, exp_alerts: []}

- name: a set fires once not ready for 15 minutes, across a change of leader
  interval: 1m
  input_series:
  - series: certlatch_secretset_ready{namespace="shop", secretset="orders", pod="a"}
    values: 0x7 stale
  - series: certlatch_secretset_ready{namespace="shop", secretset="orders", pod="b"}
    values: _x8 0x10 1x5
  - series: certlatch_secretset_ready{namespace="shop", secretset="healthy", pod="b"}
    values: 1x25
  alert_rule_test:
  - {alertname: CertlatchSecretSetNotReady, eval_time: 14m, exp_alerts: []}
  - alertname: CertlatchSecretSetNotReady
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders}
      exp_annotations:
        summary: A SecretSet is not ready.
        description: >-
          SecretSet shop/orders has not been ready for 15 minutes.
          See why with certlatch status orders -n shop.
  - {alertname: CertlatchSecretSetNotReady, eval_time: 19m, exp_alerts: []}

- name: failures fire even at the slowest retry, and a short burst does not
  interval: 1m
  input_series:
  - series: certlatch_issuance_failures_total{namespace="shop", secretset="orders", pod="a"}
    values: 0 1x16 2x16 3x40
  - series: certlatch_issuance_failures_total{namespace="shop", secretset="burst", pod="a"}
    values: 0+5x5 25x70
  alert_rule_test:
  - {alertname: CertlatchIssuanceFailing, eval_time: 30m, exp_alerts: []}
  - alertname: CertlatchIssuanceFailing
    eval_time: 31m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders}
      exp_annotations:
        summary: An issuer keeps failing.
        description: >-
          SecretSet shop/orders keeps failing to get a certificate.
          See the issuer's answer with certlatch status orders -n shop.
  - {alertname: CertlatchIssuanceFailing, eval_time: 56m, exp_alerts: []}

- name: certlatch's reconcile errors fire, and another program's do not
  interval: 1m
  input_series:
  - series: controller_runtime_reconcile_errors_total{job="certlatch", controller="secretset", pod="a"}
    values: 0+1x35 35x30
  - series: controller_runtime_reconcile_errors_total{job="other", controller="other"}
    values: 0+1x65
  alert_rule_test:
  - {alertname: CertlatchReconcileErrors, eval_time: 30m, exp_alerts: []}
  - alertname: CertlatchReconcileErrors
    eval_time: 31m
    exp_alerts:
    - exp_labels: {severity: warning, controller: secretset}
      exp_annotations:
        summary: certlatch keeps failing to reconcile.
        description: >-
          The secretset controller of certlatch keeps returning errors. Read the leader's log.
  - {alertname: CertlatchReconcileErrors, eval_time: 56m, exp_alerts: []}

- name: a standby that does not take over fires after 10 minutes
  interval: 1m
  input_series:
  - series: leader_election_master_status{name="certlatch", pod="a"}
    values: 1x14 stale
  - series: leader_election_master_status{name="certlatch", pod="b"}
    values: 0x29 1x5
  alert_rule_test:
  - {alertname: CertlatchNoLeader, eval_time: 14m, exp_alerts: []}
  - {alertname: CertlatchNoLeader, eval_time: 24m, exp_alerts: []}
  - alertname: CertlatchNoLeader
    eval_time: 25m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: certlatch is not running, or is not being scraped.
        description: >-
          No certlatch replica reports that it leads, so its other alerts cannot fire.
          If it is down, nothing is released or renewed. Check its pods and the scrape target.
  - {alertname: CertlatchNoLeader, eval_time: 30m, exp_alerts: []}

- name: no scrape at all fires, whoever else leads
  interval: 1m
  input_series:
  - series: leader_election_master_status{name="other"}
    values: 1x15
  alert_rule_test:
  - alertname: CertlatchNoLeader
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: certlatch is not running, or is not being scraped.
        description: >-
          No certlatch replica reports that it leads, so its other alerts cannot fire.
          If it is down, nothing is released or renewed. Check its pods and the scrape target.

- name: a changed Secret fires after 5 minutes and ends when it is put back
  interval: 1m
  input_series:
  - series: certlatch_secret_changed{namespace="shop", secretset="orders", secret="orders-users", pod="a"}
    values: 1x8 stale
  alert_rule_test:
  - {alertname: CertlatchSecretChanged, eval_time: 4m, exp_alerts: []}
  - alertname: CertlatchSecretChanged
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders, secret: orders-users}
      exp_annotations:
        summary: A Secret has changed under a database that may not follow.
        description: >-
          Secret shop/orders-users, or its source, has changed since the database started on it.
          Put it back or confirm the change; see certlatch status orders -n shop.
  - {alertname: CertlatchSecretChanged, eval_time: 9m, exp_alerts: []}

- name: a store that misses three exports fires, and one that changes after each export does not
  interval: 5m
  input_series:
  - series: certlatch_store_exported{namespace="shop", secretset="orders", pod="a"}
    values: 0x47 1x2
  - series: certlatch_store_exported{namespace="shop", secretset="busy", pod="a"}
    values: 0x10 1 0x10 1 0x10 1 0x10 1 0x2
  alert_rule_test:
  - {alertname: CertlatchStoreNotExported, eval_time: 3h29m, exp_alerts: []}
  - alertname: CertlatchStoreNotExported
    eval_time: 3h30m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, secretset: orders}
      exp_annotations:
        summary: A store has changes that are in no backup.
        description: >-
          The store of SecretSet shop/orders has changed since its last export, or was never exported.
          Read the log of the CronJob certlatch-backup, or run certlatch export.
  - {alertname: CertlatchStoreNotExported, eval_time: 4h, exp_alerts: []}
