{{- $name := include "syncgov.name" . -}}
{{- $certManager := include "syncgov.certManager" . -}}
{{- $on := include "syncgov.on" . -}}
{{- $restarts := and $on .Values.sync.enabled .Values.sync.restartHungController -}}
{{- define "syncgov.binding" -}}
{{- $ := first . -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ last . | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "syncgov.serviceAccount" $ | quote }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end -}}
{{- if (.Values.serviceAccount).create -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "syncgov.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "syncgov.labelsAndAnnotations" (list $ (pick .Values.serviceAccount "annotations")) | nindent 2 }}
---
{{ end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  {{- if $on }}
  # To tell whether Argo CD ignores a kept value or count.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [argocd-cm], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get]}
  {{- include "syncgov.deadlines.rbac" . | nindent 2 }}
  {{- include "syncgov.replicas.rbac" . | nindent 2 }}
  {{- include "syncgov.keep.rbac" . | nindent 2 }}
  {{- end }}
  {{- if not $certManager }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ quote $name }}]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $name }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
{{ include "syncgov.binding" (list $ "ClusterRole" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
rules:
  # Leader election creates its lease with a POST, which RBAC cannot limit to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ quote $name }}], verbs: [get, update]}
  {{- if $restarts }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: ["{{ $name }}-restart"], verbs: [get, patch]}
  {{- end }}
  {{- if $certManager }}
  - {apiGroups: [cert-manager.io], resources: [certificates], resourceNames: [{{ quote $name }}], verbs: [list, watch]}
  {{- else }}
  - {apiGroups: [""], resources: [secrets], resourceNames: ["{{ $name }}-ca"], verbs: [get, list, watch, create, patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
{{ include "syncgov.binding" (list $ "Role" $name) }}
{{- if $restarts }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-restart
  namespace: {{ .Values.argocd.namespace | quote }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-restart
  namespace: {{ .Values.argocd.namespace | quote }}
  {{- include "syncgov.labelsAndAnnotations" (list $ dict) | nindent 2 }}
{{ include "syncgov.binding" (list $ "Role" (printf "%s-restart" $name)) }}
{{- end }}
