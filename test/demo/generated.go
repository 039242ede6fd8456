package main

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/test/cluster"
	"github.com/syncgov/syncgov/test/manifests"
)

// strangersChart knows nothing of syncgov.
const strangersChart = `
{{- $ca := genCA "registry-ca" 365 }}
{{- $pair := genSignedCert "registry" nil (list "registry") 365 $ca }}
{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: {name: registry}
data:
  user: {{ b64enc .Values.user }}
  password: {{ b64enc $password }}
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $pair.Cert }}
  tls.key: {{ b64enc $pair.Key }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: registry}
spec:
  selector: {matchLabels: {app: registry}}
  template:
    metadata:
      labels: {app: registry}
      annotations: {checksum/secret: {{ print .Values.user $password $pair.Cert | sha256sum | quote }}}
    spec:
      containers: [{name: registry, image: "app:1", envFrom: [{secretRef: {name: registry}}]}]
`

func generatedValues(t cluster.T, argo *cluster.ArgoCD) scene {
	const commits = 2
	destination, repository := argo.NewNamespace(), argo.NewRepository()
	app := manifests.Application{Name: "registry", Sources: []string{repository.Source()}, Destination: destination.Namespace, SyncPolicy: "automated: {}"}
	// renderAgain is what Argo CD does by itself when its cache of a render expires.
	renderAgain := func(want string) {
		argo.Patch(cluster.Applications, app.Name, `{metadata: {annotations: {argocd.argoproj.io/refresh: hard}}}`)
		argo.AwaitField(cluster.Applications, app.Name, manifests.Annotation("argocd.argoproj.io/refresh"), "")
		argo.AwaitField(cluster.Applications, app.Name, manifests.SyncStatus, want)
	}
	deploys := 0
	// deploy has a ConfigMap change with each commit, so that each is synced.
	deploy := func(user string) {
		deploys++
		commit := repository.CommitFiles(map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: registry, version: 1.0.0}", "values.yaml": "user: " + user,
			"templates/registry.yaml": strangersChart, "templates/other.yaml": manifests.ConfigMap("other", fmt.Sprint(deploys)),
		})
		argo.Refresh(app.Name)
		argo.AwaitField(cluster.Applications, app.Name, "[status.operationState.syncResult.revision,"+manifests.Phase+"]", `["`+commit+`","Succeeded"]`)
	}
	// count says what the deploys of a function change.
	count := func(what string, wantValues, wantRestarts int, do func()) {
		passwords, certificates := destination.Record(cluster.Secrets, "registry", "data.password"), destination.Record(cluster.Secrets, "registry", `data.tls\.crt`)
		templates := destination.Record(cluster.Deployments, "registry", "spec.template")
		do()
		got := []int{len(passwords()) - 1, len(certificates()) - 1, len(templates()) - 1}
		require.Equal(t, []int{wantValues, wantValues, wantRestarts}, got)
		say("%s. New passwords: %d, new certificates: %d, restarts of the pods: %d.", what, got[0], got[1], got[2])
	}
	unrelated := func(want int) {
		count(fmt.Sprintf("%d commits change something else", commits), want, want, func() {
			for range commits {
				deploy("admin")
			}
		})
	}
	return scene{
		title: "Someone else's chart generates a password, a certificate and their checksum",
		failure: func() {
			argo.Create(cluster.Applications, app.String())
			deploy("admin")
			renderAgain("OutOfSync")
			say("Argo CD renders the same commit again, and the Application is OutOfSync.")
			unrelated(commits)
		},
		cure: func() {
			argo.WrapHelm(true)
			passwords := destination.Record(cluster.Secrets, "registry", "data")
			deploy("admin")
			require.Len(t, passwords(), 1)
			say("Argo CD gets examples/argocd-helm, and syncs once. The chart is not edited, and the Secret's values stay.")
			renderAgain("Synced")
			say("Argo CD renders the same commit again, and the Application is Synced.")
			unrelated(0)
			count("A commit changes the user name in the same Secret", 0, 1, func() { deploy("root") })
			renderAgain("Synced")
		},
	}
}
