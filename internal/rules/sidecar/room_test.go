package sidecar

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/report"
	"github.com/syncgov/syncgov/internal/rules/ruletest"
	"github.com/syncgov/syncgov/internal/rules/sidecar/fit"
)

func underQuota(memoryLimits string) Injector {
	rule, quota := everything(), corev1.ResourceQuota{}
	quota.Name, quota.Status.Hard = "team", corev1.ResourceList{corev1.ResourceLimitsMemory: resource.MustParse(memoryLimits)}
	rule.Room = func(string, object.Ref) (fit.Room, error) {
		return fit.Room{Quotas: []corev1.ResourceQuota{quota}}, nil
	}
	return rule
}

// withAgent adds an init container of 200Mi, as a later webhook that copies the account's mount would.
func withAgent(pod *object.Object, volume string) string {
	return strings.Replace(pod.Document.Raw, `"initContainers":[`, `"initContainers":[{"name":"agent","restartPolicy":"Always",`+
		`"resources":{"limits":{"memory":"200Mi"}},"volumeMounts":[{"name":"`+volume+`","mountPath":"`+AccountDir+`"}]},`, 1)
}

const withInit = "containers: [{name: main, env: [{name: OWN}], " + token + "}], initContainers: [{name: first}], volumes: [{name: access}]"

func TestTheSidecarShrinksForAContainerThatComesLater(t *testing.T) {
	first, _ := inject(t, underQuota("328Mi"), pod(optIn, withInit))
	patched, result := inject(t, underQuota("328Mi"), withAgent(&first, "access"))
	assert.Empty(t, result.Notice)
	assert.JSONEq(t, `["syncgov-proxy","128Mi","100MiB"]`, patched.Spec.Get(`initContainers.0.[name,resources.limits.memory,env.#(name=="GOMEMLIMIT").value]`).Raw)
}

func TestTheSidecarLeavesForAContainerThatComesLater(t *testing.T) {
	stock := ruletest.Object(t, pod(optIn, withInit))
	first, _ := inject(t, underQuota("256Mi"), stock.Document.Raw)
	for _, volume := range []string{"access", stateVolume} {
		patched, result := inject(t, underQuota("256Mi"), withAgent(&first, volume))
		assert.JSONEq(t, ruletest.Object(t, withAgent(&stock, "access")).Spec.Raw, patched.Spec.Raw)
		assert.Equal(t, report.InvalidSetting, result.Notice.Reason)
		assert.Equal(t, "The pod runs without the sidecar: ResourceQuota/team leaves too little memory for it.", result.Notice.Message)
	}
}

func TestASidecarThatTheWriterSentIsNeverResizedOrRemoved(t *testing.T) {
	first, _ := inject(t, everything(), pod(optIn+`, managedFields: [{fieldsV1: {'k:{"name":"syncgov-proxy"}': {}}}]`, plain))
	_, result := inject(t, underQuota("1Mi"), first.Document.Raw)
	assert.Empty(t, result)
}

func TestAPodGoesWithoutWhenItsRoomIsUnknown(t *testing.T) {
	rule := everything()
	rule.Room = func(string, object.Ref) (fit.Room, error) { return fit.Room{}, errors.New("too slow") }
	patched, result := inject(t, rule, pod(controller, plain))
	assert.False(t, Has(&patched))
	assert.Equal(t, report.InvalidSetting, result.Notice.Reason)
	assert.Contains(t, result.Notice.Message, "quotas cannot be read: too slow")
	assert.Contains(t, patched.Spec.Raw, RelistVariable)
}

func TestTheSidecarAsksOnlyForWhatTheOthersHave(t *testing.T) {
	const confined = "securityContext: {seccompProfile: {type: RuntimeDefault}}"
	for spec, want := range map[string]string{
		plain:                   `{}`,
		plain + ", " + confined: `{}`,
		"containers: [{name: a, " + confined + "}]":                                                            `{"type":"RuntimeDefault"}`,
		"containers: [{name: a, securityContext: {seccompProfile: {type: Unconfined}}}]":                       `{}`,
		plain + ", securityContext: {seccompProfile: {type: Localhost}}":                                       `{"type":"RuntimeDefault"}`,
		"containers: [{securityContext: {runAsUser: 1337, seccompProfile: {type: RuntimeDefault}}}]":           `{"type":"RuntimeDefault"}`,
		plain + ", securityContext: {runAsUser: 0}":                                                            `{"runAsUser":65532}`,
		"containers: [{name: a, securityContext: {runAsUser: 0}}]":                                             `{}`,
		"containers: [{securityContext: {runAsUser: 2102}}, {securityContext: {runAsUser: 7, runAsGroup: 8}}]": `{"runAsUser":7,"runAsGroup":8}`,
	} {
		patched, _ := inject(t, everything(), pod(optIn, spec))
		assert.JSONEq(t, want, patched.Spec.Get("initContainers.0.securityContext.{seccompProfile.type,runAsUser,runAsGroup}").Raw, spec)
	}
}

func TestTheImage(t *testing.T) {
	for name, want := range map[string]string{
		policy.DefaultRepository + ":1":           "Never",
		policy.DefaultRepository + ":1@sha256:ab": "Always",
		policy.DefaultRepository + "-fork:1":      "Always",
	} {
		rule := everything()
		rule.Image = policy.Image{Name: name, PullPolicy: corev1.PullAlways, PullSecrets: []string{"own", "ours"}}
		patched, _ := inject(t, rule, pod(optIn, plain+", imagePullSecrets: [{name: own}]"))
		assert.JSONEq(t, `["`+want+`",["own","ours"]]`, patched.Spec.Get("[initContainers.0.imagePullPolicy,imagePullSecrets.#.name]").Raw)
	}
}

func TestAnInitContainerThatCallsOutPastAMeshStaysDirect(t *testing.T) {
	patched, result := inject(t, everything(), pod(optIn, plain+", initContainers: [{name: early, securityContext: {runAsUser: 1337}, "+token+"}]"))
	assert.False(t, patched.Spec.Get("initContainers.1.env").Exists())
	assert.Contains(t, result.Notice.Message, "Container early bypasses the sidecar")
}
