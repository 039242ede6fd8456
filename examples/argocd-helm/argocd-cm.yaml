# Makes Argo CD overlook the values that an object's syncgov.io/keep and syncgov.io/generated name.
#
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
#
# If argocd-cm has this key already, add the expression to its list instead.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.ignoreDifferences.all: |
    jqPathExpressions:
      - >-
        getpath(. as $object | (.metadata.annotations // {})
        | ((.["syncgov.io/keep"] // "" | splits("[,\\s]+")), (.["syncgov.io/generated"] // empty | fromjson? | .values[]?.at))
        | select(startswith("/"))
        | reduce (split("/")[1:][] | gsub("~1"; "/") | gsub("~0"; "~")) as $step
        ([]; . as $path | . + [if ($object | getpath($path) | type) == "array" then $step | tonumber else $step end])?)
