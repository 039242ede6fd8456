package inject

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/labels"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/syncgov/syncgov/internal/cli/input"
	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/policy"
	"github.com/syncgov/syncgov/internal/rawjson"
	"github.com/syncgov/syncgov/internal/rules/sidecar"
)

func deployment(name, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\nspec: {template: {metadata: {%s}, spec: {containers: [{name: main}], %s}}}\n", name, metadata, spec)
}

func try(text string, options Options) (string, error) {
	file, err := input.Read("a.yaml", strings.NewReader(text))
	if err != nil {
		return "", err
	}
	result, err := Manifests(file, options)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	if err := result.Write(&output); err != nil {
		panic("an error after the output has begun: " + err.Error())
	}
	return output.String(), nil
}

func run(t *testing.T, options Options, documents ...string) string {
	t.Helper()
	output, err := try(strings.Join(documents, "---\n"), options)
	require.NoError(t, err)
	return output
}

// asKubectlReads gives the objects of a text.
func asKubectlReads(t *testing.T, text string) (objects []object.Object) {
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		value := rawjson.Parse(document)
		if items := value.Get("items"); items.Exists() {
			value = items
		}
		for _, item := range value.Array() {
			objects = append(objects, object.Parse(item))
		}
	}
}

// injected names the objects that have the sidecar.
func injected(t *testing.T, output string) (names []string) {
	for _, each := range asKubectlReads(t, output) {
		if pod, _ := podOf(&each); sidecar.Has(&pod) {
			names = append(names, each.Name)
		}
	}
	return names
}

func TestWhichPodsAreChosen(t *testing.T) {
	plain, other := deployment("plain", "", ""), deployment("other", "labels: {app: other}", "")
	labelled, disabled := deployment("labelled", "labels: {syncgov.io/proxy: enabled}", ""), deployment("disabled", "labels: {syncgov.io/proxy: disabled}", "")
	assert.Equal(t, []string{"plain", "other"}, injected(t, run(t, Options{}, plain, other, disabled)))
	assert.Equal(t, []string{"labelled"}, injected(t, run(t, Options{}, plain, labelled)))
	assert.Equal(t, []string{"other"}, injected(t, run(t, Options{Selector: labels.SelectorFromSet(labels.Set{"app": "other"})}, plain, other, labelled)))
}

