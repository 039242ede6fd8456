package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/syncgov/syncgov/internal/cli/clitest"
)

func TestAModeThatDoesNothingWarnsUnlessItIsACopy(t *testing.T) {
	c := clitest.New(t)
	c.Put(clitest.Collectors, "{apiVersion: example.com/v1, kind: Collector, metadata: {name: web, namespace: shop, labels: {syncgov.io/mode: audit}}}")
	levels := func() (found []Level) {
		findings, err := Examine(t.Context(), c.Open(""), "", clitest.Now)
		require.NoError(t, err)
		for _, finding := range findings {
			if finding.Object == "shop/Collector/web" {
				assert.Contains(t, finding.Message, "no effect on this Collector")
				found = append(found, finding.Level)
			}
		}
		return found
	}
	assert.Equal(t, []Level{Warning}, levels())
	c.PutWeb(1, "labels: {syncgov.io/mode: audit}")
	assert.Equal(t, []Level{Info}, levels())
}
