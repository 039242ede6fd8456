{{- $password := .Values.password | default (randAlphaNum 16) }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ b64enc $password | quote }}
  created: {{ now | date "2006-01-02T15:04:05Z07:00" | b64enc }}
---
apiVersion: v1
kind: Secret
metadata: {name: auth}
data:
  htpasswd: {{ htpasswd (.Values.user | default "app") $password | b64enc }}
