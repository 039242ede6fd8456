{{/* What every webhook entry has. Takes (list $ path timeoutSeconds). */}}
{{- define "syncgov.webhook" -}}
{{- $ := first . -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
failurePolicy: {{ $.Values.webhook.failurePolicy }}
timeoutSeconds: {{ last . }}
clientConfig:
  service:
    name: {{ include "syncgov.name" $ | quote }}
    namespace: {{ $.Release.Namespace | quote }}
    port: {{ $.Values.service.port }}
    path: {{ index . 1 }}
{{- end -}}

{{/* AKS's admissions enforcer would edit the selectors, and Helm 4's next upgrade would conflict with it. */}}
{{- define "syncgov.webhookMetadata" -}}
{{- $leaveAlone := dict "admissions.enforcer/disabled" "true" -}}
{{- $annotations := deepCopy $leaveAlone -}}
{{- if include "syncgov.certManager" . -}}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "syncgov.name" .)) -}}
{{- end -}}
name: {{ include "syncgov.name" . | quote }}
{{ include "syncgov.labelsAndAnnotations" (list $ (dict "labels" $leaveAlone "annotations" $annotations)) }}
{{- end -}}

{{- define "syncgov.notOff" -}}
- {key: syncgov.io/mode, operator: NotIn, values: ["off", "Off", "OFF", "false"]}
{{- end -}}

{{/*
A label is set, and not to off. A selector cannot ignore letter case, so any other value is left to
the webhook, which can. Takes the label.
*/}}
{{- define "syncgov.switchedOn" -}}
- {key: {{ . }}, operator: Exists}
- {key: {{ . }}, operator: NotIn, values: ["off", "Off", "OFF", "false"]}
{{- end -}}

{{/*
Copies of the entries of keep and replicas, for kube-system. They are entries of their own so that
they fail open whatever the others do: the cluster's network and DNS must never wait for syncgov.
Takes (list $ entries).
*/}}
{{- define "syncgov.inKubeSystem" -}}
{{- $webhook := (first .).Values.webhook -}}
{{- if and $webhook.includeKubeSystem (not (has "kube-system" (default list $webhook.excludeNamespaces))) }}
{{- range last . | fromYamlArray }}
{{- if not (hasPrefix "keep-or-fail" .name) }}
{{- range .namespaceSelector.matchExpressions }}
{{- if eq .key "kubernetes.io/metadata.name" }}
{{- $_ := set (set . "operator" "In") "values" (list "kube-system") }}
{{- end }}
{{- end }}
{{ list (set (set . "name" (print "kube-system-" .name)) "failurePolicy" "Ignore") | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The expressions of a namespaceSelector. AKS's own namespaces stay out, as its enforcer would have it. */}}
{{- define "syncgov.namespaces" -}}
{{ include "syncgov.notOff" . }}
- key: kubernetes.io/metadata.name
  operator: NotIn
  values: {{ concat (list .Release.Namespace "kube-system" "kube-node-lease") (default list .Values.webhook.excludeNamespaces) | uniq | toJson }}
- {key: kubernetes.azure.com/managedby, operator: NotIn, values: [aks]}
{{- end -}}

{{/* Both selectors of an entry that the chart's selector narrows. */}}
{{- define "syncgov.selected" -}}
namespaceSelector:
  matchExpressions:
    {{- include "syncgov.namespaces" . | nindent 4 }}
objectSelector:
  {{- with (.Values.selector).matchLabels }}
  matchLabels: {{ toJson . }}
  {{- end }}
  matchExpressions:
    {{- include "syncgov.notOff" . | nindent 4 }}
    {{- range (.Values.selector).matchExpressions }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}

{{/* Rules for kinds given as {apiGroup, resource}. Takes (list operations kinds). */}}
{{- define "syncgov.rules" -}}
{{- range last . }}
- operations: {{ first $ | toJson }}
  apiGroups: [{{ default "" .apiGroup | quote }}]
  apiVersions: ["*"]
  resources: [{{ quote .resource }}]
{{- end }}
{{- end -}}

{{- define "syncgov.workloadRules" -}}
- {operations: {{ toJson . }}, apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets]}
- {operations: {{ toJson . }}, apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [rollouts]}
{{- end -}}

{{/*
CEL. No value of the chart is written into an expression, except names that Kubernetes has checked.
*/}}

{{/* The object has a key of ours. Takes "labels" or "annotations". */}}
{{- define "syncgov.cel.hasKeys" -}}
has(object.metadata.{{ . }}) && object.metadata.{{ . }}.exists(k, k.startsWith('syncgov.io/'))
{{- end -}}

{{/* An update adds or changes a key of ours. Takes "labels" or "annotations". */}}
{{- define "syncgov.cel.changed" -}}
has(object.metadata.{{ . }}) && object.metadata.{{ . }}.exists(k, k.startsWith('syncgov.io/') && object.metadata.{{ . }}[?k] != oldObject.metadata.?{{ . }}[?k])
{{- end -}}

{{/* The write brings in a key that needs validation. */}}
{{- define "syncgov.cel.newKeys" -}}
(oldObject == null
  ? {{ include "syncgov.cel.hasKeys" "annotations" }} || {{ include "syncgov.cel.hasKeys" "labels" }}
  : {{ include "syncgov.cel.changed" "annotations" }} || {{ include "syncgov.cel.changed" "labels" }})
{{- end -}}
