package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// projectVolumes writes the pod's volumes to disk.
func (p *ClientPod) projectVolumes() {
	c := p.cluster
	for _, volume := range p.Spec.Get("volumes").Array() {
		dir := filepath.Join(p.dir, volume.Get("name").Str)
		require.NoError(c.t, os.MkdirAll(filepath.Join(c.dir, dir), 0o700))
		require.True(c.t, volume.Get("emptyDir").Exists() || volume.Get("projected").Exists(), "cannot play the volume %s", volume.Raw)
		for _, source := range volume.Get("projected.sources").Array() {
			name, content := p.project(source)
			c.WriteFile(filepath.Join(dir, name), content)
		}
	}
}

func (p *ClientPod) project(source gjson.Result) (name, content string) {
	c := p.cluster
	switch {
	case source.Get("configMap.name").Str == "kube-root-ca.crt":
		return source.Get("configMap.items.0.path").Str, string(c.ca)
	case source.Get("downwardAPI.items.0.fieldRef.fieldPath").Str == "metadata.namespace":
		return source.Get("downwardAPI.items.0.path").Str, c.Namespace
	}
	require.True(c.t, source.Get("serviceAccountToken").Exists(), "cannot project %s", source.Raw)
	answer, err := c.Do(http.MethodPost, c.Path("/api/v1/serviceaccounts", p.Spec.Get("serviceAccountName").Str+"/token"), "application/json",
		fmt.Sprintf(`{"spec":{"expirationSeconds":%d}}`, source.Get("serviceAccountToken.expirationSeconds").Int()))
	require.NoError(c.t, err)
	return source.Get("serviceAccountToken.path").Str, answer.Get("status.token").Str
}
