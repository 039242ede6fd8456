{{- if and .Values.replicas.enabled (include "syncgov.on" .) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "syncgov.metadata" (list $ "-replicas") | nindent 2 }}
rules:
  # Earlier releases kept each deferred count in a Lease. A new leader reads them once.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "syncgov.metadata" (list $ "-replicas") | nindent 2 }}
{{ include "syncgov.binding" (list $ "Role" (printf "%s-replicas" (include "syncgov.name" .))) }}
{{- end }}
