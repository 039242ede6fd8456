{{- if include "syncgov.on" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "syncgov.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "syncgov.deadlines.validating" . | nindent 2 }}
  {{- include "syncgov.keep.validating" . | nindent 2 }}
  {{- include "syncgov.inKubeSystem" (list $ (include "syncgov.keep.validating" .)) | nindent 2 }}
  {{- include "syncgov.storms.validating" . | nindent 2 }}
{{- end }}
