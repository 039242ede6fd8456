apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  user: {{ .Values.user | default "app" | b64enc }}
  password: {{ .Values.password | default (randAlphaNum 16) | b64enc | quote }}
  "0": {{ randBytes 32 | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: plain
stringData:
  user: {{ .Values.user | default "app" }}
  password: {{ .Values.password | default (randAscii 20) | quote }}
