{{/* The name of every object. 50 characters leave room for the suffixes, and a Service's starts with a letter. */}}
{{- define "syncgov.name" -}}
{{- $fromRelease := ternary .Release.Name (printf "%s-syncgov" .Release.Name) (contains "syncgov" .Release.Name) -}}
{{- if regexMatch "^[0-9]" .Release.Name }}{{ $fromRelease = printf "syncgov-%s" .Release.Name }}{{ end -}}
{{- default $fromRelease .Values.fullnameOverride | replace "." "-" | trunc 50 | trimAll "-" -}}
{{- end -}}

{{- define "syncgov.serviceAccount" -}}
{{- default (include "syncgov.name" .) .Values.serviceAccount.name -}}
{{- end -}}

{{/* The name under which the API server knows syncgov. */}}
{{- define "syncgov.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "syncgov.serviceAccount" . }}
{{- end -}}

{{/*
A released chart names its image in an annotation of Chart.yaml, as REPOSITORY@DIGEST. As a value, the
digest would outlive an upgrade with --reuse-values, and pair the old binary with the new chart.
*/}}
{{- define "syncgov.image" -}}
{{- $image := deepCopy .Values.image -}}
{{- if and (include "syncgov.defaultRepository" .) (include "syncgov.releasedImage" .) -}}
{{- $released := include "syncgov.releasedImage" . | splitList "@" -}}
{{- $_ := set $image "repository" (first $released) -}}
{{- if not (or $image.tag $image.digest) }}{{ $_ = set $image "digest" (last $released) }}{{ end -}}
{{- end -}}
{{- $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ default .Chart.AppVersion $image.tag }}{{ end -}}
{{- end -}}

{{- define "syncgov.releasedImage" -}}
{{- index .Chart.Annotations "syncgov.io/image" -}}
{{- end -}}

{{- define "syncgov.defaultRepository" -}}
{{- if eq (.Values.image.repository | trim | lower) "ghcr.io/syncgov/syncgov" }}true{{ end -}}
{{- end -}}

{{/* Empty unless the image has the default name. The project does not own it, so anyone could publish there. */}}
{{- define "syncgov.unownedImage" -}}
{{- if not (include "syncgov.releasedImage" .) }}{{ include "syncgov.defaultRepository" . }}{{ end -}}
{{- end -}}

{{- define "syncgov.pullPolicy" -}}
{{- if include "syncgov.unownedImage" . }}Never{{ else }}{{ .Values.image.pullPolicy }}{{ end -}}
{{- end -}}

{{- define "syncgov.selectorLabels" -}}
app.kubernetes.io/name: syncgov
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "syncgov.ownLabels" -}}
{{ include "syncgov.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/*
The labels and annotations of an object. Takes (list $ own), where own is the object's own
{labels, annotations}, which win over the common ones.
*/}}
{{- define "syncgov.labelsAndAnnotations" -}}
{{- $ := first . -}}
{{- $own := last . -}}
labels:
  {{- mergeOverwrite (dict) (default dict $.Values.commonLabels) (default dict $own.labels) (include "syncgov.ownLabels" $ | fromYaml) | toYaml | nindent 2 }}
{{- with mergeOverwrite (dict) (default dict $.Values.commonAnnotations) (default dict $own.annotations) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* The metadata of a namespaced object. Takes (list $ suffix), or (list $ suffix own). */}}
{{- define "syncgov.metadata" -}}
{{- $ := first . -}}
name: {{ printf "%s%s" (include "syncgov.name" $) (index . 1) | quote }}
namespace: {{ $.Release.Namespace | quote }}
{{ include "syncgov.labelsAndAnnotations" (list $ (index (append . dict) 2)) }}
{{- end -}}

{{/* Empty when the mode is off, which YAML reads as false unless it is quoted. */}}
{{- define "syncgov.on" -}}
{{- if not (has (toString .Values.mode | trim | lower) (list "off" "false")) }}true{{ end -}}
{{- end -}}

{{- define "syncgov.certManager" -}}
{{- if eq (.Values.certs.mode | trim | lower) "cert-manager" }}true{{ end -}}
{{- end -}}

{{/* The configuration file: the values that the binary reads, under the same names. */}}
{{- define "syncgov.config" -}}
{{- include "syncgov.validate" . -}}
{{- $config := pick .Values "mode" "selector" "sync" "argocd" "replicas" "storms" "api" "health" "leaderElection" "log" -}}
{{- $_ := set $config "install" (dict "namespace" .Release.Namespace "name" (include "syncgov.name" .) "serviceAccount" (.Values.serviceAccount.name | default nil)) -}}
{{- $_ = set $config "keep" (pick (default dict .Values.keep) "kinds" "followSecrets") -}}
{{- $_ = set $config "proxy" (merge (dict "image" (include "syncgov.image" .) "pullPolicy" (include "syncgov.pullPolicy" .)) .Values.proxy) -}}
{{- $_ = set $config "certs" (omit .Values.certs "issuerRef") -}}
{{- $_ = set $config "webhook" (pick .Values.webhook "port" "shutdownDelay" "selfCheckInterval" "excludeNamespaces" "includeKubeSystem") -}}
{{- $_ = set $config "metrics" (pick .Values.metrics "port") -}}
{{- if gt (len (toYaml $config)) 1000000 }}{{ fail "the values are too large for a ConfigMap; use fewer sync.rules" }}{{ end -}}
{{- toYaml $config -}}
{{- end -}}
