rule_files: [../../../charts/syncgov/files/alerts.yaml]
tests:
  - name: a healthy install is silent
    interval: 1m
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
    interval: 1m
    alert_rule_test:
      - {alertname: SyncgovDown, eval_time: 9m, exp_alerts: []}
      - alertname: SyncgovDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No syncgov pod is up, so deadlines and replica counts are not protected.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails

  - name: everything else at once
    interval: 1m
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

  - name: an alert names its Application, however the scrape labels its namespace
    interval: 1m
    input_series:
      - {series: 'syncgov_syncs{namespace="ops", state="hung"}', values: 1x120}
      - {series: 'syncgov_syncs{namespace="ops", state="held"}', values: 1x120}
      - {series: 'syncgov_application_state{namespace="argocd", name="shop", project="web", state="hung"}', values: 1x120}
      - {series: 'syncgov_application_state{namespace="ops", exported_namespace="team", name="db", project="data", state="held"}', values: 1x120}
      - {series: 'syncgov_application_state{namespace="argocd", name="mesh", project="infra", state="self-heal-loop"}', values: 1x10 stale _x3 1x105}
      - {series: 'syncgov_application_state{namespace="argocd", name="brief", project="infra", state="self-heal-loop"}', values: _x10 1x10 stale}
      - {series: 'syncgov_application_state{namespace="argocd", name="old", project="web", state="deletion-stuck"}', values: 1x120}
    alert_rule_test:
      - alertname: SyncgovSyncHung
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: argocd, name: shop, project: web}
            exp_annotations:
              summary: A sync of argocd/shop (project web) does not stop when terminated. Its destination does not answer, or Argo CD's application controller needs a restart. Run syncgov status.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-hung-sync
      - alertname: SyncgovSyncHeld
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db, project: data}
            exp_annotations:
              summary: Application team/db (project data) takes no commits until a person syncs or releases it. Run syncgov status.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-sync-that-ended-or-failed
      - alertname: SyncgovSelfHealLoop
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argocd, name: mesh, project: infra}
            exp_annotations:
              summary: Application argocd/mesh (project infra) self-heals in a loop, because something undoes each sync. Run syncgov status.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#self-heal-loops
      - alertname: SyncgovDeletionStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argocd, name: old, project: web}
            exp_annotations:
              summary: Application argocd/old (project web) has been deleting for longer than its syncTimeout. Run syncgov status.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#stuck-deletions
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{name="brief", alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: every other alert has syncgov's namespace
    interval: 1m
    input_series:
      - {series: 'syncgov_events_dropped_total{namespace="ops", job="syncgov", instance="a"}', values: 0x120}
      - {series: 'leader_election_master_status{namespace="ops", job="syncgov", instance="a"}', values: 0x120}
      - {series: 'leader_election_master_status{namespace="ops", job="other", instance="b"}', values: 1x120}
      - {series: 'syncgov_webhook_reachable{namespace="ops"}', values: 0x120}
      - {series: 'syncgov_syncs{namespace="ops", state="hung"}', values: 1x120}
      - {series: 'syncgov_syncs{namespace="ops", state="held"}', values: 1x120}
      - {series: 'syncgov_actions_total{namespace="ops", reason="Fight"}', values: 0+1x120}
      - {series: 'syncgov_actions_total{namespace="ops", reason="ValueChurn"}', values: 0x60 1x60}
      - {series: 'syncgov_actions_total{namespace="ops", reason="KeepYielded", mode="enforce"}', values: 0x60 1x60}
      - {series: 'syncgov_api_calls_total{namespace="ops", result="error"}', values: 0+1x120}
      - {series: 'syncgov_certificate_expiry_timestamp_seconds{namespace="ops", certificate="leaf"}', values: 86400x120}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{namespace="ops"}', value: 9}]

  - name: under a central Prometheus, each alert keeps its cluster and loses its pod
    interval: 1m
    input_series:
      - {series: 'syncgov_events_dropped_total{cluster="eu", namespace="ops", instance="a", pod="a"}', values: 0x120}
      - {series: 'leader_election_master_status{cluster="eu", namespace="ops", instance="a", pod="a", name="syncgov"}', values: 0x120}
      - {series: 'syncgov_webhook_reachable{cluster="eu", namespace="ops", pod="a"}', values: 0x120}
      - {series: 'syncgov_syncs{cluster="eu", namespace="ops", pod="a", state="hung"}', values: 1x120}
      - {series: 'syncgov_syncs{cluster="eu", namespace="ops", pod="a", state="held"}', values: 1x120}
      - {series: 'syncgov_actions_total{cluster="eu", pod="a", reason="Fight", mode="enforce"}', values: 0+1x120}
      - {series: 'syncgov_actions_total{cluster="eu", pod="a", reason="ValueChurn", mode="enforce"}', values: 0x60 1x60}
      - {series: 'syncgov_actions_total{cluster="eu", pod="a", reason="KeepYielded", mode="enforce"}', values: 0x60 1x60}
      - {series: 'syncgov_api_calls_total{cluster="eu", pod="a", method="GET", result="error"}', values: 0+1x120}
      - {series: 'syncgov_certificate_expiry_timestamp_seconds{cluster="eu", pod="a", certificate="leaf"}', values: 86400x120}
      # This one has a leader, on a pod with the same address, and its series name their Applications.
      - {series: 'syncgov_events_dropped_total{cluster="us", namespace="ops", instance="a", pod="a"}', values: 0x120}
      - {series: 'syncgov_events_dropped_total{cluster="us", namespace="ops", instance="b", pod="b"}', values: 0x120}
      - {series: 'leader_election_master_status{cluster="us", namespace="ops", instance="a", pod="a", name="syncgov"}', values: 1x120}
      - {series: 'leader_election_master_status{cluster="us", namespace="ops", instance="b", pod="b", name="syncgov"}', values: 0x120}
      - {series: 'syncgov_syncs{cluster="us", namespace="ops", pod="a", state="hung"}', values: 1x120}
      - {series: 'syncgov_application_state{cluster="us", pod="a", namespace="argocd", name="a", project="p", state="hung"}', values: 1x120}
      - {series: 'syncgov_application_state{cluster="us", pod="a", namespace="argocd", name="b", project="p", state="blocked"}', values: 1x120}
      - {series: 'syncgov_application_state{cluster="us", pod="a", namespace="argocd", name="c", project="p", state="self-heal-loop"}', values: 1x120}
      - {series: 'syncgov_application_state{cluster="us", pod="a", namespace="argocd", name="d", project="p", state="deletion-stuck"}', values: 1x120}
      - {series: 'syncgov_application_state{cluster="us", pod="a", namespace="argocd", name="e", project="p", state="ended"}', values: 1x120}
    promql_expr_test:
      - expr: count by (cluster, pod, instance) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{cluster="eu"}', value: 9}, {labels: '{cluster="us"}', value: 5}]

  - name: one silent cluster among many, and not a pod that was replaced
    interval: 1m
    input_series:
      - {series: 'syncgov_events_dropped_total{cluster="eu", namespace="ops", pod="a"}', values: 0x10 stale}
      - {series: 'syncgov_events_dropped_total{cluster="us", namespace="ops", pod="a"}', values: 0x10 stale}
      - {series: 'syncgov_events_dropped_total{cluster="us", namespace="ops", pod="b"}', values: _x12 0x108}
    alert_rule_test:
      - {alertname: SyncgovSilent, eval_time: 20m, exp_alerts: []}
      - {alertname: SyncgovDown, eval_time: 2h, exp_alerts: []}
      - alertname: SyncgovSilent
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, cluster: eu, namespace: ops}
            exp_annotations:
              summary: The syncgov of eu has stopped reporting while others go on, so its deadlines and replica counts may not be protected.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails

  - name: a sync that was ended is told of until a later one succeeds
    interval: 1m
    input_series:
      - {series: 'syncgov_application_state{namespace="argocd", name="shop", project="web", state="ended"}', values: 1x30 stale}
      - {series: 'syncgov_application_state{namespace="argocd", name="shop", project="web", state="failed"}', values: _x31 1x30 stale}
      - {series: 'syncgov_application_state{namespace="argocd", name="superseded", project="web", state="ended"}', values: _x38 1x2 stale}
    alert_rule_test:
      - alertname: SyncgovSyncEnded
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: argocd, name: shop, project: web}
            exp_annotations:
              summary: The last sync of argocd/shop (project web) timed out or failed, and may be half applied. Push a fix, or run argocd app sync argocd/shop, with --prune if auto-sync prunes.
              runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-sync-that-ended-or-failed
      - {alertname: SyncgovSyncEnded, eval_time: 70m, exp_alerts: []}
