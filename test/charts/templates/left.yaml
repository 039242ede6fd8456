{{- $ca := genCA "chart-ca" 365 }}
{{- $leaf := genSignedCert "web" nil (list "web") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data:
  tls.crt: {{ b64enc $leaf.Cert }}
  tls.key: {{ b64enc $leaf.Key }}
  password: {{ randAlphaNum 16 | b64enc | quote }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: web, namespace: {{ .Release.Namespace }}}, caBundle: {{ b64enc $ca.Cert }}}
---
apiVersion: v1
kind: Secret
metadata:
  name: hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
stringData:
  token: {{ randAlphaNum 16 | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: run-{{ randAlphaNum 8 | lower }}}
{{ include "workload" (dict "name" "web" "reads" "tls" "annotations" (dict "rollme" (randAlphaNum 5))) }}
