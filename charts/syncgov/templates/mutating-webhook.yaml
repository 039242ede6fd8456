apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "syncgov.webhookMetadata" . | nindent 2 }}
{{- $timeout := .Values.webhook.timeoutSeconds }}
webhooks:
  - name: self-check.syncgov.io
    {{- include "syncgov.webhook" (list $ "/mutate/self-check" $timeout) | nindent 4 }}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [events]}
    objectSelector:
      matchLabels:
        syncgov.io/self-check: {{ include "syncgov.name" . | quote }}
{{- if include "syncgov.on" . }}
  {{- include "syncgov.deadlines.mutating" . | nindent 2 }}
  {{- include "syncgov.replicas.mutating" . | nindent 2 }}
  {{- include "syncgov.keep.mutating" . | nindent 2 }}
  {{- include "syncgov.inKubeSystem" (list $ (include "syncgov.replicas.mutating" .)) | nindent 2 }}
  {{- include "syncgov.inKubeSystem" (list $ (include "syncgov.keep.mutating" .)) | nindent 2 }}
  {{- include "syncgov.storms.mutating" . | nindent 2 }}
  {{- include "syncgov.proxy.mutating" . | nindent 2 }}
{{- end }}
