rule_files: [../../../charts/syncgov/files/alerts.yaml]
tests:
  - name: a healthy install is silent
    input_series:
      - {series: syncgov_events_dropped_total, values: 0x120}
      - {series: syncgov_webhook_reachable, values: 1x30 0x3 1x86}
      - {series: 'syncgov_syncs{state="hung"}', values: 0x30 1x2 0x87}
      - {series: 'syncgov_actions_total{reason="ReplicasKept"}', values: 0+5x120}
      - {series: 'syncgov_actions_total{reason="Fight"}', values: 0x30 1x90}
      - {series: 'syncgov_api_calls_total{result="stale"}', values: 0+1x120}
      - {series: 'syncgov_certificate_expiry_timestamp_seconds{certificate="leaf"}', values: 864000x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: no pod
    alert_rule_test:
      - {alertname: SyncgovDown, eval_time: 9m, exp_alerts: []}
      - alertname: SyncgovDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No syncgov pod is up, so deadlines and replica counts are not protected."}

  - name: everything else at once
    input_series:
      - {series: syncgov_events_dropped_total, values: 0x120}
      - {series: syncgov_webhook_reachable, values: 0x120}
      - {series: 'syncgov_syncs{state="hung"}', values: 1x120}
      - {series: 'syncgov_syncs{state="held"}', values: 2x120}
      - {series: 'syncgov_actions_total{reason="HelmLoop"}', values: 0+1x120}
      - {series: 'syncgov_api_calls_total{result="timeout"}', values: 0+1x120}
      - {series: 'syncgov_certificate_expiry_timestamp_seconds{certificate="leaf"}', values: 86400x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="SyncgovWebhookUnreachable"}', value: 1}
          - {labels: '{alertname="SyncgovSyncHung"}', value: 1}
          - {labels: '{alertname="SyncgovSyncHeld"}', value: 1}
          - {labels: '{alertname="SyncgovStorm"}', value: 1}
          - {labels: '{alertname="SyncgovAPICallsFailing"}', value: 1}
          - {labels: '{alertname="SyncgovCertificateExpiring"}', value: 1}
