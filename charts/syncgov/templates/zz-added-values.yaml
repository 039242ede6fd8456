{{- /*
`helm upgrade --reuse-values` replaces values.yaml with that of the old release. This file gives each
value that was added since the first release its default, for all other templates: Helm renders
them in reverse order of their names. It makes no object.
*/ -}}

{{- /* Takes (list values defaults), and sets what the values lack. Sprig's merge would replace a false. */ -}}
{{- define "syncgov.fill" -}}
{{- $values := first . -}}
{{- range $key, $default := last . -}}
{{- if kindIs "invalid" (index $values $key) }}{{ $_ := set $values $key $default -}}
{{- else if and (kindIs "map" $default) (kindIs "map" (index $values $key)) }}{{ include "syncgov.fill" (list (index $values $key) $default) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- $added := .Files.Get "files/added-values.yaml" | fromYaml -}}
{{- /* Values that know the security contexts may have removed a field with null, as OpenShift needs. */ -}}
{{- $switches := list (.Values.serviceAccount).create (.Values.proxy).enabled (.Values.argocd).boundCalls -}}
{{- if not (has nil $switches) }}{{ $added = omit $added "podSecurityContext" "securityContext" }}{{ end -}}
{{- include "syncgov.fill" (list .Values $added) -}}
