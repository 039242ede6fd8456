apiVersion: v1
kind: Service
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
spec:
  selector:
    {{- include "syncgov.selectorLabels" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
