# An alert about an Application has that Application's namespace, and any other has syncgov's.
# A scrape without honorLabels renames the first to exported_namespace, which label_replace undoes.
# Each rule drops the labels of the pod and keeps all others, such as the cluster that a central Prometheus adds.
groups:
  - name: syncgov
    rules:
      - alert: SyncgovDown
        expr: absent(syncgov_events_dropped_total)
        for: 10m
        labels: {severity: warning} # The chart adds namespace.
        annotations:
          summary: No syncgov pod is up, so deadlines and replica counts are not protected.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
      # One install of several has gone quiet. The range outlasts a weekend.
      - alert: SyncgovSilent
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash) (
            max_over_time(syncgov_events_dropped_total[3d])
          )
          unless max without (job, instance, pod, container, endpoint, service, node, pod_template_hash) (syncgov_events_dropped_total)
          and on () count(syncgov_events_dropped_total)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The syncgov{{ with $labels.cluster }} of {{ . }}{{ end }} has stopped reporting while others go on,
            so its deadlines and replica counts may not be protected.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
      - alert: SyncgovNoLeader
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, name) (
            leader_election_master_status and ignoring (name) syncgov_events_dropped_total
          ) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: syncgov's pods are up but none leads, so no deadline is enforced. Read their log.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
      - alert: SyncgovWebhookUnreachable
        expr: |-
          min without (job, instance, pod, container, endpoint, service, node, pod_template_hash) (
            syncgov_webhook_reachable
          ) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot reach syncgov's webhook, so writes pass unjudged. Run syncgov doctor.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
      # This alert and the next fall back on the count, where relabeling drops the series with names.
      - alert: SyncgovSyncHung
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(syncgov_application_state{state="hung"}, "namespace", "$1", "exported_namespace", "(.+)")
          ) or (
            max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state) (syncgov_syncs{state="hung"}) > 0
            unless ignoring (namespace, exported_namespace, name, project)
            max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state) (syncgov_application_state)
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            A sync{{ with $labels.name }} of {{ $labels.namespace }}/{{ . }} (project {{ $labels.project }}){{ end }} does not stop when terminated.
            Its destination does not answer, or Argo CD's application controller needs a restart. Run syncgov status.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-hung-sync
      - alert: SyncgovSyncHeld
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(syncgov_application_state{state="held"}, "namespace", "$1", "exported_namespace", "(.+)")
          ) or (
            max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state) (syncgov_syncs{state="held"}) > 0
            unless ignoring (namespace, exported_namespace, name, project)
            max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state) (syncgov_application_state)
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.name }}Application {{ $labels.namespace }}/{{ . }} (project {{ $labels.project }}){{ else }}An Application{{ end }}
            takes no commits until a person syncs or releases it. Run syncgov status.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-sync-that-ended-or-failed
      - alert: SyncgovSyncEnded
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(syncgov_application_state{state=~"ended|failed"}, "namespace", "$1", "exported_namespace", "(.+)")
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The last sync of {{ $labels.namespace }}/{{ $labels.name }} (project {{ $labels.project }}) timed out or failed, and may be half applied.
            Push a fix, or run argocd app sync {{ $labels.namespace }}/{{ $labels.name }}, with --prune if auto-sync prunes.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-sync-that-ended-or-failed
      - alert: SyncgovSyncBlocked
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(syncgov_application_state{state="blocked"}, "namespace", "$1", "exported_namespace", "(.+)")
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            A sync of {{ $labels.namespace }}/{{ $labels.name }} (project {{ $labels.project }}) will not end until a person acts.
            Run syncgov status {{ $labels.namespace }}/{{ $labels.name }}.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#a-blocked-sync
      # The range bridges a change of leader, who may need one more self-heal to be sure.
      - alert: SyncgovSelfHealLoop
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(max_over_time(syncgov_application_state{state="self-heal-loop"}[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          )
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: >-
            Application {{ $labels.namespace }}/{{ $labels.name }} (project {{ $labels.project }}) self-heals in a loop,
            because something undoes each sync. Run syncgov status.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#self-heal-loops
      - alert: SyncgovDeletionStuck
        expr: |-
          max without (job, instance, pod, container, endpoint, service, node, pod_template_hash, state, exported_namespace) (
            label_replace(syncgov_application_state{state="deletion-stuck"}, "namespace", "$1", "exported_namespace", "(.+)")
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Application {{ $labels.namespace }}/{{ $labels.name }} (project {{ $labels.project }}) has been deleting
            for longer than its syncTimeout. Run syncgov status.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#stuck-deletions
      - alert: SyncgovStorm
        expr: |-
          sum without (job, instance, pod, container, endpoint, service, node, pod_template_hash, mode) (
            increase(syncgov_actions_total{reason=~"Fight|HelmLoop"}[15m])
          ) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A reconcile storm goes on. Look for Events with the reason {{ $labels.reason }}.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#storms-and-changed-values
      # This alert and the next last as long as the Event that names the object.
      - alert: SyncgovValueChurn
        expr: |-
          sum without (job, instance, pod, container, endpoint, service, node, pod_template_hash, mode, reason) (
            increase(syncgov_actions_total{reason="ValueChurn"}[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Each deploy gives a key of a Secret a new value. Look for Events with the reason ValueChurn.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#storms-and-changed-values
      - alert: SyncgovKeepYielded
        expr: |-
          sum without (job, instance, pod, container, endpoint, service, node, pod_template_hash, mode, reason) (
            increase(syncgov_actions_total{reason="KeepYielded", mode="enforce"}[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: syncgov could not keep a generated value. Look for Events with the reason KeepYielded.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#storms-and-changed-values
      - alert: SyncgovAPICallsFailing
        expr: |-
          sum without (job, instance, pod, container, endpoint, service, node, pod_template_hash, method, result) (
            increase(syncgov_api_calls_total{result=~"timeout|error"}[5m])
          ) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: syncgov's calls to the API server keep failing or timing out. Read its log.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
      - alert: SyncgovCertificateExpiring
        expr: |-
          min without (job, instance, pod, container, endpoint, service, node, pod_template_hash) (
            syncgov_certificate_expiry_timestamp_seconds
          ) - time() < 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: syncgov's {{ $labels.certificate }} certificate expires within three days and has not been renewed.
          runbook_url: https://github.com/syncgov/syncgov/blob/main/docs/on-call.md#when-syncgov-itself-fails
