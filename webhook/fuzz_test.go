package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

func fuzzHandlers(tb testing.TB) *handlers {
	h := testHandlers(tb)
	h.config.Proxy.Enabled, h.config.Proxy.ArgoCD.BoundCalls, h.config.Proxy.Image.Name = true, true, "syncgov:test"
	return h
}

// FuzzRules calls the rules without the server, which would hide a panic.
func FuzzRules(f *testing.F) {
	addSeeds(f)
	for seed := range uint64(40) {
		f.Add(generateReview(f, rand.New(rand.NewPCG(seed, 0))))
	}
	h := fuzzHandlers(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, steps := range h.routes() {
			if rev, err := parseReview(body); err == nil {
				answer := h.admit(steps, rev)
				assert.True(t, json.Valid(answer.encode(rev.uid)))
				assert.True(t, answer.patch.Empty() || json.Valid(answer.patch.Bytes()), "%s", answer.patch.Bytes())
			}
		}
		if body, err := asTheAPIServerSends(body); err == nil {
			checkPatch(t, h, body)
		}
	})
}

func TestEveryPatchAppliesAndLeavesAValidObject(t *testing.T) {
	h, reached := fuzzHandlers(t), map[string]int{}
	for seed := range uint64(600) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			body, err := asTheAPIServerSends(generateReview(t, rand.New(rand.NewPCG(seed, 0))))
			require.NoError(t, err)
			before, after, admitted := gjson.GetBytes(body, "request.oldObject"), gjson.GetBytes(body, "request.object"), checkPatch(t, h, body)
			for rule, path := range map[string]string{
				"keep in a Secret":   "data.password",
				"keep in a workload": "spec.template.spec.containers.0.image",
				"replicas":           "spec.replicas",
				"noop":               "metadata.managedFields.0.time",
			} {
				if got := admitted.Get(path).Raw; got != after.Get(path).Raw && got == before.Get(path).Raw {
					reached[rule]++
				}
			}
			if admitted.Raw != after.Raw {
				reached["a patch of kind "+after.Get("kind").Str]++
			}
		})
	}
	for _, rule := range []string{"keep in a Secret", "keep in a workload", "replicas", "noop",
		"a patch of kind Rollout", "a patch of kind Pod", "a patch of kind Application"} {
		assert.Positive(t, reached[rule], "no generated write leads to %s", rule)
	}
}

// checkPatch does to a review's object what the API server would, and returns the result.
func checkPatch(t *testing.T, h *handlers, body []byte) gjson.Result {
	rev, err := parseReview(body)
	require.NoError(t, err)
	before, after := gjson.GetBytes(body, "request.oldObject"), gjson.GetBytes(body, "request.object")
	kind := after.Get("kind").Str
	path, isSpecial := map[string]string{"Application": "/mutate/applications", "Pod": "/mutate/pods", "Scale": "/mutate/scale"}[kind]
	if !isSpecial {
		path = "/mutate/objects"
	}
	answer := h.admit(h.routes()[path], rev)
	if answer.outcome() != patched {
		return after
	}

	t.Logf("before: %s\nafter: %s\npatch: %s", before.Raw, after.Raw, answer.patch.Bytes())
	patch, err := jsonpatch.DecodePatch(answer.patch.Bytes())
	require.NoError(t, err)
	document, err := patch.ApplyWithOptions([]byte(after.Raw), &jsonpatch.ApplyOptions{})
	require.NoError(t, err)
	admitted := gjson.ParseBytes(document)
	_, err = recode(document)
	require.NoError(t, err)

	const identity = "[apiVersion,kind,metadata.name,metadata.namespace,metadata.uid]"
	assert.Equal(t, after.Get(identity).Value(), admitted.Get(identity).Value())
	if kind == "Application" {
		assert.Equal(t, after.Get("spec").Value(), admitted.Get("spec").Value(), "an Application's spec is never edited")
	}
	if len(podErrors(before)) == 0 && len(podErrors(after)) == 0 {
		assert.Empty(t, podErrors(admitted))
	}
	return admitted
}

// podErrors has the checks of the API server that a mix of two valid pods or templates can fail.
func podErrors(object gjson.Result) (found []string) {
	spec := object.Get("spec.template.spec")
	if object.Get("kind").Str == "Pod" {
		spec = object.Get("spec")
	}
	seen := map[string]bool{}
	declare := func(name string) {
		if seen[name] {
			found = append(found, name+" is there twice")
		}
		seen[name] = true
	}
	for _, volume := range spec.Get("volumes.#.name").Array() {
		declare("volume " + volume.Str)
	}
	for _, container := range spec.Get("[containers,initContainers].@flatten").Array() {
		declare("container " + container.Get("name").Str)
		for _, mount := range container.Get("volumeMounts").Array() {
			declare("the mount " + container.Get("name").Str + ":" + mount.Get("mountPath").Str)
			if !seen["volume "+mount.Get("name").Str] {
				found = append(found, "no volume for "+mount.Raw)
			}
		}
		for _, variable := range container.Get("env").Array() {
			if variable.Get("value").Str != "" && variable.Get("valueFrom").Exists() {
				found = append(found, "both value and valueFrom in "+variable.Raw)
			}
		}
	}
	return found
}

// asTheAPIServerSends fails for a review whose objects the API server would not have decoded.
func asTheAPIServerSends(body []byte) ([]byte, error) {
	var review admissionv1.AdmissionReview
	body, err := encodeAgain(body)
	if err != nil || kjson.UnmarshalCaseSensitivePreserveInts(body, &review) != nil || review.Request == nil || review.Request.UID == "" {
		return nil, errors.New("not an AdmissionReview")
	}
	after, before := &review.Request.Object, &review.Request.OldObject
	if after.Raw, err = recode(after.Raw); err != nil {
		return nil, err
	}
	if before.Raw != nil {
		if gjson.GetBytes(before.Raw, "kind").Str != gjson.GetBytes(after.Raw, "kind").Str {
			return nil, errors.New("the kind changes")
		}
		if before.Raw, err = recode(before.Raw); err != nil {
			return nil, err
		}
	}
	return json.Marshal(review)
}

type customResource struct {
	metav1.TypeMeta
	Metadata  metav1.ObjectMeta          `json:"metadata"`
	Spec      map[string]json.RawMessage `json:"spec,omitempty"`
	Operation map[string]json.RawMessage `json:"operation,omitempty"`
	Status    map[string]json.RawMessage `json:"status,omitempty"`
}

// recode passes an object through its Go type, and fails on a field that has no place there.
func recode(document []byte) ([]byte, error) {
	var typed any = new(customResource)
	switch gjson.GetBytes(document, "kind").Str {
	case "Deployment":
		typed = new(appsv1.Deployment)
	case "Secret":
		typed = new(corev1.Secret)
	case "ConfigMap":
		typed = new(corev1.ConfigMap)
	case "Pod":
		typed = new(corev1.Pod)
	case "Scale":
		typed = new(autoscalingv1.Scale)
	}
	strict, err := kjson.UnmarshalStrict(document, typed)
	if err := errors.Join(append(strict, err)...); err != nil {
		return nil, err
	}
	return json.Marshal(typed)
}
