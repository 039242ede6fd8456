package sidecar

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/syncgov/syncgov/test/cluster"
)

// mirror makes the calls that Reflector makes for a source that it copies by itself. It asks for all
// Secrets of that name, and leaves those that are not its copies. Elsewhere it creates a copy, which
// has no labels, and takes a conflict for a copy of its own that needs new data.
func mirror(t *testing.T, core *coreclient.CoreV1Client, source *corev1.Secret, namespaces ...string) {
	const reflects = "reflector.v1.k8s.emberstack.com/reflects"
	namesakes, err := core.Secrets("").List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + source.Name})
	require.NoError(t, err)
	for _, namespace := range namespaces {
		i := slices.IndexFunc(namesakes.Items, func(each corev1.Secret) bool { return each.Namespace == namespace })
		if i >= 0 && namesakes.Items[i].Annotations[reflects] == "" {
			continue
		}
		if i < 0 {
			meta := metav1.ObjectMeta{Name: source.Name, Annotations: map[string]string{reflects: source.Namespace + "/" + source.Name}}
			_, err = core.Secrets(namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: meta, Data: source.Data}, metav1.CreateOptions{})
		}
		if i >= 0 || apierrors.IsAlreadyExists(err) {
			patch, _ := json.Marshal(corev1.Secret{Data: source.Data}) //nolint:errchkjson // A Secret always encodes.
			_, err = core.Secrets(namespace).Patch(t.Context(), source.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		require.NoError(t, err)
	}
}

func TestReflectorOverwritesNothingUnderASelector(t *testing.T) {
	for selector, seesCopies := range map[string]bool{"mirror=true": false, "owner!=helm": true} {
		t.Run(selector, func(t *testing.T) {
			c := begin(t)
			name, taken, free := c.Namespace, c.NewNamespace(), c.NewNamespace()
			c.Create(cluster.Secrets, `{metadata: {name: release, labels: {owner: helm}}}`)
			c.Create(cluster.Secrets, secret(name, "mirror=true"))
			taken.Create(cluster.Secrets, `{metadata: {name: `+name+`}, stringData: {password: theirs}}`)
			core := coreclient.NewForConfigOrDie(c.RunPod(client("syncgov.io/watchSelectors=secrets: "+selector).String(), nil).Config("main"))

			for _, password := range []string{"first", "second"} {
				c.Patch(cluster.Secrets, name, `{stringData: {password: `+password+`}}`)
				sources, err := core.Secrets(c.Namespace).List(t.Context(), metav1.ListOptions{})
				require.NoError(t, err)
				require.Len(t, sources.Items, 1, "the release is hidden")
				mirror(t, core, &sources.Items[0], taken.Namespace, free.Namespace)
				assert.Equal(t, cluster.Encode("theirs"), taken.Get(cluster.Secrets, name).Get("data.password").Str)
				assert.Equal(t, cluster.Encode(password), free.Get(cluster.Secrets, name).Get("data.password").Str)
			}

			// Only a copy that it sees is deleted once its source is found gone, so the docs advise the second selector.
			copies, err := core.Secrets(free.Namespace).List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			assert.Equal(t, seesCopies, len(copies.Items) == 1)
		})
	}
}
