{{/* Entries of the MutatingWebhookConfiguration. */}}
{{- define "syncgov.keep.mutating" -}}
# The one entry whose condition is evaluated for every Secret. Each further one would slow them all.
# Namespaces are here for their labels: a misspelt opt-out must not pass for one.
- name: keep.syncgov.io
  {{- include "syncgov.webhook" (list $ "/mutate/objects" $.Values.webhook.timeoutSeconds) | nindent 2 }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.namespaces" . | nindent 6 }}
  objectSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
  rules:
    - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps, namespaces]}
    {{- include "syncgov.keep.generatedRules" (list "CREATE" "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "CREATE" "UPDATE") .Values.keep.kinds) | indent 4 }}
  matchConditions:
    - name: has-something-to-keep
      expression: |-
        {{ include "syncgov.cel.keeps" . }} ||
        {{- include "syncgov.cel.newKeys" . | nindent 8 }}
{{- if eq .Values.keep.failurePolicy "Fail" }}

# These fail closed, for updates that would replace a kept value alone. They follow the entries that
# restore it, so they are called only if those failed, or let the value through.
- name: keep-or-fail.syncgov.io
  {{- include "syncgov.keep.failing" (list $ nil) | nindent 2 }}
  rules:
    - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps]}
    {{- include "syncgov.keep.generatedRules" (list "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "UPDATE") .Values.keep.kinds) | indent 4 }}

- name: keep-or-fail-workloads.syncgov.io
  {{- include "syncgov.keep.failing" (list $ .Values.selector) | nindent 2 }}
  rules:
    {{- include "syncgov.workloadRules" (list "UPDATE") | nindent 4 }}
    {{- include "syncgov.rules" (list (list "UPDATE") .Values.replicas.kinds) | indent 4 }}
{{- end }}
{{- end -}}

{{/* Entries of the ValidatingWebhookConfiguration. */}}
{{- define "syncgov.keep.validating" -}}
{{- if not .Values.keep.followSecrets -}}
# It only warns, so it never stands in a deletion's way.
- name: deletions.syncgov.io
  {{- set (include "syncgov.webhook" (list $ "/validate/deletions" 1) | fromYaml) "failurePolicy" "Ignore" | toYaml | nindent 2 }}
  namespaceSelector:
    matchExpressions:
      {{- include "syncgov.namespaces" . | nindent 6 }}
  objectSelector:
    matchExpressions:
      {{- include "syncgov.notOff" . | nindent 6 }}
      - {key: syncgov.io/followed, operator: Exists}
  rules:
    - {operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [secrets, configmaps]}
{{- end -}}
{{- end -}}

{{/* Rules of the ClusterRole. Only objects with the label syncgov.io/followed are watched, and only marks are patched. */}}
{{- define "syncgov.keep.rbac" -}}
{{- if .Values.keep.followSecrets -}}
- {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch, patch]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, patch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, patch]}
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, patch]}
{{- end -}}
{{- end -}}

{{/* Further kinds in which charts put a checksum or a copy of a CA. Takes a list of operations. */}}
{{- define "syncgov.keep.generatedRules" -}}
- {operations: {{ toJson . }}, apiGroups: [apps], apiVersions: [v1], resources: [daemonsets]}
- {operations: {{ toJson . }}, apiGroups: [batch], apiVersions: [v1], resources: [cronjobs]}
- {operations: {{ toJson . }}, apiGroups: [apiregistration.k8s.io], apiVersions: [v1], resources: [apiservices]}
{{- end -}}

{{/* What both entries that fail closed have. They leave audit mode out. Takes (list $ selector). */}}
{{- define "syncgov.keep.failing" -}}
{{- $ := first . -}}
{{- $selector := default dict (index . 1) -}}
{{- $notAudited := "{key: syncgov.io/mode, operator: NotIn, values: [audit, Audit, AUDIT]}" -}}
{{ set (include "syncgov.webhook" (list $ "/mutate/objects" $.Values.webhook.timeoutSeconds) | fromYaml) "failurePolicy" "Fail" | toYaml }}
namespaceSelector:
  matchExpressions:
    {{- include "syncgov.namespaces" $ | nindent 4 }}
    {{- if eq (toString $.Values.mode | trim | lower) "audit" }}
    - {key: syncgov.io/mode, operator: In, values: [enforce, Enforce, ENFORCE]}
    {{- else }}
    - {{ $notAudited }}
    {{- end }}
objectSelector:
  {{- with $selector.matchLabels }}
  matchLabels: {{ toJson . }}
  {{- end }}
  matchExpressions:
    {{- include "syncgov.notOff" $ | nindent 4 }}
    - {{ $notAudited }}
    {{- range $selector.matchExpressions }}
    - {{ toJson . }}
    {{- end }}
matchConditions:
  - name: has-keep-and-is-not-being-deleted
    expression: {{ include "syncgov.cel.keeps" $ }} && !has(object.metadata.deletionTimestamp)
  # The selector matches if either version does, so it would refuse the very write that opts out.
  - name: does-not-opt-out
    expression: "!(object.metadata.?labels[?'syncgov.io/mode'].orValue('').lowerAscii() in ['off', 'false', 'audit'])"
  - name: changes-keep-or-a-kept-value
    expression: |-
      object.metadata.?annotations[?'syncgov.io/keep'] != oldObject.metadata.?annotations[?'syncgov.io/keep'] ||
      !object.metadata.?annotations[?'syncgov.io/keep'].orValue('').findAll('[^,[:space:]]+').all(pointer,
        [pointer.split('/').map(step, step.replace('~1', '/').replace('~0', '~'))].all(steps,
          {{ include "syncgov.cel.sameAt" (list 1 "dyn(oldObject)" "dyn(object)") }}))
{{- end -}}

{{/*
Both versions have the same value at steps. CEL has no loop, so this unrolls to the depth of a pod
template's annotation. Deeper down, at a list, or where a step is missing, the whole parent must be the same.
Takes (list depth old new).
*/}}
{{- define "syncgov.cel.sameAt" -}}
{{- $depth := first . -}}
{{- $old := index . 1 -}}
{{- $new := last . -}}
{{- if le $depth 5 -}}
{{- $step := printf "steps[%d]" $depth -}}
size(steps) > {{ $depth }} && type({{ $old }}) == map && type({{ $new }}) == map && {{ $step }} in {{ $old }} && {{ $step }} in {{ $new }} ? (
{{- include "syncgov.cel.sameAt" (list (add1 $depth) (printf "%s[%s]" $old $step) (printf "%s[%s]" $new $step)) }}) : {{ end -}}
{{ $old }} == {{ $new }}
{{- end -}}

{{- define "syncgov.cel.keeps" -}}
has(object.metadata.annotations) && 'syncgov.io/keep' in object.metadata.annotations
{{- end -}}