func TestEveryFormOfInput(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"%s"},"spec":{"big":9007199254740993,"containers":[{"name":"a\/b"}]}}`
	a, b := fmt.Sprintf(pod, "a"), fmt.Sprintf(pod, "b")
	for _, text := range []string{
		a + "\n" + b,
		`{"kind":"List","items":[` + a + `,{"kind":"Service"},` + b + `]}`,
		"\ufeff" + strings.ReplaceAll("---\n"+deployment("a", "", "")+"--- # next\n"+deployment("b", "", ""), "\n", "\r\n"),
		deployment("a", "", "") + "---\n{apiVersion: batch/v1, kind: CronJob, metadata: {name: b}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a}]}}}}}}",
	} {
		assert.Equal(t, []string{"a", "b"}, injected(t, run(t, Options{}, text)), text)
	}
	assert.Contains(t, run(t, Options{}, a), "big: 9007199254740993")
}

func TestOtherDocumentsStayAsTheyAre(t *testing.T) {
	const other = "# Why it is here.\nkind: ConfigMap\ndata: {b: 1, a: 010}\n"
	assert.Equal(t, "---\n"+other, run(t, Options{}, other))
	assert.Contains(t, run(t, Options{}, deployment("web", "", ""), other), "---\n"+other)
}

func TestASecondRunOnlyBringsTheSidecarUpToDate(t *testing.T) {
	first := run(t, Options{Image: policy.Image{Name: "syncgov:1"}}, deployment("web", "annotations: {syncgov.io/callTimeout: 11s}", ""))
	assert.Equal(t, first, run(t, Options{Image: policy.Image{Name: "syncgov:1"}}, first))
	assert.Equal(t, strings.NewReplacer("11s", "22s", "syncgov:1", "syncgov:2").Replace(first),
		run(t, Options{Image: policy.Image{Name: "syncgov:2"}}, strings.Replace(first, "callTimeout: 11s", "callTimeout: 22s", 1)))
}

func TestATokenIsMountedOnlyWhereTheAPIServerWouldMountOne(t *testing.T) {
	const account = "{kind: ServiceAccount, metadata: {name: default}, automountServiceAccountToken: false}\n"
	assert.Contains(t, run(t, Options{}, deployment("web", "", "")), "serviceAccountToken:")
	assert.Contains(t, run(t, Options{}, account, deployment("web", "", "automountServiceAccountToken: true")), "serviceAccountToken:")
	assert.NotContains(t, run(t, Options{}, account, deployment("web", "", "")), "serviceAccountToken:")
	assert.NotContains(t, run(t, Options{}, deployment("web", "", "automountServiceAccountToken: false")), "serviceAccountToken:")
}

func TestAFileFromPowerShellLosesNoDocument(t *testing.T) {
	clean := strings.Join([]string{deployment("a", "", ""), "# Ünï\nkind: Service\n", deployment("b", "", "")}, "---\n")
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		require.NoError(t, err)
		assert.Equal(t, run(t, Options{}, clean), run(t, Options{}, wide))
	}
	assert.Len(t, asKubectlReads(t, run(t, Options{}, clean)), 3)
}

func TestALongListKeepsEveryItem(t *testing.T) {
	const pairs = 200
	items := make([]string, pairs)
	for i := range items {
		items[i] = "- " + strings.ReplaceAll(deployment(fmt.Sprint("web-", i), "", ""), "\n", "\n  ") + "\n- kind: ConfigMap\n  immutable: yes\n  data:\n    a: |\n      - b\n\n      c\n"
	}
	list := "apiVersion: v1\nitems:\n" + strings.Join(items, "") + "kind: List\n"
	output := run(t, Options{}, list)
	before, after := asKubectlReads(t, list), asKubectlReads(t, output)
	require.Len(t, after, 2*pairs)
	assert.Len(t, injected(t, output), pairs)
	for i := 0; i < len(after); i += 2 {
		assert.Equal(t, before[i].Name, after[i].Name)
		assert.JSONEq(t, before[i+1].Document.Raw, after[i+1].Document.Raw)
	}
}

func TestBadInputIsNamedWithItsLine(t *testing.T) {
	for want, text := range map[string]string{
		"the input is empty":   "\n",
		"over the limit of 32": strings.Repeat(" ", input.MaxBytes+1),
		"a.yaml:4: not YAML":   "a: b\n---\na:\n\tb: c\n",
		`a.yaml:1: Deployment/web: syncgov.io/callTimeout: "ten"`:  deployment("web", "annotations: {syncgov.io/callTimeout: ten}", ""),
		"write enabled or disabled":                                deployment("web", "labels: {syncgov.io/proxy: enable}", ""),
		"a.yaml:6: Deployment/web: the sidecar cannot be injected": deployment("ok", "", "") + "---\n" + deployment("web", "", "hostNetwork: true"),
	} {
		_, err := try(text, Options{})
		require.ErrorContains(t, err, want)
	}
	_, err := try(deployment("web", "", ""), Options{Selector: labels.SelectorFromSet(labels.Set{"a": "b"})})
	require.ErrorContains(t, err, "matches the selector a=b")
}

func FuzzManifests(f *testing.F) {
	for _, seed := range []string{deployment("web", "", ""), deployment("web", "", "volumes: 1, initContainers: [1]"), `{"kind":"List","items":[[]]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if output, err := try(text, Options{}); err == nil && output != "" {
			_, err = try(output, Options{})
			require.NoError(t, err, "what is printed can be read again")
		}
	})
}
