# One troubled set as Prometheus stores it, which gives every dashboard panel something to show.
- series: certlatch_database_held_seconds{job="certlatch", namespace="shop", kind="StatefulSet", name="orders"}
  values: "0+60x10"
- series: certlatch_secretset_ready{job="certlatch", namespace="shop", secretset="orders"}
  values: "0x10"
- series: certlatch_certificate_expiry_timestamp_seconds{job="certlatch", namespace="shop", secretset="orders", secret="orders-tls"}
  values: "86400x10"
- series: certlatch_material_lost{job="certlatch", namespace="shop", secretset="orders", secret="orders-key"}
  values: "1x10"
- series: certlatch_issuance_failures_total{job="certlatch", namespace="shop", secretset="orders"}
  values: "0+1x10"
- series: controller_runtime_reconcile_errors_total{job="certlatch", controller="secretset"}
  values: "0+1x10"
- series: leader_election_master_status{job="certlatch", name="certlatch"}
  values: "1x10"
- series: certlatch_secretset_rollout_pending{job="certlatch", namespace="shop", secretset="orders"}
  values: "1x10"
- series: certlatch_rotation_step_start_timestamp_seconds{job="certlatch", namespace="shop", secretset="orders", step="Trust"}
  values: "0x10"
