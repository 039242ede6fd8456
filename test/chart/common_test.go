package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/syncgov/syncgov/internal/config"
)

func TestCommonLabelsAndAnnotationsReachEveryObject(t *testing.T) {
	objects := render(t, everything+`
certs: {mode: cert-manager}
commonLabels: {team: platform, app.kubernetes.io/name: other, app.kubernetes.io/component: addon}
commonAnnotations: {owner: "a: {{ b }}\n# c"}
podLabels: {team: pods}
`)
	for name, object := range objects {
		assert.Equal(t, "platform", object.Get("metadata.labels.team").Str, name)
		assert.Equal(t, "syncgov", object.Get(`metadata.labels.app\.kubernetes\.io/name`).Str, "%s keeps the label that selects it", name)
		assert.Equal(t, "a: {{ b }}\n# c", object.Get("metadata.annotations.owner").Str, name)
	}
	deployment := objects["Deployment/syncgov"]
	assert.Equal(t, "pods", deployment.Get("spec.template.metadata.labels.team").Str)
	assert.True(t, deployment.Get("spec.template.metadata.annotations.owner").Exists())
	assert.NotContains(t, deployment.Get("spec.selector").Raw, "team", "a selector cannot be changed later")
	assert.Equal(t, "config", objects["ConfigMap/syncgov"].Get(`metadata.labels.app\.kubernetes\.io/component`).Str)
}

func TestAServiceAccountOfOnesOwn(t *testing.T) {
	made := render(t, `serviceAccount: {name: guard, annotations: {iam: role}}`)
	assert.Equal(t, "role", made["ServiceAccount/guard"].Get("metadata.annotations.iam").Str)

	objects := render(t, `{serviceAccount: {create: false, name: guard}, sync: {restartHungController: true}}`)
	assert.Equal(t, "guard", objects["Deployment/syncgov"].Get("spec.template.spec.serviceAccountName").Str)
	for name, object := range objects {
		assert.NotContains(t, name, "ServiceAccount/")
		assert.NotContains(t, object.Raw, "syncgov-system:syncgov", "%s knows syncgov's own writes by the account", name)
		if strings.Contains(name, "RoleBinding/") {
			assert.Equal(t, "guard", object.Get("subjects.0.name").Str, name)
		}
	}
	assert.Equal(t, config.Install{Namespace: "syncgov-system", Name: "syncgov", ServiceAccount: "guard"}, configOf(t, `serviceAccount: {name: guard}`).Install)
}

func TestThePodTakesExtras(t *testing.T) {
	pod := func(values string) gjson.Result {
		return render(t, values)["Deployment/syncgov"].Get("spec.template.spec")
	}
	extended := pod(`
podSecurityContext: {runAsUser: 1000}
securityContext: {readOnlyRootFilesystem: false}
extraEnv: [{name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}]
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
`)
	assert.JSONEq(t, `{"runAsNonRoot":true,"runAsUser":1000,"seccompProfile":{"type":"RuntimeDefault"}}`, extended.Get("securityContext").Raw)
	assert.JSONEq(t, `[false,["GOMEMLIMIT","HTTPS_PROXY"],["config","scratch"],["config","scratch"]]`,
		extended.Get("[containers.0.securityContext.readOnlyRootFilesystem,containers.0.env.#.name,containers.0.volumeMounts.#.name,volumes.#.name]").Raw)
	assert.Equal(t, "net.ipv4.ip_unprivileged_port_start", pod(`webhook: {port: 443}`).Get("securityContext.sysctls.0.name").Str)
}

func TestAKSIsAskedToLeaveTheWebhooksAlone(t *testing.T) {
	objects := render(t, "")
	for _, kind := range []string{"Mutating", "Validating"} {
		metadata := objects[kind+"WebhookConfiguration/syncgov"].Get("metadata")
		assert.JSONEq(t, `["true","true"]`, metadata.Get(`[labels.admissions\.enforcer/disabled,annotations.admissions\.enforcer/disabled]`).Raw)
	}
}
