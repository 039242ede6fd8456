# A controller that lists and watches all Secrets, as Reflector does, and has no use for Helm's
# releases. The selector excludes those, so a Secret without labels, such as its own copy, stays visible.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mirror
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: mirror
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mirror
        syncgov.io/proxy: enabled
      annotations:
        syncgov.io/callTimeout: 90s
        syncgov.io/watchSelectors: |
          secrets: owner!=helm
    spec:
      serviceAccountName: mirror
      containers:
        - name: mirror
          image: registry.example.com/mirror:1.0.0
