{{- if include "syncgov.certManager" . -}}
{{- $name := include "syncgov.name" . -}}
{{- if not .Values.certs.issuerRef -}}
# A long-lived CA signs the leaf, so that a renewal leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "syncgov.metadata" (list $ "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "syncgov.metadata" (list $ "-issuer") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }} CA
  secretName: {{ $name }}-issuer
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-issuer}
---
{{ end -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "syncgov.metadata" (list $ "") | nindent 2 }}
spec:
  dnsNames: ["{{ $name }}.{{ .Release.Namespace }}.svc"]
  secretName: {{ $name }}-tls
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  usages: [digital signature, server auth]
  issuerRef: {{ default (dict "kind" "Issuer" "name" $name) .Values.certs.issuerRef | toJson }}
{{- end }}
