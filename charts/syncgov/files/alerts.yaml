groups:
  - name: syncgov
    rules:
      - alert: SyncgovDown
        expr: absent(syncgov_events_dropped_total)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No syncgov pod is up, so deadlines and replica counts are not protected.
      - alert: SyncgovWebhookUnreachable
        expr: min(syncgov_webhook_reachable) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot reach syncgov's webhook, so writes pass unjudged. Run syncgov doctor.
      - alert: SyncgovSyncHung
        expr: max(syncgov_syncs{state="hung"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Argo CD does not answer a termination, and its application controller needs a restart. Run syncgov status.
      - alert: SyncgovSyncHeld
        expr: max(syncgov_syncs{state="held"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: An Application takes no commits until a person syncs it. Run syncgov status.
      - alert: SyncgovStorm
        expr: sum by (reason) (increase(syncgov_actions_total{reason=~"Fight|HelmLoop"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A reconcile storm goes on. Look for Events with the reason {{ $labels.reason }}.
      - alert: SyncgovAPICallsFailing
        expr: sum(increase(syncgov_api_calls_total{result=~"timeout|error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: syncgov's calls to the API server keep failing or timing out. Read its log.
      - alert: SyncgovCertificateExpiring
        expr: min by (certificate) (syncgov_certificate_expiry_timestamp_seconds) - time() < 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: syncgov's {{ $labels.certificate }} certificate expires within three days and has not been renewed.
