package recorded

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// Changed is a document after merge patches, each written in YAML.
func Changed(t require.TestingT, document string, changes ...string) string {
	result := []byte(document)
	for _, change := range changes {
		patch, err := yaml.YAMLToJSON([]byte(change))
		require.NoError(t, err)
		result, err = jsonpatch.MergePatch(result, patch)
		require.NoError(t, err)
	}
	return string(result)
}
