# Optional values for syncgov's own chart. Upgrade it before you install `syncgov helm`.
keep:
  # A Secret that is deleted comes back with new values. This has the same sync roll the pods that read
  # it, and renew what shares a value with it. It lets syncgov watch and patch Secrets and workloads.
  followSecrets: true
