{{- if and (include "syncgov.on" .) (include "syncgov.proxy.on" .) }}
{{- $name := printf "%s-proxy" (include "syncgov.name" .) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
rules:
  # To size the sidecar so that its pod is admitted, and the other pods of its workload too.
  - {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list]}
  - {apiGroups: [apps], resources: [replicasets/scale, statefulsets/scale], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $name }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "syncgov.serviceAccount" . | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
